package lookup

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Lookup turns a parent's natural key into the value that the foreign key wants.
type Lookup struct {
	column *catalog.Column
	byName string

	parent *catalog.Table
	// by is nil when the lookup means the parent's only row.
	by, referenced *catalog.Column
	// scope is the other columns of a composite foreign key. The parent must agree with the row in them: else a slug
	// of another tenant's would yield an id that means something else for this one.
	scope []link
	// period is the parent's range in a PERIOD key. It only has to overlap the row's.
	period *catalog.Column
	// own is the writer's table, if the parent may be one of its rows.
	own *catalog.Table
}

// link is a column of a foreign key and the one that it refers to.
type link struct{ child, parent *catalog.Column }

// Prepare finds the parent table of each of the binding's lookups.
func Prepare(db session.Reader, tables catalog.Cache, b *declared.Binding, allowed catalog.AllowList) ([]*Lookup, error) {
	var all []*Lookup
	for _, wanted := range b.Lookups {
		l := &Lookup{column: wanted.Column, byName: wanted.By}
		if err := l.findParent(db, tables, b, allowed); err != nil {
			return nil, err
		}
		all = append(all, l)
	}
	return all, nil
}

// findParent follows the column's foreign key.
func (l *Lookup) findParent(db session.Reader, tables catalog.Cache, b *declared.Binding, allowed catalog.AllowList) error {
	keys, err := b.Table.ReadKeys(db)
	if err != nil {
		return err
	}
	candidates := lists.Filter(keys.Parents, func(k *catalog.ForeignKey) bool { return slices.Contains(k.ChildColumns, l.column.Name) })
	single := lists.Filter(candidates, func(k *catalog.ForeignKey) bool { return len(k.ChildColumns) == 1 })
	if len(single) > 0 {
		candidates = single
	}
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(k *catalog.ForeignKey) bool { return k.Parent != candidates[0].Parent }) {
		return fault.New(v1.ReasonLookupFailed,
			"column %s of %s needs a foreign key to exactly one table for a lookup to follow; add one, or remove the lookup",
			l.column, b.Table)
	}
	key := candidates[0]
	if l.parent, err = tables.Describe(db, key.Parent); err != nil {
		return err
	}
	if err := allowed.Check(l.parent.Relation); err != nil {
		return err
	}
	referenced, err := l.parent.ColumnsNamed(key.ParentColumns)
	if err != nil {
		return err
	}
	l.referenced = referenced[slices.Index(key.ChildColumns, l.column.Name)]
	if l.byName == "" {
		return nil
	}
	l.by = l.parent.Column(l.byName)
	if l.by == nil {
		return fault.New(v1.ReasonColumnNotFound, "table %s has no column %s, which the lookup of %s goes by; its columns are %s",
			l.parent, sqltext.Quote(l.byName), l.column, catalog.ColumnList(l.parent.Columns))
	}
	if key.SelfReferring() {
		l.own = b.Table
		// A partition's parent is its root, which was described at another moment.
		if _, err := l.own.ColumnsNamed([]string{l.by.Name}); err != nil {
			return err
		}
	}
	if key.Period && referenced[len(referenced)-1] != l.by {
		l.period = referenced[len(referenced)-1]
	}
	for i, name := range key.ChildColumns {
		if other := (link{b.Table.Column(name), referenced[i]}); other.child != l.column && other.parent != l.by {
			l.scope = append(l.scope, other)
		}
	}
	return nil
}

func (l *Lookup) ambiguous(probe *declared.Row) error {
	return fault.New(v1.ReasonLookupFailed, "%s: several rows of %s have %s as their %s; look up by a column that is unique",
		probe.At(l.column), l.parent, probe.Cells[0].Shown(), l.by)
}

func (l *Lookup) hiddenHint() string {
	if l.parent.HidesRows {
		return ". If it exists, row security hides it from the role"
	}
	return ""
}

func (l *Lookup) withoutPeriod(columns []*catalog.Column) []*catalog.Column {
	return lists.Filter(columns, func(c *catalog.Column) bool { return c != l.period })
}
