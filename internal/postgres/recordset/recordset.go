package recordset

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Record is one row's share of a statement: values, the address of a stored row, or both.
type Record struct {
	// N is the record's place in the caller's list, and comes back as d.n.
	N       int
	Row     *declared.Row
	Cells   []declared.Cell
	Address Address
}

// Batch is records that can go in one set-based statement. Unless it is sparse, they name the same columns.
type Batch []Record

// Batches groups records by the columns they name, and by which of the key's are NULL: a join that allowed for
// NULL on every column could use neither an index nor a hash.
func Batches(all []Record, key []*catalog.Column) []Batch {
	return Grouping{Key: key}.Batches(all)
}

// Shape appends to a buffer what records must have in common to share a statement.
func (r Record) Shape(buffer []byte, key []*catalog.Column) []byte {
	return Grouping{Key: key}.shape(buffer, r)
}

// consecutive says that the records' numbers need not be sent.
func (b Batch) consecutive() bool {
	for i := range b {
		if b[i].N != b[0].N+i {
			return false
		}
	}
	return true
}

// relation is a subquery with the batch's values as their columns' types and, if numbered, the records' numbers as n.
func (b Batch) relation(numbered bool) (text string, args []any) {
	f := b.factor()
	p, encode := parametersFor(f), f.asJSON
	if len(b) > session.FewRows && len(p.separate) == 0 && f.fitsArrays() {
		encode = f.asArrays
	}
	text = encode(p, numbered)
	return text, p.args
}

// Relations is a subquery for each of the batches that go into one statement, and that statement's parameters.
func Relations(all []Batch) (texts []string, args []any) {
	if len(all) == 1 {
		text, args := all[0].relation(false)
		return []string{text}, args
	}
	// An array for each column of each batch could be more parameters than a statement may have.
	parts := lists.Map(all, Batch.factor)
	p := parametersFor(parts...)
	texts = lists.Map(parts, func(f factored) string { return f.asJSON(p, false) })
	return texts, p.args
}

// Statement prefixes body with the batch as d. Materializing it parses every value, also those body ignores.
func (b Batch) Statement(body string) session.Statement {
	d, args := b.relation(true)
	return session.Raw("WITH d AS MATERIALIZED "+d+" "+body, args...)
}

// OnTable is statement for a body that names the table.
func (b Batch) OnTable(body string) session.Statement { return b.Statement(body).ForRows(len(b)) }
