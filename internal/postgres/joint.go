package postgres

import (
	"context"
	"errors"
	"slices"
)

// Nearly all that a small pass costs is checks that are the same for every owner on the table. A joint pass makes them
// once for several owners of one cluster and namespace, in one transaction.
//
// It tries once, and only in plain cases. If it has no outcomes, each owner needs a pass of its own, which will say what
// is wrong, if anything. So no owner is held back by another's error, or ever shown it.

// Outcomes go by the owners' UIDs.
type Outcomes map[string]Outcome

// errApart says that the case is not a plain one.
var errApart = errors.New("the owners cannot share a transaction")

// jointly runs work under the owners' locks, where there is a ledger. subject is as for run.
func (l *Lease) jointly(ctx context.Context, subject string, owners []Owner, work func(*ledger) (Outcomes, error)) (outcomes Outcomes) {
	err := transact(ctx, l.server.db, sessionOptions{lockTimeout: l.server.lockTimeoutFor(subject)}, func(s *session) error {
		if err := s.lockIfFree(owners); err != nil {
			return err
		}
		book, err := openLedger(s)
		if err != nil || !book.exists() {
			return errApart
		}
		outcomes, err = work(book)
		return err
	})
	if err != nil {
		return nil
	}
	_ = l.server.learn(subject, nil)
	return outcomes
}

// lockIfFree waits for none of the locks, which another pass might take in another order.
func (s *session) lockIfFree(owners []Owner) error {
	var all bool
	err := s.scan(prepared(`SELECT bool_and(pg_catalog.pg_try_advisory_xact_lock($1::int4, key)) FROM unnest((SELECT $2::int4[])) AS key`,
		ownerLocks, mapped(owners, func(o Owner) int32 { return o.lockKey() })), &all)
	if err == nil && !all {
		return errApart
	}
	return err
}

// checkQuiet refuses a table on which one statement might do what one for each owner would not. Triggers would run twice
// after another owner's failure, and so would those of a cascade, of any size. Rows that refer to each other in a circle
// would get past their foreign key.
func checkQuiet(s *session, t *table, cascade bool) error {
	if t.Inert {
		return nil
	}
	keys, err := t.keys(s)
	if err != nil || t.HasTriggers || keys.selfReferring() ||
		cascade && slices.ContainsFunc(keys.children, func(k *foreignKey) bool { return k.ActsOnDelete }) {
		return errApart
	}
	return nil
}
