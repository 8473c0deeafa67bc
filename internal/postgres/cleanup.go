package postgres

import (
	"context"
	"crypto/sha256"
)

// Cleanup ends all of an owner's claims, deleting the rows that its policy says to delete. Its outcome has LedgerID,
// Deleted, Abandoned, Released and Lapsed or, with an error, only Holding and FailedWrite.
func Cleanup(ctx context.Context, db Database, policy Terms) (Outcome, error) {
	var outcome Outcome
	holding := false
	writer := newExecutor(policy.FailedWrite, func() [sha256.Size]byte { return policy.digest(nil) })
	// The owner's lock also waits out a sync whose commit is still on its way.
	err := db.Run(ctx, policy.Owner.UID, policy.options(false), func(tx *session) (err error) {
		outcome, err = cleanup(ctx, tx, &policy, writer)
		holding = holding || outcome.Holding
		return writer.end(err)
	})
	if err != nil {
		return Outcome{Holding: holding, FailedWrite: writer.Failed()}, err
	}
	outcome.Holding = false
	return outcome, nil
}

func cleanup(ctx context.Context, tx *session, policy *Terms, writer *executor) (outcome Outcome, err error) {
	l, err := openLedger(tx, policy.ReserveClaims)
	if err != nil {
		return outcome, err
	}
	claims, err := l.holdings(policy.Owner, nil, false)
	if err != nil {
		return outcome, err
	}
	outcome.LedgerID, outcome.Holding = l.ID(), claims.holding()
	if claims.holding() {
		if err := policy.confirm(ctx, true); err != nil {
			return outcome, err
		}
		if claims, err = l.Writer(tx).inTurn(claims, nil); err != nil {
			return outcome, err
		}
		if outcome.Released, err = removeAll(tx, l, claims, policy, writer); err != nil {
			return outcome, err
		}
	}
	for _, r := range outcome.Released {
		outcome.Deleted += r.Deleted
	}
	outcome.Abandoned = claims.abandoned()
	outcome.Lapsed, err = l.Writer(tx).reportLapsed(claims)
	return outcome, err
}

func removeAll(tx *session, l *ledger, claims *holdings, policy *Terms, writer *executor) ([]Released, error) {
	tables := catalog{}
	removals, err := planRemovals(l, claims, tables, policy, claims.leftovers(func(claimID) bool { return false }))
	if err != nil {
		return nil, err
	}
	writes, err := removalWrites(tx, removals, policy.Deletion)
	if err != nil {
		return nil, err
	}
	if err := writer.write(tx, tables, writes, false); err != nil {
		return nil, err
	}
	if err := recordRemovals(l.Writer(tx), claims, removals); err != nil {
		return nil, err
	}
	return released(removals), l.Writer(tx).tidy(claims)
}
