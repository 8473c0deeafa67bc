package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// findParent follows the column's foreign key.
func (l *lookup) findParent(s *session, tables catalog, b *binding, allowed AllowList) error {
	keys, err := b.table.keys(s)
	if err != nil {
		return err
	}
	candidates := filtered(keys.parents, func(k *foreignKey) bool { return slices.Contains(k.ChildColumns, l.column.Name) })
	if single := filtered(candidates, func(k *foreignKey) bool { return len(k.ChildColumns) == 1 }); len(single) > 0 {
		candidates = single
	}
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(k *foreignKey) bool { return k.Parent != candidates[0].Parent }) {
		return failure(ReasonLookupFailed,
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
		return failure(ReasonColumnNotFound, "table %s has no column %s, which the lookup of %s goes by; its columns are %s",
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

// resolveLookups sets the rows' cells from what the parents hold now.
func resolveLookups(s *session, lookups []*lookup, rows []*row) error {
	if len(lookups) == 0 {
		return nil
	}
	for _, r := range rows {
		r.cells, r.awaits, r.parents = slices.Clone(r.declared), nil, nil
	}
	// One lookup's result may be in the scope of another, whose foreign key is then the longer.
	lookups = slices.SortedStableFunc(slices.Values(lookups), func(a, b *lookup) int { return len(a.scope) - len(b.scope) })
	for i, l := range lookups {
		if err := l.resolve(s, rows, mapped(lookups[i:], func(l *lookup) *column { return l.column })); err != nil {
			return err
		}
	}
	return checkCircles(rows)
}

// search is one question to the parent table, and the rows that ask it.
type search struct {
	// probe has the values that the parent must have, as cells of the parent's columns.
	probe    *row
	children []*row
}

func (l *lookup) resolve(s *session, rows []*row, unresolved []*column) error {
	children := filtered(rows, func(r *row) bool {
		c := find(r.declared, l.column)
		return c != nil && !c.null
	})
	if len(children) == 0 {
		return nil
	}
	if l.by == nil {
		value, err := l.onlyParent(s)
		if err != nil {
			return err
		}
		return l.substitute(children, value)
	}
	groups, err := l.searches(children, filtered(l.scope, func(k link) bool { return !slices.Contains(unresolved, k.child) }))
	if err != nil {
		return err
	}
	for _, group := range groups {
		missing, err := l.findStored(s, group)
		if err == nil && len(missing) > 0 {
			err = l.findDeclared(s, missing, rows, unresolved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// searches asks each question once, and groups those that go by the same columns.
func (l *lookup) searches(children []*row, scope []link) ([][]*search, error) {
	var groups [][]*search
	place, asked := map[string]int{}, map[string]*search{}
	for _, r := range children {
		if slices.ContainsFunc(scope, func(k link) bool { return find(r.declared, k.child) != nil && find(r.cells, k.child) == nil }) {
			l.await(r, nil)
			continue
		}
		declared := find(r.declared, l.column)
		by, err := checkValue(r, cell{column: l.by, text: declared.text, secret: declared.secret, notation: declared.notation})
		if err != nil {
			return nil, err
		}
		probe := &row{number: r.number, line: r.line, cells: []cell{by}}
		for _, k := range scope {
			if c := find(r.cells, k.child); c != nil && !c.null && c.generator == NotGenerated {
				probe.cells = append(probe.cells, cell{column: k.parent, text: c.text, secret: c.secret})
			}
		}
		shape := string(record{cells: probe.cells}.shape(nil, nil))
		question := shape + "\x00" + strings.Join(mapped(probe.cells, func(c cell) string { return c.text }), "\x00")
		if asked[question] == nil {
			if _, ok := place[shape]; !ok {
				place[shape], groups = len(groups), append(groups, nil)
			}
			asked[question] = &search{probe: probe}
			groups[place[shape]] = append(groups[place[shape]], asked[question])
		}
		asked[question].children = append(asked[question].children, r)
	}
	return groups, nil
}

func (q *search) columns() []*column {
	return mapped(q.probe.cells, func(c cell) *column { return c.column })
}

// findStored answers the searches that the parent table can, and returns the others.
func (l *lookup) findStored(s *session, searches []*search) (missing []*search, err error) {
	m := matcher{table: l.parent, key: searches[0].columns(), reads: []string{asText(l.referenced.stored())}}
	match := m.match
	if l.period != nil {
		match = func(s *session, probes []*row) ([]*storedRow, error) { return m.matchInPeriod(s, probes, l.period) }
	}
	found, err := match(s, mapped(searches, func(q *search) *row { return q.probe }))
	if several, ok := errors.AsType[ambiguousMatchError](err); ok {
		return nil, l.ambiguous(several.row)
	}
	if err != nil {
		return nil, err
	}
	for i, q := range searches {
		if found[i] == nil {
			missing = append(missing, q)
		} else if err := l.substitute(q.children, found[i].values[0]); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (l *lookup) substitute(children []*row, value sql.NullString) error {
	if !value.Valid {
		return failure(ReasonLookupFailed, "%s: the parent in %s has no %s to refer to; set it", children[0].at(l.column), l.parent, l.referenced)
	}
	for _, r := range children {
		find(r.cells, l.column).text = value.String
	}
	return nil
}

func (l *lookup) ambiguous(probe *row) error {
	return failure(ReasonLookupFailed, "%s: several rows of %s have %s as their %s; look up by a column that is unique",
		probe.at(l.column), l.parent, probe.cells[0].shown(), l.by)
}

func (l *lookup) notFound(q *search) error {
	scope := ""
	others := l.withoutPeriod(q.columns()[1:])
	if len(others) > 0 {
		scope = " and the same " + columnListing(others)
	}
	if slices.Contains(q.columns(), l.period) {
		scope += " and an overlapping " + l.period.String()
	}
	return failure(ReasonLookupFailed, "%s: no row of %s has %s as its %s%s; create the parent, or correct the value%s",
		q.probe.at(l.column), l.parent, q.probe.cells[0].shown(), l.by, scope, l.hiddenHint())
}

func (l *lookup) hiddenHint() string {
	return faultIf(l.parent.HidesRows, ". If it exists, row security hides it from the role")
}

func (l *lookup) onlyParent(s *session) (value sql.NullString, err error) {
	var count int
	query := fmt.Sprintf("SELECT count(*), min(value) FROM (SELECT %s AS value FROM %s AS t LIMIT 2) AS parents",
		asText(l.referenced.stored()), l.parent.only())
	switch err := s.scan(raw(query), &count, &value); {
	case err != nil:
		return value, err
	case count == 0:
		return value, failure(ReasonLookupFailed, "column %s: its parent table %s is empty; create the parent%s",
			l.column, l.parent, l.hiddenHint())
	case count > 1:
		return value, failure(ReasonLookupFailed, "column %s: its parent table %s has several rows; set the lookup's `by`, and give a value",
			l.column, l.parent)
	}
	return value, nil
}
