package recordset

import (
	"database/sql"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Stored is what a match read of a row in the table.
type Stored struct {
	// Partition is the table that physically holds it.
	Partition int64
	Values    []sql.NullString
	Differs   []Difference
}

// Difference is an enforced column whose stored value is not the declared one.
type Difference struct {
	Cell *declared.Cell
	// Stored is a hash, so that the value itself, which may be large and is not ours, stays in the database.
	Stored int64
}

// DifferenceSum is SQL for a Difference's Stored.
func DifferenceSum(c *catalog.Column) string {
	return "coalesce(pg_catalog.hashtextextended(" + sqltext.AsText(c.Stored()) + ", 0), 0)"
}

// storedScanner makes a Stored of a result's partition and the texts after it.
type storedScanner struct {
	// These are the driver's own types: database/sql converts to any other by way of a string.
	partition        sql.NullInt64
	values, previous []sql.NullString
}

func newStoredScanner(values int) *storedScanner {
	return &storedScanner{values: make([]sql.NullString, values)}
}

// appendTargets appends what Scan is to fill.
func (s *storedScanner) appendTargets(into ...any) []any {
	into = append(into, &s.partition)
	for i := range s.values {
		into = append(into, &s.values[i])
	}
	return into
}

func (s *storedScanner) row() *Stored {
	for i, previous := range s.previous {
		// A long part of the key may be the same in all rows, which then share one copy.
		if s.values[i] == previous {
			s.values[i] = previous
		}
	}
	s.previous = slices.Clone(s.values)
	return &Stored{Partition: s.partition.Int64, Values: s.previous}
}

// SelectList is SQL for what ReadStored takes after the first column.
func SelectList(reads []string) string {
	return sqltext.Commas(append([]string{"t.tableoid::int8"}, reads...))
}

// ReadStored runs a statement whose result is a number and then SelectList(reads).
func ReadStored(db session.Reader, st session.Statement, reads []string, visit func(n int, stored *Stored)) error {
	var n int64
	scanner := newStoredScanner(len(reads))
	into := scanner.appendTargets(&n)
	return db.Each(st, func(result *sql.Rows) error {
		if err := result.Scan(into...); err != nil {
			return err
		}
		visit(int(n), scanner.row())
		return nil
	})
}
