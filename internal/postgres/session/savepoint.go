package session

import (
	"cmp"
	"errors"
)

// ErrNeedSavepoints asks for the transaction to be repeated with savepoints. The first attempt spends no round trips on them; if
// the server then refuses a value, the second finds out which one it was.
var ErrNeedSavepoints = errors.New("a statement failed without a savepoint")

// UsesSavepoints says whether this attempt is to name the value or the row that the server refuses.
func (tx *Tx) UsesSavepoints() bool { return tx.options.UseSavepoints }

// Savepoint implements Reader. GORM's nested transactions never release their savepoints, and every one left open
// costs a lock and slows the whole server's snapshots.
func (tx *Tx) Savepoint(work func() error) error {
	if _, err := tx.Exec(Raw("SAVEPOINT attempt")); err != nil {
		return err
	}
	before := tx.options.UseSavepoints
	tx.options.UseSavepoints = true
	cause := work()
	tx.options.UseSavepoints = before
	if cause == nil {
		_, err := tx.Exec(Raw("RELEASE attempt"))
		return err
	}
	// If this fails the session is gone, and so the next statement fails too.
	_, _ = tx.Exec(Raw("ROLLBACK TO attempt; RELEASE attempt"))
	return cause
}

// TryRead implements Reader.
func (tx *Tx) TryRead(read func() error) error {
	if tx.UsesSavepoints() {
		return tx.Savepoint(read)
	}
	err := read()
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
