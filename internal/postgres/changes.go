package postgres

import (
	"database/sql"
	"fmt"
	"iter"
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
	// Key is as in "code=pro", and shows nothing from a Secret.
	Key string
	// FormerKey is set for a rename.
	FormerKey string
	// Columns are those that an insert names, or that an update or a retirement changes.
	Columns []string
	// Values has an entry for each of Columns, in a plan that was made with values. A retirement has no old ones.
	Values []ValueChange
}

// Changes lists the rows to delete or retire, then the other claims that end, and then each declared row, in order.
func (p *Plan) Changes() iter.Seq[Change] {
	return p.changes(func(Action) bool { return true })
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
		for _, set := range p.pruned() {
			for _, r := range set.Records {
				change := p.describePruned(set, r)
				if wanted(change.Action) && !yield(change) {
					return
				}
			}
		}
		for _, r := range p.removals {
			change := Change{Action: ActionRelease, OtherTable: p.otherTable(r.group.Table())}
			if r.forbidden {
				change.Action = ActionAbandon
			}
			for c := range r.unpruned() {
				change.Key = r.group.Key(c.Address())
				if wanted(change.Action) && !yield(change) {
					return
				}
			}
		}
	}
}

// firstChanges are at most MaxChanges.
func (p *Plan) firstChanges(wanted func(Action) bool) (first []Change) {
	for change := range p.changes(wanted) {
		if first = append(first, change); len(first) == MaxChanges {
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

func (p *Plan) describePruned(set *prune.Set, r recordset.Record) Change {
	change := Change{Action: ActionDelete, OtherTable: p.otherTable(set.Table.Relation), Key: set.ShowKey(r.Address)}
	for _, c := range set.Due(r) {
		change.Action, change.Columns = ActionRetire, append(change.Columns, c.Column.Name)
		if p.withValues {
			generated := c.Generator != declared.NotGenerated
			change.Values = append(change.Values, ValueChange{New: sql.NullString{String: c.Text, Valid: !c.Null && !generated}, Unknown: generated})
		}
	}
	return change
}

func (p *Plan) describe(st *step) Change {
	columns := st.changed
	if st.action == ActionInsert {
		columns = lists.Map(st.row.Declared, func(c declared.Cell) *catalog.Column { return c.Column })
	}
	change := Change{Action: st.action, Key: st.row.ShowKey(p.key), Columns: catalog.ColumnNames(columns)}
	if st.renamed != nil {
		change.Action, change.FormerKey = ActionRename, st.renamed.ShowKey(p.key)
	}
	if p.withValues {
		change.Values = st.values(columns)
	}
	return change
}

// maxKeysNamed is how many rows a message names.
const maxKeysNamed = 5

// ListChanges names the first of so many changed rows, and the columns of each that is updated.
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
