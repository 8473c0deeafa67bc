package write

import (
	"crypto/sha256"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Executor carries out the writes of one sync or cleanup, over all of its transactions, and remembers their failure.
type Executor struct {
	failed  *Failure
	request func() [sha256.Size]byte
	// current is about the transaction's writes, once one of them has begun.
	current *Failure
	rows    int
	inserts bool
	// repeatable says that the write is to be repeated as it is.
	repeatable bool
}

// NewExecutor takes the failure of the owner's last write, if any. request digests all that the owner can change about one.
func NewExecutor(failed *Failure, request func() [sha256.Size]byte) *Executor {
	return &Executor{failed: failed, request: request}
}

// Failed is the failure to remember for the next retry, or nil.
func (e *Executor) Failed() *Failure { return e.failed }

// Write carries out writes whose tables are locked, which is what keeps those as they are once that has been checked.
// more says that further writes will follow in the transaction.
func (e *Executor) Write(tx *session.Tx, tables catalog.Cache, writes []*Write, more bool) error {
	if tables.CheckUnchanged(tx); len(writes) == 0 {
		return nil
	}
	useSavepoints, isFirst := tx.UsesSavepoints() || more || needSavepoints(writes), e.current == nil
	if isFirst {
		if err := e.begin(tx, writes, useSavepoints); err != nil {
			return err
		}
	}
	for _, w := range writes {
		e.rows, e.inserts = e.rows+len(w.records), e.inserts || w.action == inserting
	}
	if !useSavepoints && isFirst {
		return runPlainly(tx, writes)
	}
	err := runWithSavepoints(tx, writes)
	// A later write depends on rows that a retry will not have written.
	if err != nil && isFirst && e.current != nil && worthRemembering(err) {
		e.examine(tx, writes)
	}
	return err
}

// begin returns the remembered error if it still stands.
func (e *Executor) begin(tx *session.Tx, writes []*Write, useSavepoints bool) error {
	next := &Failure{retryOn: changedData}
	if useSavepoints {
		queueTableState(tx, writes, &next.state)
	}
	f := e.failed
	if f != nil && f.request == e.request() {
		if err := tx.Flush(); err != nil {
			return err
		}
		stands, err := f.stands(tx, next.state, writes)
		switch {
		case err != nil:
			return err
		case stands:
			return f.err
		case f.state.schema == next.state.schema:
			next.repeats = f.repeats + 1
		}
	}
	// A failure of what is queued before the writes is not theirs.
	tx.Then(func() error {
		e.current = next
		return nil
	})
	return nil
}

// examine looks for one row that a retry can try in place of them all.
func (e *Executor) examine(tx *session.Tx, writes []*Write) {
	w := failedAmong(writes)
	if w == nil {
		return
	}
	e.repeatable = blamesSequence(tx, w)
	if e.repeatable || w.dependsOnOrder(tx, writes) {
		return
	}
	e.current.sample = sampleOf(tx, w)
	switch {
	case e.current.sample != nil && w.failsByItself(writes):
		e.current.retryOn = nothingElse
	case e.current.sample == nil && w.culprit != nil && clash(w.cause) && !w.followsOthers(writes):
		// The row clashes with another of the writer's new ones.
		e.current.retryOn = nothingElse
	}
}

// End takes the result of the transaction's work, and returns the error with which to go on.
func (e *Executor) End(err error) error {
	f, rows, inserts, repeatable := e.current, e.rows, e.inserts, e.repeatable
	*e = Executor{failed: e.failed, request: e.request}
	if f == nil || !worthRemembering(err) {
		return err
	}
	e.failed = nil
	if repeatable || !inserts && rows <= session.FewRows {
		return err
	}
	if f.state == (tableState{}) {
		if session.SQLState(err) == pgerrcode.QueryCanceled {
			// The next sync uses savepoints anyway, and this one has no time for a second try.
			return err
		}
		return session.ErrNeedSavepoints
	}
	switch session.SQLState(err) {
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
	state := session.SQLState(err)
	return state == pgerrcode.InsufficientPrivilege || state == pgerrcode.LockNotAvailable || state == pgerrcode.QueryCanceled
}
