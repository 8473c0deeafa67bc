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

// Wait is a row whose parent has to be written first: another declared row, or one of an earlier plan.
type Wait struct {
	row *declared.Row
	// open are the lookups that have no answer yet.
	open []openCell
}

type openCell struct {
	cell *declared.Cell
	from origin
}

// origin is where a value that is not known yet will come from.
type origin struct {
	// row is nil if that cannot be told in advance.
	row    *declared.Row
	column string
	// earlier says that the row is one of an earlier plan, and not of the same writer.
	earlier bool
	// lookup and search are the question that row will answer, if that is one of the same writer.
	lookup *Lookup
	search *search
}

// Waits go by their rows.
type Waits map[*declared.Row]*Wait

func (all Waits) add(r *declared.Row, looked *catalog.Column, from origin) {
	w := cmp.Or(all[r], &Wait{row: r})
	all[r], w.open = w, append(w.open, openCell{declared.FindCell(r.Declared, looked), from})
	r.Cells = slices.DeleteFunc(r.Cells, func(c declared.Cell) bool { return c.Column == looked })
}

// Blocked says that the row waits for another of the same writer. It is false for a nil wait.
func (w *Wait) Blocked() bool { return w != nil && w.firstOwn() != nil }

func (w *Wait) firstOwn() *declared.Cell {
	for _, o := range w.open {
		if !o.from.earlier {
			return o.cell
		}
	}
	return nil
}

// Changes are the columns of a stored row that get their values once the wait is over. A nil wait has none.
func (w *Wait) Changes() (columns []*catalog.Column) {
	if w == nil {
		return nil
	}
	for _, o := range w.open {
		if o.cell.Enforced() {
			columns = append(columns, o.cell.Column)
		}
	}
	return columns
}

// originOf says whether the column's lookup is still open, and where its answer will come from.
func (w *Wait) originOf(c *catalog.Column) (from origin, open bool) {
	if w == nil {
		return origin{}, false
	}
	for _, o := range w.open {
		if o.cell.Column == c {
			return o.from, true
		}
	}
	return origin{}, false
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
		for _, o := range w.open {
			member := circle(all[o.from.row])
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
		if slices.ContainsFunc(w.open, func(o openCell) bool { return o.from.row == nil }) {
			return all, nil
		}
		unwritten[w.row.Number] = true
	}
	for _, w := range waiting {
		if slices.ContainsFunc(w.open, func(o openCell) bool { return unwritten[o.from.row.Number] }) {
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
	cell := w.firstOwn()
	return fault.New(v1.ReasonLookupFailed,
		"%s: the parent %s is neither stored nor a row that can be inserted first; correct the value, or, if rows refer to each other "+
			"in a circle, apply one of them without its parent first", w.row.At(cell.Column), cell.Shown())
}
