package postgres

import (
	"bytes"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// record is one row's share of a statement: values, the address of a stored row, or both.
type record struct {
	// n is the record's place in the caller's list, and comes back as d.n.
	n       int
	row     *row
	cells   []cell
	address address
}

// batch is records that name the same columns, and so can go in one set-based statement.
type batch []record

// batches groups records by the columns they name, and by which of the key's are NULL: a join that allowed for
// NULL on every column could use neither an index nor a hash.
func batches(all []record, key []*column) []batch {
	var groups []batch
	place := map[string]int{}
	for _, run := range runs(all, key) {
		shape := string(run[0].shape(nil, key))
		if i, ok := place[shape]; ok {
			groups[i] = append(groups[i], run...)
		} else {
			place[shape], groups = len(groups), append(groups, run)
		}
	}
	return groups
}

// runs groups only neighbouring records, which keeps the declared order.
func runs(all []record, key []*column) []batch {
	var groups []batch
	var shape, previous []byte
	start := 0
	for i, r := range all {
		shape, previous = r.shape(previous[:0], key), shape
		if i == 0 || !bytes.Equal(shape, previous) {
			start, groups = i, append(groups, nil)
		}
		groups[len(groups)-1] = all[start : i+1 : i+1]
	}
	return groups
}

// shape appends to a buffer what records must have in common to share a statement.
func (r record) shape(buffer []byte, key []*column) []byte {
	for _, c := range r.cells {
		buffer = append(strconv.AppendInt(buffer, int64(c.column.Number), 10), 'a'+byte(c.generator))
	}
	for _, k := range key {
		buffer = strconv.AppendBool(buffer, find(r.cells, k).null)
	}
	return buffer
}

// relation is SQL for the batch as a table, given its payload in the first parameter.
//
// The planner takes json_to_recordset's result for a hundred rows, and would join accordingly: the series raises that
// estimate to the true size, and the LIMIT lowers it.
func (b batch) relation() string {
	number, start := "n", 1
	if b.consecutive() {
		number, start = "generate_series AS n", b[0].n
	}
	selected, source := b.fields(1)
	return fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s, pg_catalog.generate_series(%d, %d)) AS r LIMIT %d)",
		commas(append(selected, number)), source, start, start+len(b)-1, len(b))
}

// unnumbered is relation for a statement that joins nothing, with the payload in the numbered parameter.
func (b batch) unnumbered(parameter int) string {
	selected, source := b.fields(parameter)
	return fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s) AS r)", commas(selected), source)
}

// fields has json_to_recordset hand each text to the input function of the column's full type, which raises an error
// where a cast would truncate.
func (b batch) fields(parameter int) (selected []string, source string) {
	defined := []string{"n int4"}
	if b[0].address != (address{}) {
		selected, defined = append(selected, "row_key", "match_key"), append(defined, "row_key text[]", "match_key text[]")
	}
	for _, c := range b[0].cells {
		field, kind := c.column.field(), c.column.Type
		switch {
		case c.generator != NotGenerated:
		case c.column.carrier() != "":
			selected, defined = append(selected, field+"::"+kind+" AS "+field), append(defined, field+" "+c.column.carrier())
		case c.column.Collation != "":
			selected, defined = append(selected, field), append(defined, field+" "+kind+" COLLATE "+c.column.Collation)
		default:
			selected, defined = append(selected, field), append(defined, field+" "+kind)
		}
	}
	return selected, fmt.Sprintf("pg_catalog.json_to_recordset($%d::json) AS (%s)", parameter, commas(defined))
}

// consecutive says that the records' numbers need not be sent.
func (b batch) consecutive() bool {
	for i := range b {
		if b[i].n != b[0].n+i {
			return false
		}
	}
	return true
}

// statement prefixes body with the batch as d. Materializing it parses every value, also those body ignores.
func (b batch) statement(body string) statement {
	return raw("WITH d AS MATERIALIZED "+b.relation()+" "+body, b.payload())
}

// onTable is statement for a body that names the table.
func (b batch) onTable(body string) statement { return b.statement(body).forRows(len(b)) }

func (b batch) payload() string {
	// The first records tell how much room the rest will need.
	const sampleRecords = 256
	var out strings.Builder
	var fields []byte
	numbered := !b.consecutive()
	out.WriteByte('[')
	for i, r := range b {
		if i == sampleRecords {
			out.Grow(min(out.Len()/i*len(b)*5/4, maxDeclaredBytes))
		}
		if i > 0 {
			out.WriteByte(',')
		}
		fields = r.appendFields(fields[:0], numbered)
		out.WriteByte('{')
		out.Write(bytes.TrimPrefix(fields, []byte(",")))
		out.WriteByte('}')
	}
	out.WriteByte(']')
	return out.String()
}

// appendFields puts a comma before each member of the record's JSON object.
func (r record) appendFields(out []byte, numbered bool) []byte {
	if numbered {
		out = strconv.AppendInt(append(out, `,"n":`...), int64(r.n), 10)
	}
	if r.address != (address{}) {
		out = appendJSON(append(out, `,"row_key":`...), r.address.rowKey)
		out = appendJSON(append(out, `,"match_key":`...), r.address.matchKey)
	}
	for _, c := range r.cells {
		if c.generator == NotGenerated && !c.null {
			out = strconv.AppendInt(append(out, `,"c`...), int64(c.column.Number), 10)
			out = appendJSON(append(out, `":`...), c.text)
		}
	}
	return out
}

// appendJSON quotes text byte for byte; encoding/json would replace invalid UTF-8 rather than let it be refused.
func appendJSON(out []byte, text string) []byte {
	out, start := append(out, '"'), 0
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"' || b == '\\':
			out, start = append(append(out, text[start:i]...), '\\'), i
		case b < ' ':
			out, start = fmt.Appendf(append(out, text[start:i]...), `\u%04x`, b), i+1
		}
	}
	return append(append(out, text[start:]...), '"')
}

// value is SQL for what a statement over d writes to the cell's column.
func (c cell) value() string {
	switch c.generator {
	case InsertTime, WriteTime:
		return "pg_catalog.now()"
	case UUID:
		return "pg_catalog.gen_random_uuid()"
	default:
		return c.column.declared()
	}
}

// textArray is a parameter for a text[]. The driver's own encoder takes several times as long.
func textArray[T any](items []T, text func(T) string) string {
	literal := append(make([]byte, 0, 16*len(items)), '{')
	for _, item := range items {
		literal = appendElement(literal, sql.NullString{String: text(item), Valid: true})
	}
	return string(append(literal, '}'))
}
