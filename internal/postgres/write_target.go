package postgres

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// writeTarget is the declared table, and how its rows are written.
type writeTarget struct {
	table *table
	by    addressing
	// cascade lets foreign keys change other rows.
	cascade bool
	// returning are SQL expressions over t, for the rows' results.
	returning []string
}

// rowWrite is the insert or the update of one row.
type rowWrite struct {
	row *row
	// at and changed are empty for an insert.
	at      address
	changed []*column
	// result is the row as its own statement left it. It misses what AFTER triggers and later writes do.
	result *storedRow
}

// writes locks the table, and orders its updates and inserts with the deletes, so that unique values are freed before
// they are taken. In a table that refers to itself the order is the reverse, so that parents exist before they are
// needed, and go after their children have moved.
func (t writeTarget) writes(s *session, deletes []*write, changes []*rowWrite) ([]*write, error) {
	if len(changes) == 0 {
		return deletes, nil
	}
	keys, err := t.table.lockForWriting(s)
	if err != nil {
		return nil, err
	}
	updates := lists.Filter(changes, func(c *rowWrite) bool { return len(c.changed) > 0 })
	inserts := lists.Filter(changes, func(c *rowWrite) bool { return len(c.changed) == 0 })
	all := lists.Filter(append(deletes, t.updates(s, updates, keys), t.inserts(s, inserts)), func(w *write) bool { return len(w.records) > 0 })
	if keys.selfReferring() {
		slices.Reverse(all)
	}
	return all, nil
}

func (t writeTarget) name(r record) string { return r.row.labelled(t.by.key) }
