package recordset

import (
	"fmt"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Scope is some of a table's rows.
type Scope struct {
	// Condition is SQL over t, for a statement that Statement makes.
	Condition string
	values    Batch
}

// ScopesOf divides the stored rows that agree with one of the declared rows in all of the columns into scopes that do not
// overlap. Without columns, the one scope is the whole table.
func ScopesOf(rows []*declared.Row, columns []*catalog.Column) []Scope {
	if len(columns) == 0 {
		return []Scope{{Condition: "true"}}
	}
	var distinct []Record
	seen := map[string]bool{}
	for _, r := range lists.Filter(rows, func(r *declared.Row) bool { return r.Has(columns) }) {
		record := KeyRecord(len(distinct), r, columns)
		text := strings.Join(lists.Map(record.Cells, func(c declared.Cell) string { return fmt.Sprint(c.Null, c.Text) }), "\x00")
		if !seen[text] {
			seen[text], distinct = true, append(distinct, record)
		}
	}
	return lists.Map(Batches(distinct, columns), func(b Batch) Scope {
		return Scope{"EXISTS (SELECT FROM d WHERE " + b.agrees(columns) + ")", b}
	})
}

// Statement gives a query what Condition needs. body gets a function that adds a parameter, and returns its SQL.
func (s Scope) Statement(body func(parameter func(value string) string) string) session.Statement {
	var with string
	var args []any
	if len(s.values) > 0 {
		with, args = s.values.relation(true)
		with = "WITH d AS MATERIALIZED " + with + " "
	}
	text := body(func(value string) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	})
	return session.Raw(with+text, args...)
}

// agrees is SQL for "t has d's values in the columns". The batch's records are NULL in the same ones.
func (b Batch) agrees(columns []*catalog.Column) string {
	return strings.Join(lists.Map(columns, func(c *catalog.Column) string {
		if declared.FindCell(b[0].Cells, c).Null {
			// IS NULL would also hold for a composite value whose fields are all NULL.
			return c.Stored() + " IS NOT DISTINCT FROM NULL"
		}
		return c.Equals(c.Declared())
	}), " AND ")
}

// CheckValues has the server parse values that belong to no declared row.
func CheckValues(db session.Reader, cells []declared.Cell) error {
	b := Batch{{Row: &declared.Row{}, Cells: cells}}
	err := db.TryRead(func() error { return db.Scan(b.Statement("SELECT count(*) FROM d"), new(int)) })
	if session.AboutData(err) {
		return blameValue(db, b, err)
	}
	return err
}
