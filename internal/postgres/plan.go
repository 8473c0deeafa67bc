package postgres

import (
	"database/sql"
	"iter"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// Plan is what separates a table and the ledger from a declaration. Making one changes nothing.
type Plan struct {
	table *catalog.Table
	key   []*catalog.Column
	// steps has one entry for each planned row, in declared order.
	steps    []*step
	removals []*removal
	// rewrites are the differences that were passed over, since a trigger is known to cause them.
	rewrites   Rewrites
	withValues bool
}

// Action is what a plan does about a row.
type Action string

// The actions. Those of declared rows come first, then those of held rows that are no longer declared.
const (
	ActionNone   Action = "None"
	ActionInsert Action = "Insert"
	ActionUpdate Action = "Update"
	// ActionClaim changes only the ledger: the row is adopted, or taken over from a predecessor.
	ActionClaim  Action = "Claim"
	ActionDelete Action = "Delete"
	// ActionRelease ends the claim, and leaves the row.
	ActionRelease Action = "Release"
	// ActionAbandon leaves the row and its claim, since the connection no longer allows the table.
	ActionAbandon Action = "Abandon"
)

// step is what one declared row needs.
type step struct {
	action Action
	// row has its lookups resolved.
	row *declared.Row
	// wait is set if the row's parent has to be written first.
	wait *lookup.Wait
	// stored is nil for an insert.
	stored *recordset.Stored
	// claim is the owner's or a predecessor's on the stored row, if there is one.
	claim   *ledger.Claim
	origin  ledger.Origin
	changed []*catalog.Column
	// old are the stored values of the changed columns, if they were asked for.
	old []sql.NullString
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
	return len(p.removals) == 0 && !slices.ContainsFunc(p.steps, (*step).pending)
}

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
	for _, r := range p.removals {
		counts.Deleted += len(r.deleted.Records)
	}
	return counts
}

// Change is the action for one row.
type Change struct {
	Action Action
	// OtherTable is set for a held row that is not in the declared table.
	OtherTable string
	// Key is as in "code=pro", and shows nothing from a Secret.
	Key string
	// Columns are those that an insert names, or that an update changes.
	Columns []string
	// Values has an entry for each of Columns, in a plan that was made with values.
	Values []ValueChange
}

// Changes has an entry for each declared row, in order, and then for each held row that is no longer declared.
func (p *Plan) Changes() iter.Seq[Change] {
	return p.changes(func(Action) bool { return true })
}

func (p *Plan) changes(wanted func(Action) bool) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, st := range p.steps {
			if wanted(st.action) && !yield(p.describe(st)) {
				return
			}
		}
		for _, r := range p.removals {
			change := Change{}
			if r.group.Table().OID != p.table.OID {
				change.OtherTable = r.group.Table().String()
			}
			for c, action := range r.actions() {
				if !wanted(action) {
					continue
				}
				change.Action, change.Key = action, r.group.Key(c.Address())
				if !yield(change) {
					return
				}
			}
		}
	}
}

func (p *Plan) describe(st *step) Change {
	columns := st.changed
	if st.action == ActionInsert {
		columns = lists.Map(st.row.Declared, func(c declared.Cell) *catalog.Column { return c.Column })
	}
	change := Change{Action: st.action, Key: st.row.ShowKey(p.key), Columns: catalog.ColumnNames(columns)}
	if p.withValues {
		change.Values = st.values(columns)
	}
	return change
}
