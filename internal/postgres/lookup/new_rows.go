package lookup

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// CheckNew makes the server's checks for new rows whose keys wait for an earlier plan: that their values parse, and that no
// two of them will have one key.
func (all Waits) CheckNew(db session.Reader, rows []*declared.Row, key []*catalog.Column) error {
	records := make([]recordset.Record, len(rows))
	for n, r := range rows {
		records[n] = recordset.Record{N: n, Row: r, Cells: r.Cells}
	}
	for _, b := range recordset.Batches(records, nil) {
		if err := b.Query(db, b.Statement("SELECT count(*) FROM d"), func(session.Row) error { return nil }); err != nil {
			return err
		}
	}
	if len(rows) < 2 {
		return nil
	}
	numbers, carriers := newForecast(nil), lists.Map(key, withoutDomains)
	for n, r := range rows {
		records[n].Cells = nil
		for i, k := range key {
			value, placeholder := declared.Cell{Column: carriers[i], Null: true}, 0
			from, open := all[r].originOf(k)
			if open {
				placeholder = numbers.placeholder(from)
			} else {
				known := declared.FindCell(r.Cells, k)
				value.Text, value.Null = known.Text, known.Null
			}
			records[n].Cells = append(records[n].Cells, value, placeholderCell(k, placeholder))
		}
	}
	first, err := recordset.FirstEquals(db, records, lists.Map(records[0].Cells, func(c declared.Cell) *catalog.Column { return c.Column }))
	for n := range first {
		if first[n] != n {
			return recordset.RepeatedKey(rows[first[n]], rows[n], key)
		}
	}
	return err
}
