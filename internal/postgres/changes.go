package postgres

import (
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Change is the action for one row.
type Change struct {
	Action Action
	// OtherTable is set for a held row that is not in the declared table.
	OtherTable string
	// Key is the row's key for display, such as "code=pro". It shows no value from a Secret.
	Key string
	// FormerKey is set for a rename.
	FormerKey string
	// Columns are those that an insert names, or that an update or a retirement changes.
	Columns []string
	// Values has an entry for each of Columns if the plan was made WithValues. A retirement has no old values.
	Values []ValueChange
}

// Changes lists the rows to delete or retire, then the other claims that end, and then each declared row, in order.
func (p *Plan) Changes() iter.Seq[Change] {
	return p.changes(func(Action) bool { return true })
}

// Pending returns the Changes that are worth showing. It leaves out rows that need nothing, and releases of rows that are
// known to be gone.
func (p *Plan) Pending() []Change {
	shown := *p
	shown.removals = lists.Map(p.removals, func(r *removal) *removal {
		present := *r
		if len(slices.Collect(r.unpruned())) == r.missing {
			present.group.Claims = nil
		}
		return &present
	})
	counts, released := p.Counts(), map[string]int{}
	changes := make([]Change, 0, counts.Total())
	for change := range shown.changes(func(a Action) bool { return a != ActionNone }) {
		if change.Action == ActionRelease && change.OtherTable == "" {
			released[change.Key] = len(changes)
		}
		// A release followed by an insert of the same key means that the row is gone. Under a policy that never deletes, this
		// is the only sign of that, because the planner does not look for the released rows.
		i, found := released[change.Key]
		if found && change.Action == ActionInsert {
			changes[i].Action = ActionNone
		}
		changes = append(changes, change)
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return change.Action == ActionNone })
}

func (p *Plan) changes(wanted func(Action) bool) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for change := range p.removalChanges(wanted) {
			if !yield(change) {
				return
			}
		}
		for _, st := range p.steps {
			if wanted(st.action) && !yield(p.describe(st)) {
				return
			}
		}
	}
}

func (p *Plan) removalChanges(wanted func(Action) bool) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, set := range lists.Filter(p.pruned(), func(set *prune.Set) bool { return wanted(pruneAction(set)) }) {
			for _, r := range set.Records {
				if !yield(p.describePruned(set, r)) {
					return
				}
			}
		}
		for _, r := range p.removals {
			change := Change{Action: ActionRelease, OtherTable: p.otherTable(r.group.Table())}
			if r.forbidden {
				change.Action = ActionAbandon
			}
			if !wanted(change.Action) {
				continue
			}
			for c := range r.unpruned() {
				change.Key = r.group.Key(c.Address())
				if !yield(change) {
					return
				}
			}
		}
	}
}

// firstChanges returns the first MaxChanges changes that have a wanted action.
func (p *Plan) firstChanges(wanted func(Action) bool) (first []Change) {
	for change := range p.changes(wanted) {
		first = append(first, change)
		if len(first) == MaxChanges {
			break
		}
	}
	return first
}

func (p *Plan) otherTable(t catalog.Relation) string {
	if p.table != nil && p.table.OID == t.OID {
		return ""
	}
	return t.String()
}

func pruneAction(set *prune.Set) Action {
	if set.Retiring() {
		return ActionRetire
	}
	return ActionDelete
}

func (p *Plan) describePruned(set *prune.Set, r recordset.Record) Change {
	change := Change{Action: pruneAction(set), OtherTable: p.otherTable(set.Table.Relation), Key: set.ShowKey(r.Address)}
	for _, c := range set.Due(r) {
		change.Columns = append(change.Columns, c.Column.Name)
		if p.detail == WithValues {
			generated := c.Generator != declared.NotGenerated
			change.Values = append(change.Values, ValueChange{New: sql.NullString{String: c.Text, Valid: !c.Null && !generated}, Unknown: generated})
		}
	}
	return change
}

func (p *Plan) describe(st *step) Change {
	columns := st.writtenColumns()
	change := Change{Action: st.action, Key: st.row.ShowKey(p.key), Columns: catalog.ColumnNames(columns)}
	if st.renamed != nil {
		change.Action, change.FormerKey = ActionRename, st.renamed.ShowKey(p.key)
	}
	if p.detail == WithValues {
		change.Values = st.values(columns)
	}
	return change
}

// maxKeysNamed is the most rows that a message names.
const maxKeysNamed = 5

// ListChanges formats changes for a message. It names the first few rows, with the columns of each update, and says how many
// more of the total there are.
func ListChanges(first []Change, total int) string {
	return listKeys(lists.Map(first, func(c Change) string {
		if c.Action == ActionUpdate || c.Action == ActionRename {
			return c.Key + " (column " + fault.List(lists.Map(c.Columns, func(name string) string { return sqltext.Display(name) })) + ")"
		}
		return c.Key
	}), total)
}

func listKeys(first []string, total int) string {
	first = first[:min(len(first), maxKeysNamed)]
	if total > len(first) {
		return fmt.Sprintf("%s; and %d more", strings.Join(first, "; "), total-len(first))
	}
	return strings.Join(first, "; ")
}
