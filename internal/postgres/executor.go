package postgres

import (
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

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

// newExecutor takes the failure of the owner's last write, if any. request digests all that the owner can change about one.
func newExecutor(failed *FailedWrite, request func() [sha256.Size]byte) *executor {
	return &executor{failed: failed, request: request}
}

// Failed is the failure to remember for the next retry, or nil.
func (e *executor) Failed() *FailedWrite { return e.failed }

// write carries out writes whose tables are locked, which is what keeps those as they are once that has been checked.
// more says that further writes will follow in the transaction.
func (e *executor) write(s *session, tables catalog, writes []*write, more bool) error {
	if err := tables.checkUnchanged(s); err != nil || len(writes) == 0 {
		return err
	}
	careful, isFirst := s.UsesSavepoints() || more || needsCare(writes), e.current == nil
	if isFirst {
		if err := e.begin(s, writes, careful); err != nil {
			return err
		}
	}
	for _, w := range writes {
		e.rows, e.inserts = e.rows+len(w.records), e.inserts || w.action == inserting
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
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return !known.Unreachable
	}
	return slices.Contains([]string{pgerrcode.InsufficientPrivilege, pgerrcode.LockNotAvailable, pgerrcode.QueryCanceled}, sqlState(err))
}
