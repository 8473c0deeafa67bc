package postgres

import (
	"database/sql"
	"fmt"
	"slices"
)

// findDeclared has the children of parents that are not stored wait for the declared rows that will become them.
func (l *lookup) findDeclared(s *session, missing []*search, rows []*row, unresolved []*column) error {
	if l.own == nil {
		return l.notFound(missing[0])
	}
	key := l.withoutPeriod(missing[0].columns())
	own := mapped(key, func(c *column) *column { return l.own.column(c.Name) })
	lookedUp := slices.ContainsFunc(own, func(c *column) bool { return slices.Contains(unresolved, c) })
	// The other rows leave these values to the database, so any of them may turn out to be the parent.
	candidates := filtered(rows, func(r *row) bool { return !lookedUp && r.has(own) })

	b := make(batch, 0, len(candidates)+len(missing))
	for _, r := range candidates {
		b = append(b, keyRecord(len(b), r, own))
	}
	for _, q := range missing {
		cells := filtered(q.probe.cells, func(c cell) bool { return c.column != l.period })
		for i := range cells {
			cells[i].column = own[i]
		}
		b = append(b, record{n: len(b), row: q.probe, cells: cells})
	}
	equal, err := firstEquals(s, b, own)
	if err != nil {
		return err
	}
	for i, q := range missing {
		var parent *row
		if n := equal[len(candidates)+i]; n < len(candidates) {
			parent = candidates[n]
		} else if len(candidates) == len(rows) {
			return l.notFound(q)
		}
		for _, r := range q.children {
			l.await(r, parent)
		}
	}
	return nil
}

// firstEquals gives, for each record, the first one that has the same key by the types' own equality.
func firstEquals(s *session, b batch, key []*column) ([]int, error) {
	equal := make([]int, len(b))
	query := fmt.Sprintf("SELECT n, min(n) OVER (PARTITION BY %s) FROM d",
		commas(mapped(key, func(k *column) string { return k.comparable(k.declared()) })))
	err := s.attempt(func() error {
		return s.each(b.statement(query), func(result *sql.Rows) error {
			var n, earliest int
			if err := result.Scan(&n, &earliest); err != nil {
				return err
			}
			equal[n] = earliest
			return nil
		})
	})
	if aboutData(err) {
		return nil, blameValue(s, b, err)
	}
	return equal, err
}

func (l *lookup) await(r, parent *row) {
	r.awaits, r.parents = find(r.declared, l.column), append(r.parents, parent)
	r.cells = slices.DeleteFunc(r.cells, func(c cell) bool { return c.column == l.column })
}

// checkCircles refuses rows that wait for each other before any is written, so that Observe sees it too.
func checkCircles(rows []*row) error {
	finished := map[*row]bool{}
	var circle func(r *row) *row
	circle = func(r *row) *row {
		if r == nil || r.awaits == nil || finished[r] {
			return nil
		}
		if _, entered := finished[r]; entered {
			return r
		}
		finished[r] = false
		for _, parent := range r.parents {
			if member := circle(parent); member != nil {
				return member
			}
		}
		finished[r] = true
		return nil
	}
	for _, r := range rows {
		if member := circle(r); member != nil {
			return unresolvable(member)
		}
	}
	return nil
}

// nextGeneration splits waiting rows into those whose parents have been written and the rest, which are not worth
// asking the server about yet.
func nextGeneration(waiting []*row) (ready, later []*row) {
	slices.SortFunc(waiting, func(a, b *row) int { return a.number - b.number })
	if slices.ContainsFunc(waiting, func(r *row) bool { return slices.Contains(r.parents, nil) }) {
		return waiting, nil
	}
	for _, r := range waiting {
		if slices.ContainsFunc(r.parents, func(parent *row) bool { return parent.awaits != nil }) {
			later = append(later, r)
		} else {
			ready = append(ready, r)
		}
	}
	if len(ready) == 0 {
		return later, nil
	}
	return ready, later
}

func unresolvable(r *row) error {
	return failure(ReasonLookupFailed,
		"%s: the parent %s is neither stored nor a row that can be inserted first; correct the value, or, if rows refer to each other "+
			"in a circle, apply one of them without its parent first", r.at(r.awaits.column), r.awaits.shown())
}
