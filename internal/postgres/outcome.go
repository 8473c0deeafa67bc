package postgres

import "slices"

// Outcome is what a pass did or, when observing, would do.
type Outcome struct {
	// Holding says that the owner has claims, now that the pass is over. A pass that fails sets it too, if it got as far
	// as the ledger; so after an error, false proves nothing.
	Holding bool
	Table   string
	// LedgerID identifies the database, also across a restore. It is empty while there is no ledger.
	LedgerID string
	Held     int
	Counts
	// Changes are the first MaxChanges of the plan.
	Changes []Change
	Output  []OutputRow
	// OutputTooLarge stands in for Output. It is no error, which would undo the rows and draw their ids anew on each retry.
	OutputTooLarge bool
	Notices        []Notice
	// Abandoned are the rows that this pass left behind.
	Abandoned []Abandoned
	// Released are the claims that this pass ended, since no declared row stood for them.
	Released []Released
	// Lapsed says that claims had ended before, with a dropped table or column. Only one pass reports that.
	Lapsed   bool
	Rewrites Rewrites
	// FailedWrite comes only with an error, and is for the next pass's Terms.
	FailedWrite *FailedWrite
}

// Counts are numbers of rows.
type Counts struct {
	Inserted, Updated, Deleted int
}

// Total is their sum.
func (c Counts) Total() int { return c.Inserted + c.Updated + c.Deleted }

// MaxChanges caps Outcome.Changes.
const MaxChanges = 20

// Action is what a plan does to a row.
type Action string

// The actions.
const (
	ActionInsert Action = "Insert"
	ActionUpdate Action = "Update"
	ActionDelete Action = "Delete"
)

// Change describes one planned write without its values.
type Change struct {
	Action  Action
	Key     string
	Columns []string
}

// Notice is something a person should look at although the rows are in place.
type Notice struct {
	Reason  Reason
	Message string
}

// Abandoned counts rows that are in the ledger but have no writer to look after them.
type Abandoned struct {
	Owner Owner
	Table string
	Rows  int
}

// Released counts the claims that a pass has ended on one table.
type Released struct {
	Table string
	// Deleted of the Rows were deleted. Missing were to be, but no row had their primary key and key.
	Rows, Deleted, Missing int
}

// count adds a plan's writes to the outcome.
func (o *Outcome) count(p *plan, key []*column) {
	note := func(action Action, describe func() (string, []*column)) {
		if len(o.Changes) < MaxChanges {
			shown, columns := describe()
			o.Changes = append(o.Changes, Change{Action: action, Key: shown, Columns: columnNames(columns)})
		}
	}
	for _, st := range slices.Concat(p.steps, p.waiting) {
		changed := st.changed
		if st.row.awaits != nil {
			changed = append(slices.Clip(changed), st.row.awaits.column)
		}
		if st.inserts() {
			o.Inserted++
			note(ActionInsert, func() (string, []*column) {
				return st.row.key(key), mapped(st.row.declared, func(c cell) *column { return c.column })
			})
		} else if len(changed) > 0 {
			o.Updated++
			note(ActionUpdate, func() (string, []*column) { return st.row.key(key), changed })
		}
	}
	o.Released = append(o.Released, p.pruning.released...)
	for _, group := range p.pruning.doomed {
		o.Deleted += len(group.records)
		for _, r := range group.records {
			note(ActionDelete, func() (string, []*column) { return group.keys[r.n], nil })
		}
	}
}
