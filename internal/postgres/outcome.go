package postgres

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Outcome is what a sync did or, when observing, would do.
type Outcome struct {
	// Holding says that the owner has claims, now that the sync is over. A sync that fails sets it too, if it got as far
	// as the ledger; so after an error, false proves nothing.
	Holding bool
	Table   string
	// TableOID is that of Table. HasTriggers says that a write to it may change other rows.
	TableOID    uint32
	HasTriggers bool
	// LedgerID identifies the database, also across a restore. It is empty while there is no ledger.
	LedgerID string
	// Held are declared rows, and KeptRetired the others that the owner looks after.
	Held, KeptRetired int
	// FreshCopy says that the database is a copy in which the owner held nothing yet, as after a refresh.
	FreshCopy bool
	Counts
	// Changes are the first MaxChanges writes, deletes and retirements first.
	Changes []Change
	// Approval is the token of a prune that exceeds the limit. If that fails the sync, Counts and Changes are its plan.
	Approval string
	// PruneWaits comes with an error, and says that all but the prune was committed.
	PruneWaits bool
	// Changed are the tables whose rows or claims were written, and Awaited, with an error, those in which another owner's
	// commit may end it. Both are OIDs of partition roots.
	Changed, Awaited []uint32
	Output           []OutputRow
	// OutputTooLarge stands in for Output. It is no error, which would undo the rows and draw their ids anew on each retry.
	OutputTooLarge bool
	Notices        []fault.Notice
	// Abandoned are the rows that this sync left behind.
	Abandoned []ledger.Abandoned
	// Released are the claims that this sync ended, since no declared row stood for them.
	Released []Released
	// Lapsed says that claims had ended before, with a dropped table or column. Only one sync reports that.
	Lapsed   bool
	Rewrites Rewrites
	// Columns are for the History of the owner's next sync or cleanup.
	Columns history.Columns
	// FailedWrite comes only with an error, and is for the next sync's Policy.
	FailedWrite *write.Failure
	// FailedWithoutPrune is the same for the attempt to go ahead without a blocked prune.
	FailedWithoutPrune *write.Failure
}

// Counts are numbers of rows.
type Counts struct {
	Inserted, Updated, Deleted, Retired int
}

// Total is their sum.
func (c Counts) Total() int { return c.Inserted + c.Updated + c.Deleted + c.Retired }

// MaxChanges caps Outcome.Changes.
const MaxChanges = 20

// Released counts the claims that a sync has ended on one table.
type Released struct {
	Table string
	// Deleted of the Rows were deleted. Missing were to be, but no row had their primary key and key.
	Rows, Deleted, Missing int
}

// add counts a plan's writes.
func (o *Outcome) add(plan *Plan) {
	counts := plan.Counts()
	o.Counts = Counts{o.Inserted + counts.Inserted, o.Updated + counts.Updated, o.Deleted + counts.Deleted, o.Retired + counts.Retired}
	o.Released, o.Approval = append(o.Released, released(plan.removals)...), plan.Approval()
	for _, r := range lists.Filter(plan.removals, (*removal).pending) {
		o.Changed = append(o.Changed, r.group.Table().Root)
	}
	others := plan.firstChanges(func(a Action) bool { return a.Writes() && !a.Prunes() })
	o.Changes = slices.Concat(plan.firstChanges(Action.Prunes), o.Changes, others)
	o.Changes = o.Changes[:min(len(o.Changes), MaxChanges)]
}
