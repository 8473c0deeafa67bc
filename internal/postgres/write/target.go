package write

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Target is the declared table, and how its rows are written.
type Target struct {
	Table *catalog.Table
	By    recordset.Addressing
	// Cascade lets foreign keys change other rows.
	Cascade bool
	// Returning are SQL expressions over t, for the rows' results.
	Returning []string
}

// Row is the insert or the update of one row.
type Row struct {
	Row *declared.Row
	// At and changed are empty for an insert.
	At      recordset.Address
	Changed []*catalog.Column
	// Generation is above 0 for an insert whose Subqueries look for rows of lower generations. Rows must be sorted by it.
	Generation int
	Subqueries []recordset.Subquery
	// Result is the row as its own statement left it. It misses what AFTER triggers and later writes do.
	Result *recordset.Stored
}

// Writes locks the table, and orders its updates and inserts with the deletes, so that unique values are freed before
// they are taken. In a table that refers to itself the order is the reverse, so that parents exist before they are
// needed, and go after their children have moved.
func (t Target) Writes(tx *session.Tx, deletes []*Write, changes []*Row) ([]*Write, error) {
	if len(changes) == 0 {
		return deletes, nil
	}
	keys, err := t.Table.LockForWriting(tx)
	if err != nil {
		return nil, err
	}
	updates := lists.Filter(changes, func(c *Row) bool { return len(c.Changed) > 0 })
	inserts := lists.Filter(changes, func(c *Row) bool { return len(c.Changed) == 0 })
	all := slices.Concat(deletes, []*Write{t.updates(tx, updates, keys), t.inserts(tx, inserts)})
	all = lists.Filter(all, func(w *Write) bool { return len(w.records) > 0 })
	if keys.SelfReferring() {
		slices.Reverse(all)
	}
	return all, nil
}

func (t Target) name(r recordset.Record) string { return r.Row.Labelled(t.By.Key) }
