package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgerrcode"
)

// ErrRaced means that the database changed between reading and writing, so the transaction starts over.
var ErrRaced = errors.New("the rows changed during the sync")

// PrerequisiteError is an error that asks for work to be committed on its own before the transaction starts over.
type PrerequisiteError func(*Tx) error

func (PrerequisiteError) Error() string { return "the ledger needs work first" }

// Retry does work in a transaction, starting over after a race, a deadlock or a PrerequisiteError.
// The error is not classified.
func (db *DB) Retry(ctx context.Context, options Options, work func(*Tx) error) (err error) {
	const attempts = 7
	options.LockTimeout = cmp.Or(options.LockTimeout, DefaultLockTimeout)
	mayGiveWay := options.LockTimeout == DefaultLockTimeout
	for left := attempts; left > 0; left-- {
		err = transact(ctx, db.gorm, options, work)
		first, asked := errors.AsType[PrerequisiteError](err)
		if asked {
			forAll := options
			forAll.Owner = ""
			err = cmp.Or(transact(ctx, db.gorm, forAll, first), ErrRaced)
		}
		switch {
		case errors.Is(err, errSessionLost):
			// That session has been closed, so this ends with the idle ones.
			left++
		case !options.UseSavepoints && (errors.Is(err, ErrNeedSavepoints) || AboutData(err)):
			// This error cannot be shown, so it is never the last.
			options.UseSavepoints, left = true, left+1
		case SQLState(err) == pgerrcode.LockNotAvailable && mayGiveWay:
			// If that was a deadlock, the rollback has ended it.
			mayGiveWay = false
		case !transient(err):
			return err
		}
	}
	return err
}
