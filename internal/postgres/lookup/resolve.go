package lookup

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Resolve returns copies of the rows whose cells have what the parents hold now. A row whose parent is another
// of the rows, and is not stored yet, lacks that cell and has a wait.
func Resolve(db session.Reader, lookups []*Lookup, unresolved []*declared.Row) ([]*declared.Row, Waits, error) {
	if len(lookups) == 0 {
		return unresolved, nil, nil
	}
	resolved := lists.Map(unresolved, func(r *declared.Row) *declared.Row {
		return &declared.Row{Number: r.Number, Line: r.Line, Declared: r.Declared, Cells: slices.Clone(r.Declared)}
	})
	waiting := Waits{}
	// One lookup's result may be in the scope of another, whose foreign key is then the longer.
	lookups = slices.SortedStableFunc(slices.Values(lookups), func(a, b *Lookup) int { return len(a.scope) - len(b.scope) })
	for i, l := range lookups {
		r := resolver{l, db, resolved, lists.Map(lookups[i:], func(l *Lookup) *catalog.Column { return l.column }), waiting}
		if err := r.resolve(); err != nil {
			return nil, nil, err
		}
	}
	return resolved, waiting, waiting.checkCircles(resolved)
}

// resolver answers one lookup for all rows.
type resolver struct {
	*Lookup
	db   session.Reader
	rows []*declared.Row
	// unresolved are the columns of this lookup and of those that come after it.
	unresolved []*catalog.Column
	waiting    Waits
}

// search is one question to the parent table, and the rows that ask it.
type search struct {
	// probe has the values that the parent must have, as cells of the parent's columns.
	probe    *declared.Row
	children []*declared.Row
}

