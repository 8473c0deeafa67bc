package write

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

func (t Target) inserts(tx *session.Tx, changes []*Row) *Write {
	all := make([]recordset.Record, len(changes))
	for n, c := range changes {
		all[n] = recordset.Record{N: n, Row: c.Row, Cells: c.Row.Cells}
	}
	try := func(part []recordset.Record) error { return t.insert(tx, part, changes) }
	return &Write{table: t.Table, action: inserting, records: all, name: t.name, try: try}
}

// insert keeps the declared order, which generated ids follow, unless the rows change shape too often for that.
// The shapes share a statement because foreign keys are checked at its end, so a child may precede its parent.
func (t Target) insert(tx *session.Tx, all []recordset.Record, changes []*Row) error {
	shapesPerStatement := 64
	groups := recordset.Runs(all, nil)
	if len(groups) > shapesPerStatement {
		groups = recordset.Batches(all, nil)
	}
	if t.Table.Keys.SelfReferring() {
		// Such a statement is slow to plan, and only worth it here.
		shapesPerStatement = 1024
	}
	for shapes := range slices.Chunk(groups, shapesPerStatement) {
		var sent []*Row
		for _, b := range shapes {
			sent = append(sent, lists.Map(b, func(r recordset.Record) *Row { return changes[r.N] })...)
		}
		// RETURNING cannot name a record, but keeps their order.
		written := 0
		err := recordset.ReadStored(tx, t.insertStatement(shapes).ForRows(len(sent)), t.Returning, func(_ int, stored *recordset.Stored) {
			sent[written].Result = stored
			written++
		})
		if err != nil {
			return err
		}
		if written != len(sent) {
			return fault.New(v1.ReasonUnsupportedTable,
				"a trigger on %s skips inserted rows or sends them to another table; name the table in which they end up", t.Table)
		}
	}
	return nil
}

func (t Target) insertStatement(shapes []recordset.Batch) session.Statement {
	sources, args := recordset.Relations(shapes)
	var parts, results []string
	for i, b := range shapes {
		columns := lists.Map(b[0].Cells, func(c declared.Cell) string { return sqltext.Quote(c.Column.Name) })
		insert := fmt.Sprintf("INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS d RETURNING 0, %s",
			sqltext.Quote(t.Table.Schema, t.Table.Name), sqltext.Commas(columns),
			sqltext.Commas(lists.Map(b[0].Cells, declared.Cell.Value)), sources[i], recordset.SelectList(t.Returning))
		if len(shapes) == 1 {
			return session.Raw(insert, args...)
		}
		parts, results = append(parts, fmt.Sprintf("i%d AS (%s)", i, insert)), append(results, fmt.Sprintf("TABLE i%d", i))
	}
	return session.Raw("WITH "+sqltext.Commas(parts)+" "+strings.Join(results, " UNION ALL "), args...)
}
