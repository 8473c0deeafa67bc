package postgres

import (
	"database/sql"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// Plan is what separates a table and the ledger from a declaration. Making one changes nothing.
type Plan struct {
	table *catalog.Table
	key   []*catalog.Column
	index *ledger.Index
	// steps has one entry for each planned row, in declared order.
	steps    []*step
	removals []*removal
	// undeclared is nil if such rows are ignored.
	undeclared *undeclaredRows
	excess     excess
	// doubt is why an inserted row may really be a renamed one. With it, no row is pruned.
	doubt *fault.Error
	// rewrites are the differences that were passed over, since a trigger is known to cause them.
	rewrites   Rewrites
	withValues bool
	// notices are about the declaration, in a plan made by MakePlan.
	notices []fault.Notice
}

// Action is what a plan does about a row.
type Action string

// The actions. Those of declared rows come first, then those of rows that are not declared.
const (
	ActionNone   Action = "None"
	ActionInsert Action = "Insert"
	ActionUpdate Action = "Update"
	// ActionRename is an update of a row that was found by its old key.
	ActionRename Action = "Rename"
	// ActionClaim changes only the ledger: the row is adopted, or taken over from a predecessor.
	ActionClaim  Action = "Claim"
	ActionDelete Action = "Delete"
	ActionRetire Action = "Retire"
	// ActionRelease ends the claim, and leaves the row.
	ActionRelease Action = "Release"
	// ActionAbandon leaves the row and its claim, since the connection no longer allows the table.
	ActionAbandon Action = "Abandon"
)

// Prunes says that the action deletes or retires its row.
func (a Action) Prunes() bool { return a == ActionDelete || a == ActionRetire }

// Writes says that the action changes the table.
func (a Action) Writes() bool {
	return a.Prunes() || a == ActionInsert || a == ActionUpdate || a == ActionRename
}

// step is what one declared row needs.
type step struct {
	// action is ActionUpdate for a rename too.
	action Action
	// row has its lookups resolved.
	row *declared.Row
	// wait is set if the row's parent has to be written first.
	wait *lookup.Wait
	// generation is above 0 for a waiting row that is inserted along with its ancestors.
	generation int
	// renamed has the old key, if the row was found by that.
	renamed *declared.Row
	// stored is nil for an insert.
	stored *recordset.Stored
	// claim is the owner's or a predecessor's on the stored row, if there is one.
	claim   *ledger.Claim
	origin  ledger.Origin
	changed []*catalog.Column
	// old are the stored values of the changed columns, if they were asked for.
	old []sql.NullString
	// printed are the declared values as the server would print them, if values were asked for.
	printed []sql.NullString
}

func (st *step) pending() bool { return st.action != ActionNone }
func (st *step) writes() bool  { return st.action == ActionInsert || st.action == ActionUpdate }

func rowsOf(steps []*step) []*declared.Row {
	return lists.Map(steps, func(st *step) *declared.Row { return st.row })
}

// pending are the steps that need something.
func (p *Plan) pending() []*step { return lists.Filter(p.steps, (*step).pending) }

// Empty says that neither the table nor the ledger has to change.
func (p *Plan) Empty() bool {
	return len(p.pruned()) == 0 && !slices.ContainsFunc(p.removals, (*removal).pending) && !slices.ContainsFunc(p.steps, (*step).pending)
}

// pruned are the rows to delete or retire. No set is empty.
func (p *Plan) pruned() []*prune.Set {
	sets := lists.Map(p.removals, func(r *removal) *prune.Set { return r.pruned })
	if p.undeclared != nil && p.undeclared.prune {
		sets = append(sets, p.undeclared.rows)
	}
	return lists.Filter(sets, func(set *prune.Set) bool { return len(set.Records) > 0 })
}

// retired counts the rows that are retired once the plan is carried out, and that stay so.
func (p *Plan) retired() (n int) {
	for _, r := range p.removals {
		n += len(r.kept)
	}
	if p.undeclared != nil && p.undeclared.rows.Retiring() {
		n += p.undeclared.count
	}
	return n
}

// Notices are what a person should look at, even if nothing has to change.
func (p *Plan) Notices() []fault.Notice { return slices.Concat(p.notices, p.undeclared.notices()) }

// Counts are the rows to write.
func (p *Plan) Counts() (counts Counts) {
	for _, st := range p.steps {
		switch {
		case st.action == ActionInsert:
			counts.Inserted++
		case st.writes():
			counts.Updated++
		}
	}
	for _, set := range p.pruned() {
		if set.Retiring() {
			counts.Retired += len(set.Records)
		} else {
			counts.Deleted += len(set.Records)
		}
	}
	return counts
}
