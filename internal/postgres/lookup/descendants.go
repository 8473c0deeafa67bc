package lookup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Asking for each generation's parents costs round trips, of which a deep chain would need thousands. A new row can instead
// be inserted with its lookup as a subquery, straight after its parent. The lookups are then answered once, for all rows.

// Generations sorts the waits of new rows by how many others have to be written first. It leaves out those that cannot do
// with subqueries, and their descendants. It stops before a generation of many rows: a subquery runs once for each, perhaps
// without an index, and such a generation is worth its round trips.
func Generations(waiting []*Wait, isNew func(*declared.Row) bool) (all [][]*Wait) {
	unwritten, children, missing := map[int]bool{}, map[int][]*Wait{}, map[*Wait]int{}
	for _, w := range waiting {
		unwritten[w.row.Number] = true
	}
	var next []*Wait
	for _, w := range waiting {
		if !isNew(w.row) || slices.ContainsFunc(w.open, func(o openCell) bool { return !o.from.fitsSubquery() }) {
			continue
		}
		for _, o := range w.open {
			if parent := o.from.row.Number; unwritten[parent] {
				children[parent] = append(children[parent], w)
				missing[w]++
			}
		}
		if missing[w] == 0 {
			next = append(next, w)
		}
	}
	for len(next) > 0 && len(next) <= session.FewRows {
		slices.SortFunc(next, func(a, b *Wait) int { return a.row.Number - b.row.Number })
		all, next = append(all, next), nil
		for _, parent := range all[len(all)-1] {
			for _, w := range children[parent.row.Number] {
				if missing[w]--; missing[w] == 0 {
					next = append(next, w)
				}
			}
		}
	}
	return all
}

// fitsSubquery says that the parent is known, and is found by the equality of its own columns alone.
func (from origin) fitsSubquery() bool {
	isNull := func(c declared.Cell) bool { return c.Null }
	return from.search != nil && !from.lookup.temporal && !slices.ContainsFunc(from.search.values, isNull)
}

// Row is the one that waits.
func (w *Wait) Row() *declared.Row { return w.row }

// Subqueries are the open lookups of a wait that Generations has returned. A parent that is missing or ambiguous shows
// only in Answer.
func (w *Wait) Subqueries() []recordset.Subquery {
	return lists.Map(w.open, func(o openCell) recordset.Subquery {
		l, inputs := o.from.lookup, slices.Clone(o.from.search.values)
		conditions := make([]string, len(inputs))
		for i, c := range o.from.search.criteria {
			inputs[i].Column, conditions[i] = c.input, c.column.Equal("parent."+sqltext.Quote(c.column.Name), c.input.Declared())
		}
		return recordset.Subquery{Column: l.column, Inputs: inputs, SQL: fmt.Sprintf("(SELECT min(%s) FROM %s AS parent WHERE %s)::%s",
			sqltext.AsText("parent."+sqltext.Quote(l.referenced.Name)), l.parent().Only(), strings.Join(conditions, " AND "), l.column.Base().Type)}
	})
}

// Answer gives rows that were written with their Subqueries the cells that they lack. It fails as Resolve would have.
func Answer(db session.Reader, lookups []*Lookup, written []*Wait) error {
	resolved, waiting, err := Resolve(db, lookups, lists.Map(written, (*Wait).Row))
	if err != nil {
		return err
	}
	for i, w := range written {
		if waiting[resolved[i]] != nil {
			return waiting[resolved[i]].Unresolvable()
		}
		for _, o := range w.open {
			w.row.Cells = append(w.row.Cells, *declared.FindCell(resolved[i].Cells, o.cell.Column))
		}
		slices.SortFunc(w.row.Cells, func(a, b declared.Cell) int { return catalog.ByNumber(a.Column, b.Column) })
	}
	return nil
}
