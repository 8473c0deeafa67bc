package postgres

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
)

// A rollback returns neither the sequence values that a write drew nor the space that its rows took. Repeated every few
// seconds, one failing write would use up the application's ids and bloat its table. So a failure is remembered, and the
// write is repeated only when there is a reason to think that it will go differently.

// FailedWrite is what a retry needs to know of the last write that failed. It belongs in memory only.
type FailedWrite struct {
	err     error
	request [sha256.Size]byte
	// state is from just before the write.
	state tableState
	// sample is nil if no single row fails as the write did.
	sample *sample
	// retryOn is what else, besides a changed request or schema, may have mended the cause.
	retryOn retryCause
	// repeats counts the times that retryOn has raised false hopes. Each doubles the wait until notBefore.
	repeats   int
	notBefore time.Time
}

type retryCause uint8

const (
	nothingElse retryCause = iota
	changedData
	passingTime
)

const (
	firstRepeatWait = 10 * time.Second
	// longestWaitPerRow lets a small write, which costs little, be repeated often.
	longestWaitPerRow = 10 * time.Second
)

// stands says whether the writes would fail as they did before.
func (f *FailedWrite) stands(s *session, now tableState, writes []*write) (bool, error) {
	dataChanged := now.data != f.state.data || !s.countsRows
	due := f.retryOn == passingTime || f.retryOn == changedData && dataChanged
	switch {
	case now.schema != f.state.schema, due && !time.Now().Before(f.notBefore):
		return false, nil
	case f.sample == nil, f.sample.sparing && !dataChanged:
		return true, nil
	}
	if f.retryOn == nothingElse {
		f.state.data = now.data
	}
	return f.sample.failsAgain(s, writes)
}

// executor carries out the writes of one sync or cleanup, over all of its transactions, and remembers their failure.
type executor struct {
	failed  *FailedWrite
	request func() [sha256.Size]byte
	// current is about the transaction's writes, once one of them has begun.
	current *FailedWrite
	rows    int
	inserts bool
	// repeatable says that the write is to be repeated as it is.
	repeatable bool
}

func newExecutor(terms Terms, declared func() []*row) *executor {
	return &executor{failed: terms.FailedWrite, request: func() [sha256.Size]byte { return digestRequest(terms, declared()) }}
}

// digestRequest covers all that the owner can change about a write.
func digestRequest(terms Terms, rows []*row) (digest [sha256.Size]byte) {
	hash := sha256.New()
	fmt.Fprintln(hash, terms.Adoption, terms.Deletion)
	for _, r := range rows {
		fmt.Fprintln(hash, r.line)
		digestCells(hash, r.declared)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// write carries out writes whose tables are locked, which is what keeps those as they are once that has been checked.
// more says that further writes will follow in the transaction.
func (e *executor) write(s *session, tables catalog, writes []*write, more bool) error {
	if err := tables.checkUnchanged(s); err != nil || len(writes) == 0 {
		return err
	}
	careful, isFirst := s.careful || more || needsCare(writes), e.current == nil
	if isFirst {
		if err := e.begin(s, writes, careful); err != nil {
			return err
		}
	}
	for _, w := range writes {
		e.rows, e.inserts = e.rows+len(w.records), e.inserts || w.action == ActionInsert
	}
	if !careful && isFirst {
		return runHastily(s, writes)
	}
	err := runCarefully(s, writes)
	// A later write depends on rows that a retry will not have written.
	if err != nil && isFirst && worthRemembering(err) {
		e.examine(s, writes)
	}
	return err
}

// begin returns the remembered error if it still stands.
func (e *executor) begin(s *session, writes []*write, careful bool) (err error) {
	next := &FailedWrite{retryOn: changedData}
	if careful {
		if next.state, err = readTableState(s, writes); err != nil {
			return err
		}
	}
	f := e.failed
	if f != nil && f.request == e.request() {
		stands, err := f.stands(s, next.state, writes)
		switch {
		case err != nil:
			return err
		case stands:
			return f.err
		case f.state.schema == next.state.schema:
			next.repeats = f.repeats + 1
		}
	}
	e.current = next
	return nil
}

// examine looks for one row that a retry can try in place of them all.
func (e *executor) examine(s *session, writes []*write) {
	w := failedAmong(writes)
	if w == nil {
		return
	}
	e.repeatable = blamesSequence(s, w)
	if e.repeatable {
		return
	}
	e.current.sample = sampleOf(s, w)
	switch {
	case e.current.sample != nil && w.failsByItself(writes):
		e.current.retryOn = nothingElse
	case e.current.sample == nil && w.culprit != nil && clash(w.cause):
		// The row clashes with another of the writer's own.
		e.current.retryOn = nothingElse
	}
}

// end takes the result of the transaction's work, and returns the error with which to go on.
func (e *executor) end(err error) error {
	f, rows, inserts, repeatable := e.current, e.rows, e.inserts, e.repeatable
	*e = executor{failed: e.failed, request: e.request}
	if f == nil || !worthRemembering(err) {
		return err
	}
	e.failed = nil
	if repeatable || !inserts && rows <= fewRows {
		return err
	}
	if f.state == (tableState{}) {
		if sqlState(err) == pgerrcode.QueryCanceled {
			// The next pass is careful anyway, and this one has no time for a second try.
			return err
		}
		return errHasty
	}
	switch sqlState(err) {
	case pgerrcode.QueryCanceled:
		f.retryOn = passingTime
	case pgerrcode.LockNotAvailable:
		f.retryOn = nothingElse
		if f.sample == nil {
			return err
		}
	}
	if f.repeats > 0 {
		f.notBefore = time.Now().Add(min(firstRepeatWait<<min(f.repeats-1, 20), time.Duration(rows)*longestWaitPerRow))
	}
	f.err, f.request, e.failed = err, e.request(), f
	return err
}

// worthRemembering is true of the failures that a retry would meet again, unless something changes.
func worthRemembering(err error) bool {
	if known, ok := errors.AsType[*Error](err); ok {
		return !known.Unreachable
	}
	return slices.Contains([]string{pgerrcode.InsufficientPrivilege, pgerrcode.LockNotAvailable, pgerrcode.QueryCanceled}, sqlState(err))
}

func clash(err error) bool {
	return sqlState(err) == pgerrcode.UniqueViolation || sqlState(err) == pgerrcode.ExclusionViolation
}
