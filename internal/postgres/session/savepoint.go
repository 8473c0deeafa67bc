package session

import (
	"cmp"
	"errors"
	"strconv"
)

// ErrNeedSavepoints asks for the transaction to be repeated with savepoints. The first attempt spends nothing on them; if
// the server then refuses a value, the second finds out which one it was.
var ErrNeedSavepoints = errors.New("a statement failed without a savepoint")

// UsesSavepoints says whether this attempt is to name the value or the row that the server refuses.
func (tx *Tx) UsesSavepoints() bool { return tx.options.UseSavepoints }

// Savepoint implements Reader. GORM's nested transactions never release their savepoints, and every one left open
// costs a lock and slows the whole server's snapshots.
func (tx *Tx) Savepoint(work func() error) error {
	name := savepointAt(tx.depth)
	tx.Queue(Raw("SAVEPOINT "+name), nil)
	before := tx.options.UseSavepoints
	tx.options.UseSavepoints, tx.depth = true, tx.depth+1
	cause := work()
	if len(tx.queue) == 1 && tx.queue[0].text == "RELEASE "+savepointAt(tx.depth) {
		// This savepoint's end is that of the inner one too.
		tx.queue = nil
	}
	// What is queued goes out even if work has failed: an error among that came first.
	tx.send()
	cause = tx.cause(cause)
	tx.options.UseSavepoints, tx.depth = before, tx.depth-1
	switch {
	case tx.failure != nil && tx.failure.depth <= tx.depth:
		return errEarlierFailure
	case cause != nil:
		tx.failure, tx.queue = nil, nil
		site := tx.lastStatement
		tx.Queue(Raw("ROLLBACK TO "+name), nil)
		// That frees locks, so it does not wait. If it fails the session is gone, and so the next statement fails too.
		tx.send()
		tx.lastStatement = site
		if tx.failure != nil {
			tx.failure.returned = true
		}
	}
	tx.Queue(Raw("RELEASE "+name), nil)
	return cause
}

// savepointAt is a name that tells a savepoint from inner ones, which an earlier failure leaves open.
func savepointAt(depth int) string { return "attempt_" + strconv.Itoa(depth) }

// TryRead implements Reader.
func (tx *Tx) TryRead(read func() error) error {
	if tx.UsesSavepoints() {
		return tx.Savepoint(read)
	}
	err := read()
	if err == nil {
		err = tx.Flush()
	}
	if AboutData(err) {
		return ErrNeedSavepoints
	}
	return err
}

var errUndo = errors.New("the savepoint is no longer needed")

// DryRun is Savepoint for work that is undone even if it succeeds. That also frees the locks that it took.
func DryRun(db Reader, work func() error) error {
	err := db.Savepoint(func() error { return cmp.Or(work(), errUndo) })
	if errors.Is(err, errUndo) {
		return nil
	}
	return err
}
