package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// storedRow is what a match read of a row in the table.
type storedRow struct {
	// partition is the table that physically holds it.
	partition int64
	values    []sql.NullString
	differs   []difference
}

// difference is an enforced column whose stored value is not the declared one.
type difference struct {
	cell *cell
	// stored is a hash, so that the value itself, which may be large and is not ours, stays in the database.
	stored int64
}

// matcher finds the stored rows that declared rows stand for.
type matcher struct {
	table *table
	key   []*column
	// reads are SQL expressions over t whose text is returned.
	reads []string
	// compare parses every declared value, and reports differences. Without it only the key is sent.
	compare bool
	// among, if not empty, is a condition on t. Only rows that meet it are found, and all of those.
	among string
}

// ambiguousMatchError says that several stored rows have a declared row's key.
type ambiguousMatchError struct{ row *row }

func (ambiguousMatchError) Error() string { return "several stored rows have one key" }

// match returns, for each row, the stored row with its key or nil.
func (m matcher) match(s *session, rows []*row) ([]*storedRow, error) {
	found := make([]*storedRow, len(rows))
	err := m.each(s, rows, func(n int, stored *storedRow) error {
		if found[n] != nil {
			return ambiguousMatchError{rows[n]}
		}
		found[n] = stored
		return nil
	})
	return found, err
}

func (m matcher) records(rows []*row) []record {
	all := make([]record, len(rows))
	for n, r := range rows {
		if all[n] = (record{n: n, row: r, cells: r.cells}); !m.compare {
			all[n] = keyRecord(n, r, m.key)
		}
	}
	return all
}

func (m matcher) each(s *session, rows []*row, visit func(n int, stored *storedRow) error) error {
	all := m.records(rows)
	for _, b := range batches(all, m.key) {
		err := s.attemptRead(func() error { return m.read(s, b, all, visit) })
		switch {
		case aboutData(err):
			return blameValue(s, b, err)
		case is[ambiguousMatchError](err):
			return m.firstAmbiguous(s, b, rows)
		case err != nil:
			return err
		}
	}
	return nil
}

func keyRecord(n int, r *row, key []*column) record {
	return record{n: n, row: r, cells: mapped(key, func(k *column) cell { return *find(r.cells, k) })}
}

func (m matcher) read(s *session, b batch, all []record, visit func(int, *storedRow) error) error {
	var compared []int
	for i, c := range b[0].cells {
		if c.enforced() && !slices.Contains(m.key, c.column) {
			compared = append(compared, i)
		}
	}
	// These are the driver's own types: database/sql converts to any other by way of a string.
	var n int64
	var partition sql.NullInt64
	values, hashes := make([]sql.NullString, len(m.reads)), make([]sql.NullInt64, len(compared))
	into := []any{&n, &partition}
	for i := range values {
		into = append(into, &values[i])
	}
	for i := range hashes {
		into = append(into, &hashes[i])
	}
	var rows slab[storedRow]
	var texts slab[sql.NullString]
	var previous []sql.NullString
	var differs []difference
	return s.each(b.onTable(m.query(b, compared)), func(result *sql.Rows) error {
		if err := result.Scan(into...); err != nil || !partition.Valid {
			return err
		}
		for i := range previous {
			// A long part of the key may be the same in all rows, which then share one copy.
			if values[i] == previous[i] {
				values[i] = previous[i]
			}
		}
		previous, differs = texts.take(len(values)), differs[:0]
		copy(previous, values)
		for i, hash := range hashes {
			if hash.Valid {
				differs = append(differs, difference{&all[n].cells[compared[i]], hash.Int64})
			}
		}
		stored := rows.one(storedRow{partition: partition.Int64, values: previous, differs: append([]difference(nil), differs...)})
		return visit(int(n), stored)
	})
}

// query is a left join, so that the declared values are parsed even when the table is empty.
func (m matcher) query(b batch, compared []int) string {
	selected := append([]string{"d.n", "t.tableoid::int8"}, m.reads...)
	for _, i := range compared {
		c := b[0].cells[i].column
		selected = append(selected, fmt.Sprintf(
			"CASE WHEN %s THEN coalesce(pg_catalog.hashtextextended(%s, 0), 0) END", c.differs(), asText(c.stored())))
	}
	query := fmt.Sprintf("SELECT %s FROM d LEFT JOIN %s", commas(selected), m.joined(b))
	if m.among != "" {
		return query + " AND " + m.among
	}
	// One result more than there are records proves an ambiguous key, so no more is ever read.
	return fmt.Sprintf("%s LIMIT %d", query, len(b)+1)
}

// joined is SQL for the table and the condition on which its rows have the batch's keys.
func (m matcher) joined(b batch) string {
	conditions := mapped(m.key, func(k *column) string {
		if find(b[0].cells, k).null {
			// IS NULL would also hold for a composite value whose fields are all NULL.
			return k.stored() + " IS NOT DISTINCT FROM NULL"
		}
		return k.equals(k.declared())
	})
	return m.table.only() + " AS t ON " + strings.Join(conditions, " AND ")
}

// firstAmbiguous names the same row on every retry, whatever order the join met them in.
func (m matcher) firstAmbiguous(s *session, b batch, rows []*row) error {
	var n int
	err := s.scan(b.statement("SELECT d.n FROM d JOIN "+m.joined(b)+" GROUP BY d.n HAVING count(*) > 1 ORDER BY d.n LIMIT 1"), &n)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return errRaced
	case err != nil:
		return err
	}
	return ambiguousMatchError{rows[n]}
}
