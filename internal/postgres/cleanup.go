package postgres

import (
	"context"
	"crypto/sha256"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Cleanup ends all of an owner's claims, deleting or retiring the rows as its policy says. Its outcome has LedgerID, Counts,
// Changes, Changed, Abandoned, Released and Lapsed or, with an error, only Holding, Awaited and FailedWrite.
func Cleanup(ctx context.Context, db session.Database, policy Policy) (Outcome, error) {
	var outcome Outcome
	var tables catalog.Cache
	holding := false
	writer := write.NewExecutor(policy.FailedWrite, func() [sha256.Size]byte { return policy.digest(nil) })
	// The owner's lock also waits out a sync whose commit is still on its way.
	err := db.Run(ctx, policy.Owner.UID, policy.options(false), func(tx *session.Tx) error {
		rm, err := readRemover(tx, &policy, false)
		if err != nil {
			return err
		}
		holding, tables = holding || rm.claims.Holding(), rm.tables
		outcome, err = rm.cleanUp(ctx, tx, writer)
		return writer.End(tx.Finish(err))
	})
	if err != nil {
		return Outcome{Holding: holding, Awaited: awaited(err, nil, tables), FailedWrite: writer.Failed()}, err
	}
	return outcome, nil
}

// PlanCleanup shows what Cleanup would do, in a read-only transaction. Each of its changes has OtherTable.
func PlanCleanup(ctx context.Context, db session.Database, policy Policy) (*Plan, error) {
	plan := &Plan{withValues: true}
	err := db.Run(ctx, policy.Owner.UID, policy.options(true), func(tx *session.Tx) error {
		rm, err := readRemover(tx, &policy, true)
		if err == nil {
			plan.removals, err = rm.plan(keepNone)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}

func keepNone(ledger.ClaimID) bool { return false }

func readRemover(db session.Reader, policy *Policy, readOnly bool) (rm remover, err error) {
	rm = remover{db: db, tables: catalog.Cache{}, policy: policy}
	rm.ledger, rm.claims, err = policy.readClaims(db, nil, readOnly)
	return rm, err
}

func (rm remover) cleanUp(ctx context.Context, tx *session.Tx, executor *write.Executor) (outcome Outcome, err error) {
	writer := rm.ledger.Writer(tx)
	if rm.claims.Holding() {
		if err := rm.policy.confirm(ctx, true); err != nil {
			return outcome, err
		}
		plan, err := rm.planLocked(writer)
		if err == nil {
			err = rm.removeAll(tx, executor, plan)
		}
		if err != nil {
			return outcome, err
		}
		outcome.add(plan)
	}
	outcome.LedgerID, outcome.Abandoned = rm.ledger.ID(), rm.claims.Abandoned()
	outcome.Lapsed = writer.ReportLapsed(rm.claims)
	return outcome, nil
}

// planLocked takes the tables' locks, and plans under them.
func (rm *remover) planLocked(writer *ledger.Writer) (*Plan, error) {
	// Others need not wait while the tables are described.
	for _, t := range rm.claims.TablesOf(rm.policy.prunes) {
		if rm.policy.Tables.Check(t) != nil {
			continue
		}
		if _, err := rm.tables.Describe(rm.db, t.OID); err != nil {
			return nil, err
		}
	}
	return planUnder(writer.QueueLocks(rm.claims, nil), func() (*Plan, error) {
		removals, err := rm.plan(keepNone)
		return &Plan{removals: removals}, err
	}, func(current *ledger.OwnerClaims) error {
		rm.claims = current
		return nil
	})
}

func (rm remover) removeAll(tx *session.Tx, executor *write.Executor, plan *Plan) error {
	recording, err := rm.policy.recordCleanup(tx, plan)
	if err != nil {
		return err
	}
	writes, err := pruneWrites(tx, plan.pruned())
	if err != nil {
		return err
	}
	if err := executor.Write(tx, rm.tables, writes, false); err != nil {
		return err
	}
	if err := checkRetired(tx, plan.pruned()); err != nil {
		return err
	}
	if err := recording.finish(nil); err != nil {
		return err
	}
	writer := rm.ledger.Writer(tx)
	recordRemovals(writer, rm.claims, plan.removals)
	writer.Tidy(rm.claims)
	return nil
}
