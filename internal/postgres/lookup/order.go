package lookup

import (
	"cmp"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// Wait is a row whose parent, another declared row, has to be written first.
type Wait struct {
	row *declared.Row
	// Cell is the lookup that has no answer yet.
	Cell *declared.Cell
	// parents are the rows that it waits for. A nil stands for one that cannot be told in advance.
	parents []*declared.Row
}

// Waits go by their rows.
type Waits map[*declared.Row]*Wait

func (all Waits) add(r *declared.Row, looked *catalog.Column, parent *declared.Row) {
	w := cmp.Or(all[r], &Wait{row: r})
	all[r], w.Cell, w.parents = w, declared.FindCell(r.Declared, looked), append(w.parents, parent)
	r.Cells = slices.DeleteFunc(r.Cells, func(c declared.Cell) bool { return c.Column == looked })
}

// checkCircles refuses rows that wait for each other before any is written, so that Observe sees it too.
func (all Waits) checkCircles(inOrder []*declared.Row) error {
	finished := map[*Wait]bool{}
	var circle func(w *Wait) *Wait
	circle = func(w *Wait) *Wait {
		done, entered := finished[w]
		switch {
		case w == nil || done:
			return nil
		case entered:
			return w
		}
		finished[w] = false
		for _, parent := range w.parents {
			member := circle(all[parent])
			if member != nil {
				return member
			}
		}
		finished[w] = true
		return nil
	}
	for _, r := range inOrder {
		member := circle(all[r])
		if member != nil {
			return member.Unresolvable()
		}
	}
	return nil
}

// NextGeneration splits waits into the rows whose parents have been written, and the rest, which are not worth asking
// the server about yet.
func NextGeneration(waiting []*Wait) (ready []*declared.Row, later []*Wait) {
	slices.SortFunc(waiting, func(a, b *Wait) int { return a.row.Number - b.row.Number })
	all := lists.Map(waiting, func(w *Wait) *declared.Row { return w.row })
	unwritten := make(map[int]bool, len(waiting))
	for _, w := range waiting {
		if slices.Contains(w.parents, nil) {
			return all, nil
		}
		unwritten[w.row.Number] = true
	}
	for _, w := range waiting {
		if slices.ContainsFunc(w.parents, func(parent *declared.Row) bool { return unwritten[parent.Number] }) {
			later = append(later, w)
		} else {
			ready = append(ready, w.row)
		}
	}
	if len(ready) == 0 {
		return all, nil
	}
	return ready, later
}

// Unresolvable is the failure of a wait that cannot end.
func (w *Wait) Unresolvable() error {
	return fault.New(v1.ReasonLookupFailed,
		"%s: the parent %s is neither stored nor a row that can be inserted first; correct the value, or, if rows refer to each other "+
			"in a circle, apply one of them without its parent first", w.row.At(w.Cell.Column), w.Cell.Shown())
}
