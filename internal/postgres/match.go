package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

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
func (m matcher) match(s Reader, rows []*row) ([]*storedRow, error) {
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
		all[n] = record{n: n, row: r, cells: r.cells}
		if !m.compare {
			all[n] = keyRecord(n, r, m.key)
		}
	}
	return all
}

func (m matcher) each(s Reader, rows []*row, visit func(n int, stored *storedRow) error) error {
	all := m.records(rows)
	for _, b := range batches(all, m.key) {
		err := s.TryRead(func() error { return m.read(s, b, all, visit) })
		switch {
		case aboutData(err):
			return blameValue(s, b, err)
		case fault.Is[ambiguousMatchError](err):
			return m.firstAmbiguous(s, b, rows)
		case err != nil:
			return err
		}
	}
	return nil
}

func keyRecord(n int, r *row, key []*column) record {
	return record{n: n, row: r, cells: lists.Map(key, func(k *column) cell { return *find(r.cells, k) })}
}

func (m matcher) read(s Reader, b batch, all []record, visit func(int, *storedRow) error) error {
	var compared []int
	for i, c := range b[0].cells {
		if c.enforced() && !slices.Contains(m.key, c.column) {
			compared = append(compared, i)
		}
	}
	var n int64
	scanner, hashes := newStoredScanner(len(m.reads)), make([]sql.NullInt64, len(compared))
	into := scanner.appendTargets(&n)
	for i := range hashes {
		into = append(into, &hashes[i])
	}
	var differs []difference
	return s.Each(b.onTable(m.query(b, compared)), func(result *sql.Rows) error {
		if err := result.Scan(into...); err != nil || !scanner.partition.Valid {
			return err
		}
		differs = differs[:0]
		for i, hash := range hashes {
			if hash.Valid {
				differs = append(differs, difference{&all[n].cells[compared[i]], hash.Int64})
			}
		}
		stored := scanner.row()
		stored.differs = append(stored.differs, differs...)
		return visit(int(n), stored)
	})
}

// query is a left join, so that the declared values are parsed even when the table is empty.
func (m matcher) query(b batch, compared []int) string {
	selected := []string{"d.n", selectList(m.reads)}
	for _, i := range compared {
		c := b[0].cells[i]
		selected = append(selected, fmt.Sprintf(
			"CASE WHEN %s THEN coalesce(pg_catalog.hashtextextended(%s, 0), 0) END", c.differs(), asText(c.column.stored())))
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
	conditions := lists.Map(m.key, func(k *column) string {
		if find(b[0].cells, k).null {
			// IS NULL would also hold for a composite value whose fields are all NULL.
			return k.stored() + " IS NOT DISTINCT FROM NULL"
		}
		return k.equals(k.declared())
	})
	return m.table.only() + " AS t ON " + strings.Join(conditions, " AND ")
}

// firstAmbiguous names the same row on every retry, whatever order the join met them in.
func (m matcher) firstAmbiguous(s Reader, b batch, rows []*row) error {
	var n int
	err := s.Scan(b.statement("SELECT d.n FROM d JOIN "+m.joined(b)+" GROUP BY d.n HAVING count(*) > 1 ORDER BY d.n LIMIT 1"), &n)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return errRaced
	case err != nil:
		return err
	}
	return ambiguousMatchError{rows[n]}
}
