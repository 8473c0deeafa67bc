package postgres

import (
	"context"
	"crypto/sha256"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Cleanup ends all of an owner's claims, deleting the rows that its policy says to delete. Its outcome has LedgerID,
// Deleted, Abandoned, Released and Lapsed or, with an error, only Holding and FailedWrite.
func Cleanup(ctx context.Context, db session.Database, policy Policy) (Outcome, error) {
	var outcome Outcome
	holding := false
	writer := write.NewExecutor(policy.FailedWrite, func() [sha256.Size]byte { return policy.digest(nil) })
	// The owner's lock also waits out a sync whose commit is still on its way.
	err := db.Run(ctx, policy.Owner.UID, policy.options(false), func(tx *session.Tx) (err error) {
		outcome, err = cleanup(ctx, tx, &policy, writer)
		holding = holding || outcome.Holding
		return writer.End(err)
	})
	if err != nil {
		return Outcome{Holding: holding, FailedWrite: writer.Failed()}, err
	}
	outcome.Holding = false
	return outcome, nil
}

func cleanup(ctx context.Context, tx *session.Tx, policy *Policy, writer *write.Executor) (outcome Outcome, err error) {
	l, err := ledger.Open(tx, policy.ReserveClaims)
	if err != nil {
		return outcome, err
	}
	claims, err := l.ReadClaimsOf(policy.Owner, nil, false)
	if err != nil {
		return outcome, err
	}
	outcome.LedgerID, outcome.Holding = l.ID(), claims.Holding()
	if claims.Holding() {
		if err := policy.confirm(ctx, true); err != nil {
			return outcome, err
		}
		if claims, err = l.Writer(tx).LockTables(claims, nil); err != nil {
			return outcome, err
		}
		if outcome.Released, err = removeAll(tx, l, claims, policy, writer); err != nil {
			return outcome, err
		}
	}
	for _, r := range outcome.Released {
		outcome.Deleted += r.Deleted
	}
	outcome.Abandoned = claims.Abandoned()
	outcome.Lapsed, err = l.Writer(tx).ReportLapsed(claims)
	return outcome, err
}

func removeAll(tx *session.Tx, l *ledger.Ledger, claims *ledger.OwnerClaims, policy *Policy, writer *write.Executor) ([]Released, error) {
	tables := catalog.Cache{}
	removals, err := planRemovals(l, claims, tables, policy, claims.Leftovers(func(ledger.ClaimID) bool { return false }))
	if err != nil {
		return nil, err
	}
	writes, err := removalWrites(tx, removals, policy.Deletion)
	if err != nil {
		return nil, err
	}
	if err := writer.Write(tx, tables, writes, false); err != nil {
		return nil, err
	}
	if err := recordRemovals(l.Writer(tx), claims, removals); err != nil {
		return nil, err
	}
	return released(removals), l.Writer(tx).Tidy(claims)
}
