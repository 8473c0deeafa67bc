package postgres

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// cell is one declared value, bound to its column.
type cell struct {
	column       *column
	text         string
	null, secret bool
	generator    Generator
	// insertOnly leaves the value to the application once the row exists.
	insertOnly bool
	notation   notation
}

// row is one declared row. Its cells are in the table's column order.
type row struct {
	// number is 0 for the one row of a writer without a document.
	number, line int
	declared     []cell
	// cells are the declared ones with lookups resolved.
	cells []cell
}

func (r *row) String() string {
	if r.number == 0 {
		return "the row"
	}
	return fmt.Sprintf("row %d (line %d)", r.number, r.line)
}

// Index is the row's place among those of its declaration.
func (r *row) Index() int { return max(r.number, 1) - 1 }

// at starts a message about one of the row's values.
func (r *row) at(c *column) string {
	if r.number == 0 {
		return "column " + c.String()
	}
	return fmt.Sprintf("%s, column %s", r, c)
}

// labelled names the row with its key, unless that came from a Secret.
func (r *row) labelled(key []*column) string {
	if r.secretIn(key) {
		return r.String()
	}
	return fmt.Sprintf("%s with key %s", r, r.key(key))
}

// key shows the row's key as declared, or its number if the key came from a Secret.
func (r *row) key(key []*column) string {
	if r.secretIn(key) {
		return fmt.Sprintf("row %d", r.Index()+1)
	}
	return showKey(columnNames(key), lists.Map(key, func(c *column) sql.NullString {
		value := find(r.declared, c)
		return sql.NullString{String: value.text, Valid: !value.null}
	}))
}

func (r *row) secretIn(columns []*column) bool {
	return slices.ContainsFunc(r.declared, func(c cell) bool { return c.secret && slices.Contains(columns, c.column) })
}

// has says whether the row gives a value to compare for each of the columns.
func (r *row) has(columns []*column) bool {
	return !slices.ContainsFunc(columns, func(c *column) bool {
		value := find(r.cells, c)
		return value == nil || value.generator != NotGenerated
	})
}

func find(cells []cell, c *column) *cell {
	for i := range cells {
		if cells[i].column == c {
			return &cells[i]
		}
	}
	return nil
}

// showKey spells a key for a message, as in "tenant=acme, code=pro".
func showKey(names []string, values []sql.NullString) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = name + "=NULL"
		if values[i].Valid {
			parts[i] = name + "=" + fault.Shorten(values[i].String)
		}
	}
	return commas(parts)
}

// shown is the value for a message.
func (c cell) shown() string {
	switch {
	case c.secret:
		return "the value from the Secret"
	case c.null:
		return "NULL"
	}
	return fmt.Sprintf("%q", fault.Shorten(c.text))
}
