package postgres

import (
	"cmp"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// wait is a row whose parent, another declared row, has to be written first.
type wait struct {
	row *row
	// cell is the lookup that has no answer yet.
	cell *cell
	// parents are the rows that it waits for. A nil stands for one that cannot be told in advance.
	parents []*row
}

// waits go by their rows.
type waits map[*row]*wait

func (all waits) add(r *row, looked *column, parent *row) {
	w := cmp.Or(all[r], &wait{row: r})
	all[r], w.cell, w.parents = w, find(r.declared, looked), append(w.parents, parent)
	r.cells = slices.DeleteFunc(r.cells, func(c cell) bool { return c.column == looked })
}

// checkCircles refuses rows that wait for each other before any is written, so that Observe sees it too.
func (all waits) checkCircles(inOrder []*row) error {
	finished := map[*wait]bool{}
	var circle func(w *wait) *wait
	circle = func(w *wait) *wait {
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
			return member.unresolvable()
		}
	}
	return nil
}

// nextGeneration splits waits into the rows whose parents have been written, and the rest, which are not worth asking
// the server about yet.
func nextGeneration(waiting []*wait) (ready []*row, later []*wait) {
	slices.SortFunc(waiting, func(a, b *wait) int { return a.row.number - b.row.number })
	all := lists.Map(waiting, func(w *wait) *row { return w.row })
	unwritten := make(map[int]bool, len(waiting))
	for _, w := range waiting {
		if slices.Contains(w.parents, nil) {
			return all, nil
		}
		unwritten[w.row.number] = true
	}
	for _, w := range waiting {
		if slices.ContainsFunc(w.parents, func(parent *row) bool { return unwritten[parent.number] }) {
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

// unresolvable is the failure of a wait that cannot end.
func (w *wait) unresolvable() error {
	return fault.New(v1.ReasonLookupFailed,
		"%s: the parent %s is neither stored nor a row that can be inserted first; correct the value, or, if rows refer to each other "+
			"in a circle, apply one of them without its parent first", w.row.at(w.cell.column), w.cell.shown())
}
