package postgres

import (
	"bytes"
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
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
func (b batch) relation(numbered bool) (text string, args []any) {
	f := b.factor()
	p, encode := parametersFor(f), f.asJSON
	if len(b) > fewRows && len(p.separate) == 0 && f.fitsArrays() {
		encode = f.asArrays
	}
	text = encode(p, numbered)
	return text, p.args
}

// relations is a subquery for each of the batches that go into one statement, and that statement's parameters.
func relations(all []batch) (texts []string, args []any) {
	if len(all) == 1 {
		text, args := all[0].relation(false)
		return []string{text}, args
	}
	// An array for each column of each batch could be more parameters than a statement may have.
	parts := lists.Map(all, batch.factor)
	p := parametersFor(parts...)
	texts = lists.Map(parts, func(f factored) string { return f.asJSON(p, false) })
	return texts, p.args
}

// statement prefixes body with the batch as d. Materializing it parses every value, also those body ignores.
func (b batch) statement(body string) statement {
	d, args := b.relation(true)
	return raw("WITH d AS MATERIALIZED "+d+" "+body, args...)
}

// onTable is statement for a body that names the table.
func (b batch) onTable(body string) statement { return b.statement(body).forRows(len(b)) }
