package postgres

import "errors"

// A pass is hasty at first: it spends no round trips on savepoints, and leaves out checks that a later statement makes
// anyway. If the server then refuses a value, the pass starts over with care, to find out which one it was.

// errHasty asks for the pass to be repeated with care.
var errHasty = errors.New("a statement failed without a savepoint")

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

// attemptRead is attempt for work that writes nothing and seldom fails.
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
