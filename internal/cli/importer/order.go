package importer

import (
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// parentsFirst moves each item behind its parents, and otherwise keeps the order. It calls onCircle for items that
// cannot all come after their parents.
func parentsFirst[T comparable](items []T, parentsOf func(T) []T, onCircle func(members []T)) []T {
	sorted := make([]T, 0, len(items))
	var trail []T
	// places has an item's place in trail, or -1 once it is sorted.
	places := map[T]int{}
	var visit func(T)
	visit = func(item T) {
		place, seen := places[item]
		if seen {
			if place >= 0 {
				onCircle(trail[place:])
			}
			return
		}
		places[item], trail = len(trail), append(trail, item)
		for _, parent := range parentsOf(item) {
			visit(parent)
		}
		places[item], trail, sorted = -1, trail[:len(trail)-1], append(sorted, item)
	}
	for _, item := range items {
		visit(item)
	}
	return sorted
}

// filledReferences are the table's foreign keys that some imported row makes use of.
func (t *table) filledReferences() []*catalog.ForeignKey {
	return lists.Filter(t.Keys.Parents, func(k *catalog.ForeignKey) bool {
		return !slices.ContainsFunc(k.ChildColumns, func(name string) bool { return !t.filled[t.Column(name)] })
	})
}

// importedParents are the other imported tables that the table's rows refer to.
func (im *importer) importedParents(t *table) []*table {
	keys := t.filledReferences()
	return lists.Filter(im.imported, func(parent *table) bool {
		return parent != t && slices.ContainsFunc(keys, func(k *catalog.ForeignKey) bool { return k.ParentRoot == parent.Root })
	})
}

// sortTables puts parents first, and notes where that cannot be done.
func (im *importer) sortTables() {
	slices.SortFunc(im.imported, func(a, b *table) int { return strings.Compare(a.String(), b.String()) })
	im.imported = parentsFirst(im.imported, im.importedParents, func(circle []*table) {
		circle[0].notef("The tables %s refer to each other in a circle. That works where their rows exist, but in an empty database "+
			"each writer waits for the other. There, first apply an import that has --exclude for a nullable column of the circle.",
			strings.Join(lists.Map(circle, (*table).String), " and "))
	})
}

// rowsParentsFirst is the order in which the rows can be inserted, and whether some refer to each other in a circle.
func (t *table) rowsParentsFirst() (sorted []*row, circular bool) {
	type reference struct {
		key int
		id  string
	}
	byID := map[reference]*row{}
	for _, r := range t.rows {
		for key, id := range r.ids {
			if id != "" {
				byID[reference{key, id}] = r
			}
		}
	}
	sorted = parentsFirst(t.rows, func(r *row) (parents []*row) {
		for key, id := range r.parents {
			parent := byID[reference{key, id}]
			if parent != nil {
				parents = append(parents, parent)
			}
		}
		return parents
	}, func([]*row) { circular = true })
	return sorted, circular
}

// noteReferences says what the table's rows need of another database.
func (im *importer) noteReferences(t *table) {
	var outside, byID []string
	for _, key := range t.filledReferences() {
		parent := im.known[key.Parent]
		if parent == nil {
			continue
		}
		if !slices.ContainsFunc(im.imported, func(other *table) bool { return other.Root == parent.Root }) {
			outside = append(outside, parent.String())
			t.borrowNotes(parent)
		}
		for i, name := range key.ChildColumns {
			if t.lookups[t.Column(name)] == nil && parent.roles[parent.Column(key.ParentColumns[i])] == generatedID {
				byID = append(byID, t.Column(name).String())
			}
		}
	}
	if len(byID) > 0 {
		t.notef("Generated ids in %s: another database must have the same ids for those parents.", distinctList(byID))
	}
	if len(outside) > 0 {
		t.notef("Not imported, but referred to: %s. Another database needs those rows first.", distinctList(outside))
	}
}

// borrowNotes shows how the key of a parent was chosen that has no place in the output, since it is not imported.
func (t *table) borrowNotes(parent *table) {
	for _, note := range parent.notes {
		borrowed := "Parent " + parent.String() + ": " + note
		if !slices.Contains(t.notes, borrowed) {
			t.notes = append(t.notes, borrowed)
		}
	}
}

func distinctList(names []string) string {
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
