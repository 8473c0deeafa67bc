package postgres

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// lookup turns a parent's natural key into the value that the foreign key wants.
type lookup struct {
	column *column
	byName string

	parent *table
	// by is nil when the lookup means the parent's only row.
	by, referenced *column
	// scope is the other columns of a composite foreign key. The parent must agree with the row in them: else a slug
	// of another tenant's would yield an id that means something else for this one.
	scope []link
	// period is the parent's range in a PERIOD key. It only has to overlap the row's.
	period *column
	// own is the writer's table, if the parent may be one of its rows.
	own *table
}

// link is a column of a foreign key and the one that it refers to.
type link struct{ child, parent *column }

// prepareLookups finds the parent table of each of the binding's lookups.
func prepareLookups(s Reader, tables catalog, b *binding, allowed AllowList) ([]*lookup, error) {
	var all []*lookup
	for _, wanted := range b.lookups {
		l := &lookup{column: wanted.column, byName: wanted.by}
		if err := l.findParent(s, tables, b, allowed); err != nil {
			return nil, err
		}
		all = append(all, l)
	}
	return all, nil
}

// findParent follows the column's foreign key.
func (l *lookup) findParent(s Reader, tables catalog, b *binding, allowed AllowList) error {
	keys, err := b.table.keys(s)
	if err != nil {
		return err
	}
	candidates := lists.Filter(keys.parents, func(k *foreignKey) bool { return slices.Contains(k.ChildColumns, l.column.Name) })
	if single := lists.Filter(candidates, func(k *foreignKey) bool { return len(k.ChildColumns) == 1 }); len(single) > 0 {
		candidates = single
	}
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(k *foreignKey) bool { return k.Parent != candidates[0].Parent }) {
		return fault.New(v1.ReasonLookupFailed,
			"column %s of %s needs a foreign key to exactly one table for a lookup to follow; add one, or remove the lookup",
			l.column, b.table)
	}
	key := candidates[0]
	if l.parent, err = tables.describe(s, key.Parent); err != nil {
		return err
	}
	if err := allowed.check(l.parent.relation); err != nil {
		return err
	}
	referenced, err := l.parent.columnsNamed(key.ParentColumns)
	if err != nil {
		return err
	}
	l.referenced = referenced[slices.Index(key.ChildColumns, l.column.Name)]
	if l.byName == "" {
		return nil
	}
	if l.by = l.parent.column(l.byName); l.by == nil {
		return fault.New(v1.ReasonColumnNotFound, "table %s has no column %s, which the lookup of %s goes by; its columns are %s",
			l.parent, quote(l.byName), l.column, columnListing(l.parent.Columns))
	}
	if key.selfReferring() {
		l.own = b.table
		// A partition's parent is its root, which was described at another moment.
		if _, err := l.own.columnsNamed([]string{l.by.Name}); err != nil {
			return err
		}
	}
	if key.Period && referenced[len(referenced)-1] != l.by {
		l.period = referenced[len(referenced)-1]
	}
	for i, name := range key.ChildColumns {
		if other := (link{b.table.column(name), referenced[i]}); other.child != l.column && other.parent != l.by {
			l.scope = append(l.scope, other)
		}
	}
	return nil
}

func (l *lookup) ambiguous(probe *row) error {
	return fault.New(v1.ReasonLookupFailed, "%s: several rows of %s have %s as their %s; look up by a column that is unique",
		probe.at(l.column), l.parent, probe.cells[0].shown(), l.by)
}

func (l *lookup) hiddenHint() string {
	if l.parent.HidesRows {
		return ". If it exists, row security hides it from the role"
	}
	return ""
}

func (l *lookup) withoutPeriod(columns []*column) []*column {
	return lists.Filter(columns, func(c *column) bool { return c != l.period })
}
