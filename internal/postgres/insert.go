package postgres

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

func (t writeTarget) inserts(s *session, changes []*rowWrite) *write {
	all := make([]record, len(changes))
	for n, c := range changes {
		all[n] = record{n: n, row: c.row, cells: c.row.cells}
	}
	try := func(part []record) error { return t.insert(s, part, changes) }
	return &write{table: t.table, action: inserting, records: all, name: t.name, try: try}
}

// insert keeps the declared order, which generated ids follow, unless the rows change shape too often for that.
// The shapes share a statement because foreign keys are checked at its end, so a child may precede its parent.
func (t writeTarget) insert(s *session, all []record, changes []*rowWrite) error {
	shapesPerStatement := 64
	groups := runs(all, nil)
	if len(groups) > shapesPerStatement {
		groups = batches(all, nil)
	}
	if t.table.foreignKeys.selfReferring() {
		// Such a statement is slow to plan, and only worth it here.
		shapesPerStatement = 1024
	}
	for shapes := range slices.Chunk(groups, shapesPerStatement) {
		var sent []*rowWrite
		for _, b := range shapes {
			sent = append(sent, lists.Map(b, func(r record) *rowWrite { return changes[r.n] })...)
		}
		// RETURNING cannot name a record, but keeps their order.
		written := 0
		err := readStored(s, t.insertStatement(shapes).forRows(len(sent)), t.returning, func(_ int, stored *storedRow) {
			sent[written].result = stored
			written++
		})
		if err != nil {
			return err
		}
		if written != len(sent) {
			return fault.New(v1.ReasonUnsupportedTable,
				"a trigger on %s skips inserted rows or sends them to another table; name the table in which they end up", t.table)
		}
	}
	return nil
}

func (t writeTarget) insertStatement(shapes []batch) statement {
	sources, args := relations(shapes)
	var parts, results []string
	for i, b := range shapes {
		insert := fmt.Sprintf("INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS d RETURNING 0, %s",
			quote(t.table.Schema, t.table.Name), commas(lists.Map(b[0].cells, func(c cell) string { return quote(c.column.Name) })),
			commas(lists.Map(b[0].cells, cell.value)), sources[i], selectList(t.returning))
		if len(shapes) == 1 {
			return raw(insert, args...)
		}
		parts, results = append(parts, fmt.Sprintf("i%d AS (%s)", i, insert)), append(results, fmt.Sprintf("TABLE i%d", i))
	}
	return raw("WITH "+commas(parts)+" "+strings.Join(results, " UNION ALL "), args...)
}
