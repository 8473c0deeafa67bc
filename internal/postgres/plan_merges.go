package postgres

import (
	"fmt"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// showMerges replaces each patch of a plan's updates by the value that it would leave. Shown as the new value, the patch
// itself would seem to erase the other keys. The plan cannot be applied after this.
func showMerges(s *snapshot, steps []*step) error {
	var patches []*declared.Cell
	var all []recordset.Record
	for _, st := range steps {
		for _, column := range st.changed {
			c := declared.FindCell(st.row.Cells, column)
			if c != nil && c.Merges() && !c.Secret {
				all = append(all, recordset.Record{N: len(all), Cells: []declared.Cell{*c}, Address: s.index.Address(st.stored)})
				patches = append(patches, c)
			}
		}
	}
	for _, b := range recordset.Batches(all, nil) {
		merged := fmt.Sprintf("left(%s, %d)", sqltext.AsText(b[0].Cells[0].Value()), MaxValueLength)
		rows := recordset.Located{Table: s.Table, By: s.index.By, Records: b}
		err := rows.Read(s.db, []string{merged}, func(n int, stored *recordset.Stored) { patches[n].Text = stored.Values[0].String })
		if err != nil {
			return err
		}
	}
	return nil
}
