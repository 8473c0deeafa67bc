package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// resolveLookups returns copies of the rows whose cells have what the parents hold now. A row whose parent is another
// of the rows, and is not stored yet, lacks that cell and has a wait.
func resolveLookups(s Reader, lookups []*lookup, unresolved []*row) ([]*row, waits, error) {
	if len(lookups) == 0 {
		return unresolved, nil, nil
	}
	resolved := lists.Map(unresolved, func(r *row) *row {
		return &row{number: r.number, line: r.line, declared: r.declared, cells: slices.Clone(r.declared)}
	})
	waiting := waits{}
	// One lookup's result may be in the scope of another, whose foreign key is then the longer.
	lookups = slices.SortedStableFunc(slices.Values(lookups), func(a, b *lookup) int { return len(a.scope) - len(b.scope) })
	for i, l := range lookups {
		r := resolver{l, s, resolved, lists.Map(lookups[i:], func(l *lookup) *column { return l.column }), waiting}
		if err := r.resolve(); err != nil {
			return nil, nil, err
		}
	}
	return resolved, waiting, waiting.checkCircles(resolved)
}

// resolver answers one lookup for all rows.
type resolver struct {
	*lookup
	db   Reader
	rows []*row
	// unresolved are the columns of this lookup and of those that come after it.
	unresolved []*column
	waiting    waits
}

// search is one question to the parent table, and the rows that ask it.
type search struct {
	// probe has the values that the parent must have, as cells of the parent's columns.
	probe    *row
	children []*row
}

func (l resolver) resolve() error {
	children := lists.Filter(l.rows, func(r *row) bool {
		c := find(r.declared, l.column)
		return c != nil && !c.null
	})
	if len(children) == 0 {
		return nil
	}
	if l.by == nil {
		value, err := l.onlyParent(l.db)
		if err != nil {
			return err
		}
		return l.substitute(children, value)
	}
	groups, err := l.searches(children, lists.Filter(l.scope, func(k link) bool { return !slices.Contains(l.unresolved, k.child) }))
	if err != nil {
		return err
	}
	for _, group := range groups {
		missing, err := l.findStored(l.db, group)
		if err == nil && len(missing) > 0 {
			err = l.findDeclared(missing)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// searches asks each question once, and groups those that go by the same columns.
func (l resolver) searches(children []*row, scope []link) ([][]*search, error) {
	var groups [][]*search
	place, asked := map[string]int{}, map[string]*search{}
	for _, r := range children {
		if slices.ContainsFunc(scope, func(k link) bool { return find(r.declared, k.child) != nil && find(r.cells, k.child) == nil }) {
			l.waiting.add(r, l.column, nil)
			continue
		}
		by, err := checkValueFor(l.by, r, find(r.declared, l.column))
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
		question := shape + "\x00" + strings.Join(lists.Map(probe.cells, func(c cell) string { return c.text }), "\x00")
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
	return lists.Map(q.probe.cells, func(c cell) *column { return c.column })
}

// findStored answers the searches that the parent table can, and returns the others.
func (l *lookup) findStored(s Reader, searches []*search) (missing []*search, err error) {
	m := matcher{table: l.parent, key: searches[0].columns(), reads: []string{asText(l.referenced.stored())}}
	match := m.match
	if l.period != nil {
		match = func(s Reader, probes []*row) ([]*storedRow, error) { return m.matchInPeriod(s, probes, l.period) }
	}
	found, err := match(s, lists.Map(searches, func(q *search) *row { return q.probe }))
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
		return fault.New(v1.ReasonLookupFailed, "%s: the parent in %s has no %s to refer to; set it", children[0].at(l.column), l.parent, l.referenced)
	}
	for _, r := range children {
		find(r.cells, l.column).text = value.String
	}
	return nil
}

func (l *lookup) onlyParent(s Reader) (value sql.NullString, err error) {
	var count int
	query := fmt.Sprintf("SELECT count(*), min(value) FROM (SELECT %s AS value FROM %s AS t LIMIT 2) AS parents",
		asText(l.referenced.stored()), l.parent.only())
	switch err := s.Scan(raw(query), &count, &value); {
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
func (l resolver) findDeclared(missing []*search) error {
	if l.own == nil {
		return l.notFound(missing[0])
	}
	key := l.withoutPeriod(missing[0].columns())
	own := lists.Map(key, func(c *column) *column { return l.own.column(c.Name) })
	lookedUp := slices.ContainsFunc(own, func(c *column) bool { return slices.Contains(l.unresolved, c) })
	// The other rows leave these values to the database, so any of them may turn out to be the parent.
	candidates := lists.Filter(l.rows, func(r *row) bool { return !lookedUp && r.has(own) })

	b := make(batch, 0, len(candidates)+len(missing))
	for _, r := range candidates {
		b = append(b, keyRecord(len(b), r, own))
	}
	for _, q := range missing {
		cells := lists.Filter(q.probe.cells, func(c cell) bool { return c.column != l.period })
		for i := range cells {
			cells[i].column = own[i]
		}
		b = append(b, record{n: len(b), row: q.probe, cells: cells})
	}
	equal, err := firstEquals(l.db, b, own)
	if err != nil {
		return err
	}
	for i, q := range missing {
		var parent *row
		if n := equal[len(candidates)+i]; n < len(candidates) {
			parent = candidates[n]
		} else if len(candidates) == len(l.rows) {
			return l.notFound(q)
		}
		for _, r := range q.children {
			l.waiting.add(r, l.column, parent)
		}
	}
	return nil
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
	return fault.New(v1.ReasonLookupFailed, "%s: no row of %s has %s as its %s%s; create the parent, or correct the value%s",
		q.probe.at(l.column), l.parent, q.probe.cells[0].shown(), l.by, scope, l.hiddenHint())
}
