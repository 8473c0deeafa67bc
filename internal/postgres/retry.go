package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgerrcode"
)

// run does work in a transaction, starting over after a race or a deadlock, and after setting up or tidying the
// ledger when work asks for that. subject names what work will lock, for remembering that it was locked.
func (l *Lease) run(ctx context.Context, subject string, options sessionOptions, work func(*session) error) error {
	const attempts = 7
	options.lockTimeout = l.server.lockTimeoutFor(subject)
	mayGiveWay := options.lockTimeout == lockTimeout
	var err error
	for left := attempts; left > 0; left-- {
		err = transact(ctx, l.server.db, options, work)
		if first, ok := errors.AsType[prerequisite](err); ok {
			forAll := options
			forAll.owner = nil
			if err = transact(ctx, l.server.db, forAll, first); err == nil {
				err = errRaced
			}
		}
		switch {
		case !options.careful && (errors.Is(err, errHasty) || refusal(err)):
			// This error cannot be shown, so it is never the last.
			options.careful, left = true, left+1
		case sqlState(err) == pgerrcode.LockNotAvailable && mayGiveWay:
			// If that was a deadlock, the rollback has ended it.
			mayGiveWay = false
		case !transient(err):
			return l.server.learn(subject, err)
		}
	}
	return l.server.learn(subject, err)
}

// prerequisite is an error that asks for work to be committed on its own before the pass is tried again.
type prerequisite func(*session) error

func (prerequisite) Error() string { return "the ledger needs work first" }
