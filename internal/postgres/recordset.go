package postgres

import (
	"bytes"
	"strconv"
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

// consecutive says that the records' numbers need not be sent.
func (b batch) consecutive() bool {
	for i := range b {
		if b[i].n != b[0].n+i {
			return false
		}
	}
	return true
}

// relation is a subquery with the batch's values as their columns' types and, if numbered, the records' numbers as n.
func (b batch) relation(numbered bool) statement {
	f := b.factor()
	p, encode := parametersFor(f), f.asJSON
	if len(b) > fewRows && len(p.separate) == 0 && f.fitsArrays() {
		encode = f.asArrays
	}
	text := encode(p, numbered)
	return raw(text, p.args...)
}

// statement prefixes body with the batch as d. Materializing it parses every value, also those body ignores.
func (b batch) statement(body string) statement {
	d := b.relation(true)
	return raw("WITH d AS MATERIALIZED "+d.text+" "+body, d.args...)
}

// onTable is statement for a body that names the table.
func (b batch) onTable(body string) statement { return b.statement(body).forRows(len(b)) }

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
