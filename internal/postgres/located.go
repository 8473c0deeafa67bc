package postgres

import (
	"database/sql"
	"fmt"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// locatedRows are rows that are still at their addresses.
type locatedRows struct {
	table   *table
	by      addressing
	records batch
}

// locate keeps the records whose address fits exactly one row. Once a primary key is dropped it may fit several, and
// nobody can say which is ours.
func locate(s Reader, t *table, by addressing, all batch) (*locatedRows, error) {
	found := map[int]bool{}
	err := by.orUntyped(s, func() error {
		query := fmt.Sprintf("SELECT d.n FROM d JOIN %s AS t ON %s GROUP BY d.n HAVING count(*) = 1", t.only(), by.join())
		clear(found)
		return s.Each(all.onTable(query), func(result *sql.Rows) error {
			var n int64
			err := result.Scan(&n)
			found[int(n)] = true
			return err
		})
	})
	return &locatedRows{t, by, lists.Filter(all, func(r record) bool { return found[r.n] })}, err
}

// read visits the rows, with the text of each of the SQL expressions over t.
func (g *locatedRows) read(s Reader, reads []string, visit func(n int, stored *storedRow)) error {
	query := fmt.Sprintf("SELECT d.n, %s FROM d JOIN %s AS t ON %s", selectList(reads), g.table.only(), g.by.join())
	return readStored(s, g.records.statement(query), reads, visit)
}

// orUntyped runs a read that joins by the addressing. If the identity's type has changed, and cannot parse some of the
// old addresses, it makes the addressing untyped and reads again.
func (a *addressing) orUntyped(s Reader, read func() error) error {
	err := s.TryRead(read)
	if aboutData(err) {
		a.untyped = true
		err = read()
	}
	return err
}
