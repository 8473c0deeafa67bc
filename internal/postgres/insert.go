package postgres

import (
	"fmt"
	"slices"
	"strings"
)

func (p *pass) inserts(steps []*step) *write {
	all := make([]record, len(steps))
	for n, st := range steps {
		all[n] = record{n: n, row: st.row, cells: st.row.cells}
	}
	return &write{table: p.table, action: ActionInsert, records: all, name: p.nameRecord, try: p.insert}
}

// insert keeps the declared order, which generated ids follow, unless the rows change shape too often for that.
// The shapes share a statement because foreign keys are checked at its end, so a child may precede its parent.
func (p *pass) insert(all []record) error {
	shapesPerStatement := 64
	groups := runs(all, nil)
	if len(groups) > shapesPerStatement {
		groups = batches(all, nil)
	}
	if p.table.foreignKeys.selfReferring() {
		// Such a statement is slow to plan, and only worth it here.
		shapesPerStatement = 1024
	}
	for chunk := range slices.Chunk(groups, shapesPerStatement) {
		wanted := 0
		for _, b := range chunk {
			wanted += len(b)
		}
		written, err := p.insertTogether(chunk, wanted)
		if err != nil {
			return err
		}
		if written != wanted {
			return failure(ReasonUnsupportedTable,
				"a trigger on %s skips inserted rows or sends them to another table; name the table in which they end up", p.table)
		}
	}
	return nil
}

func (p *pass) insertTogether(shapes []batch, rows int) (written int, err error) {
	insert := func(b batch, d string) string {
		return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS d", quote(p.table.Schema, p.table.Name),
			commas(mapped(b[0].cells, func(c cell) string { return quote(c.column.Name) })), commas(mapped(b[0].cells, cell.value)), d)
	}
	if len(shapes) == 1 {
		d := shapes[0].relation(false)
		return p.exec(raw(insert(shapes[0], d.text), d.args...).forRows(rows))
	}
	var parts, counts []string
	all := mapped(shapes, batch.factor)
	sent := parametersFor(all...)
	for i, f := range all {
		// An array for each column of each shape could be more parameters than a statement may have.
		parts = append(parts, fmt.Sprintf("i%d AS (%s RETURNING 1)", i, insert(f.batch, f.asJSON(sent, false))))
		counts = append(counts, fmt.Sprintf("(SELECT count(*) FROM i%d)", i))
	}
	err = p.scan(raw("WITH "+commas(parts)+" SELECT "+strings.Join(counts, " + "), sent.args...).forRows(rows), &written)
	return written, err
}
