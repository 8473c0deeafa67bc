package session

import (
	"cmp"
	"errors"
)

// ErrNeedSavepoints asks for the transaction to be repeated with savepoints. The first attempt spends no round trips on them; if
// the server then refuses a value, the second finds out which one it was.
var ErrNeedSavepoints = errors.New("a statement failed without a savepoint")

// UsesSavepoints says whether this attempt is to name the value or the row that the server refuses.
func (s *Tx) UsesSavepoints() bool { return s.options.UseSavepoints }

// Savepoint implements Reader. GORM's nested transactions never release their savepoints, and every one left open
// costs a lock and slows the whole server's snapshots.
func (s *Tx) Savepoint(work func() error) error {
	if _, err := s.Exec(Raw("SAVEPOINT attempt")); err != nil {
		return err
	}
	before := s.options.UseSavepoints
	s.options.UseSavepoints = true
	cause := work()
	s.options.UseSavepoints = before
	if cause == nil {
		_, err := s.Exec(Raw("RELEASE attempt"))
		return err
	}
	// If this fails the session is gone, and so the next statement fails too.
	_, _ = s.Exec(Raw("ROLLBACK TO attempt; RELEASE attempt"))
	return cause
}

// TryRead implements Reader.
func (s *Tx) TryRead(read func() error) error {
	if s.UsesSavepoints() {
		return s.Savepoint(read)
	}
	err := read()
	if AboutData(err) {
		return ErrNeedSavepoints
	}
	return err
}

var errUndo = errors.New("the savepoint is no longer needed")

// DryRun is Savepoint for work that is undone even if it succeeds. That also frees the locks that it took.
func DryRun(s Reader, work func() error) error {
	err := s.Savepoint(func() error { return cmp.Or(work(), errUndo) })
	if errors.Is(err, errUndo) {
		return nil
	}
	return err
}
