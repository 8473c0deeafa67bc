package postgres

import (
	"errors"
)

// attempt runs work under a savepoint, so that the transaction outlives its failure. GORM's nested transactions
// never release theirs, and every one left open costs a lock and slows the whole server's snapshots.
func (s *session) attempt(work func() error) error {
	if _, err := s.exec(raw("SAVEPOINT attempt")); err != nil {
		return err
	}
	careful := s.careful
	s.careful = true
	cause := work()
	s.careful = careful
	if cause == nil {
		_, err := s.exec(raw("RELEASE attempt"))
		return err
	}
	// If this fails the session is gone, and so the next statement fails too.
	_, _ = s.exec(raw("ROLLBACK TO attempt; RELEASE attempt"))
	return cause
}

// errHasty asks for the pass to be repeated with care, so that it can find out what is wrong with its values.
var errHasty = errors.New("a read failed without a savepoint")

// attemptRead is attempt for work that writes nothing and seldom fails. At first it saves the savepoint's round trips.
func (s *session) attemptRead(work func() error) error {
	if s.careful {
		return s.attempt(work)
	}
	err := work()
	if aboutData(err) {
		return errHasty
	}
	return err
}
