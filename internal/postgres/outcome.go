package postgres

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Outcome is what a sync did or, when observing, would do.
type Outcome struct {
	// Holding says that the owner has claims, now that the sync is over. A sync that fails sets it too, if it got as far
	// as the ledger; so after an error, false proves nothing.
	Holding bool
	Table   string
	// LedgerID identifies the database, also across a restore. It is empty while there is no ledger.
	LedgerID string
	Held     int
	Counts
	// Changes are the first MaxChanges inserts, updates and deletes.
	Changes []Change
	Output  []OutputRow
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
	// FailedWrite comes only with an error, and is for the next sync's Policy.
	FailedWrite *write.Failure
}

// Counts are numbers of rows.
type Counts struct {
	Inserted, Updated, Deleted int
}

// Total is their sum.
func (c Counts) Total() int { return c.Inserted + c.Updated + c.Deleted }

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
	o.Counts = Counts{o.Inserted + counts.Inserted, o.Updated + counts.Updated, o.Deleted + counts.Deleted}
	o.Released = append(o.Released, released(plan.removals)...)
	for change := range plan.changes(func(a Action) bool { return a == ActionInsert || a == ActionUpdate || a == ActionDelete }) {
		if len(o.Changes) == MaxChanges {
			return
		}
		o.Changes = append(o.Changes, change)
	}
}