func (res resolver) resolve() error {
	children := lists.Filter(res.rows, func(r *declared.Row) bool {
		c := declared.FindCell(r.Declared, res.column)
		return c != nil && !c.Null
	})
	if len(children) == 0 {
		return nil
	}
	if res.by == nil {
		value, err := res.onlyParent(res.db)
		if err != nil {
			return err
		}
		return res.substitute(children, value)
	}
	groups, err := res.searches(children, lists.Filter(res.scope, func(k link) bool { return !slices.Contains(res.unresolved, k.child) }))
	if err != nil {
		return err
	}
	for _, group := range groups {
		missing, err := res.findStored(res.db, group)
		if err == nil && len(missing) > 0 {
			err = res.findDeclared(missing)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// searches asks each question once, and groups those that go by the same columns.
func (res resolver) searches(children []*declared.Row, scope []link) ([][]*search, error) {
	var groups [][]*search
	place, asked := map[string]int{}, map[string]*search{}
	for _, r := range children {
		if slices.ContainsFunc(scope, func(k link) bool {
			return declared.FindCell(r.Declared, k.child) != nil && declared.FindCell(r.Cells, k.child) == nil
		}) {
			res.waiting.add(r, res.column, nil)
			continue
		}
		by, err := declared.CheckValueFor(res.by, r, declared.FindCell(r.Declared, res.column))
		if err != nil {
			return nil, err
		}
		probe := &declared.Row{Number: r.Number, Line: r.Line, Cells: []declared.Cell{by}}
		for _, k := range scope {
			c := declared.FindCell(r.Cells, k.child)
			if c != nil && !c.Null && c.Generator == declared.NotGenerated {
				probe.Cells = append(probe.Cells, declared.Cell{Column: k.parent, Text: c.Text, Secret: c.Secret})
			}
		}
		shape := string(recordset.Record{Cells: probe.Cells}.Shape(nil, nil))
		question := shape + "\x00" + strings.Join(lists.Map(probe.Cells, func(c declared.Cell) string { return c.Text }), "\x00")
		if asked[question] == nil {
			_, ok := place[shape]
			if !ok {
				place[shape], groups = len(groups), append(groups, nil)
			}
			asked[question] = &search{probe: probe}
			groups[place[shape]] = append(groups[place[shape]], asked[question])
		}
		asked[question].children = append(asked[question].children, r)
	}
	return groups, nil
}

func (q *search) columns() []*catalog.Column {
	return lists.Map(q.probe.Cells, func(c declared.Cell) *catalog.Column { return c.Column })
}

// findStored answers the searches that the parent table can, and returns the others.
func (l *Lookup) findStored(db session.Reader, searches []*search) (missing []*search, err error) {
	m := recordset.Matcher{Table: l.parent, Key: searches[0].columns(), Reads: []string{sqltext.AsText(l.referenced.Stored())}}
	match := m.Match
	if l.period != nil {
		match = func(db session.Reader, probes []*declared.Row) ([]*recordset.Stored, error) {
			return m.MatchInPeriod(db, probes, l.period)
		}
	}
	found, err := match(db, lists.Map(searches, func(q *search) *declared.Row { return q.probe }))
	if several, ok := errors.AsType[recordset.AmbiguousMatchError](err); ok {
		return nil, l.ambiguous(several.Row)
	}
	if err != nil {
		return nil, err
	}
	for i, q := range searches {
		if found[i] == nil {
			missing = append(missing, q)
		} else if err := l.substitute(q.children, found[i].Values[0]); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (l *Lookup) substitute(children []*declared.Row, value sql.NullString) error {
	if !value.Valid {
		return fault.New(v1.ReasonLookupFailed, "%s: the parent in %s has no %s to refer to; set it",
			children[0].At(l.column), l.parent, l.referenced)
	}
	for _, r := range children {
		declared.FindCell(r.Cells, l.column).Text = value.String
	}
	return nil
}

func (l *Lookup) onlyParent(db session.Reader) (value sql.NullString, err error) {
	var count int
	query := fmt.Sprintf("SELECT count(*), min(value) FROM (SELECT %s AS value FROM %s AS t LIMIT 2) AS parents",
		sqltext.AsText(l.referenced.Stored()), l.parent.Only())
	switch err := db.Scan(session.Raw(query), &count, &value); {
	case err != nil:
		return value, err
	case count == 0:
		return value, fault.New(v1.ReasonLookupFailed, "column %s: its parent table %s is empty; create the parent%s",
			l.column, l.parent, l.hiddenHint())
	case count > 1:
		return value, fault.New(v1.ReasonLookupFailed, "column %s: its parent table %s has several rows; set the lookup's `by`, and give a value",
			l.column, l.parent)
	}
	return value, nil
}

// findDeclared has the children of parents that are not stored wait for the declared rows that will become them.
func (res resolver) findDeclared(missing []*search) error {
	if res.own == nil {
		return res.notFound(missing[0])
	}
	key := res.withoutPeriod(missing[0].columns())
	own := lists.Map(key, func(c *catalog.Column) *catalog.Column { return res.own.Column(c.Name) })
	lookedUp := slices.ContainsFunc(own, func(c *catalog.Column) bool { return slices.Contains(res.unresolved, c) })
	// The other rows leave these values to the database, so any of them may turn out to be the parent.
	candidates := lists.Filter(res.rows, func(r *declared.Row) bool { return !lookedUp && r.Has(own) })

	b := make(recordset.Batch, 0, len(candidates)+len(missing))
	for _, r := range candidates {
		b = append(b, recordset.KeyRecord(len(b), r, own))
	}
	for _, q := range missing {
		cells := lists.Filter(q.probe.Cells, func(c declared.Cell) bool { return c.Column != res.period })
		for i := range cells {
			cells[i].Column = own[i]
		}
		b = append(b, recordset.Record{N: len(b), Row: q.probe, Cells: cells})
	}
	equal, err := recordset.FirstEquals(res.db, b, own)
	if err != nil {
		return err
	}
	for i, q := range missing {
		var parent *declared.Row
		n := equal[len(candidates)+i]
		if n < len(candidates) {
			parent = candidates[n]
		} else if len(candidates) == len(res.rows) {
			return res.notFound(q)
		}
		for _, r := range q.children {
			res.waiting.add(r, res.column, parent)
		}
	}
	return nil
}

func (l *Lookup) notFound(q *search) error {
	scope := ""
	others := l.withoutPeriod(q.columns()[1:])
	if len(others) > 0 {
		scope = " and the same " + catalog.ColumnList(others)
	}
	if slices.Contains(q.columns(), l.period) {
		scope += " and an overlapping " + l.period.String()
	}
	return fault.New(v1.ReasonLookupFailed, "%s: no row of %s has %s as its %s%s; create the parent, or correct the value%s",
		q.probe.At(l.column), l.parent, q.probe.Cells[0].Shown(), l.by, scope, l.hiddenHint())
}
