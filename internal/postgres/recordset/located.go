package recordset

import (
	"fmt"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Located are rows that are still at their addresses.
type Located struct {
	Table   *catalog.Table
	By      Addressing
	Records Batch
}

// Locate keeps the records whose address fits exactly one row. Once a primary key is dropped it may fit several, and
// nobody can say which is ours.
func Locate(db session.Reader, t *catalog.Table, by Addressing, all Batch) (*Located, error) {
	found := map[int]bool{}
	err := by.OrUntyped(db, func() error {
		query := fmt.Sprintf("SELECT d.n FROM d JOIN %s AS t ON %s GROUP BY d.n HAVING count(*) = 1", t.Only(), by.Join())
		clear(found)
		return db.Each(all.OnTable(query), func(result session.Row) error {
			var n int64
			err := result.Scan(&n)
			found[int(n)] = true
			return err
		})
	})
	return &Located{t, by, lists.Filter(all, func(r Record) bool { return found[r.N] })}, err
}

// Read visits the rows, with the text of each of the SQL expressions over t, which may read further batches.
func (found *Located) Read(db session.Reader, reads []string, visit func(n int, stored *Stored), more ...Named) error {
	query := fmt.Sprintf("SELECT d.n, %s FROM d JOIN %s AS t ON %s", SelectList(reads), found.Table.Only(), found.By.Join())
	if len(more) > 0 {
		return ReadStored(db, Statement(append([]Named{{"d", found.Records}}, more...), query), reads, visit)
	}
	return ReadStored(db, found.Records.Statement(query), reads, visit)
}

// OrUntyped runs a read that joins by the addressing. If the identity's type has changed, and cannot parse some of the
// old addresses, it makes the addressing untyped and reads again.
func (a *Addressing) OrUntyped(db session.Reader, read func() error) error {
	err := db.TryRead(read)
	if session.AboutData(err) {
		a.untyped = true
		err = read()
	}
	return err
}
