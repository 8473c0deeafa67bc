package declared

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Cell is one declared value, bound to its column.
type Cell struct {
	Column       *catalog.Column
	Text         string
	Null, Secret bool
	Generator    Generator
	// insertOnly leaves the value to the application once the row exists.
	insertOnly bool
	// mergeDepth is 0 unless the value is a patch for the stored JSON.
	mergeDepth uint8
	notation   notation
}

// Row is one declared row. Its cells are in the table's column order.
type Row struct {
	// Number is 0 for the one row of a writer without a document.
	Number, Line int
	// OverrideLine is the line of the row's entry in spec.rows.overrides, or 0 if it has none.
	OverrideLine int
	Declared     []Cell
	// Cells are the declared ones with lookups resolved.
	Cells []Cell
}

func (r *Row) String() string {
	switch {
	case r.Number == 0:
		return "the row"
	case r.OverrideLine != 0:
		return fmt.Sprintf("row %d (line %d, and line %d of spec.rows.overrides)", r.Number, r.Line, r.OverrideLine)
	}
	return fmt.Sprintf("row %d (line %d)", r.Number, r.Line)
}

// Index is the row's position in its declaration, from 0.
func (r *Row) Index() int { return max(r.Number, 1) - 1 }

// At starts a message about one of the row's values.
func (r *Row) At(c *catalog.Column) string {
	switch {
	case r.overridden(c):
		return fmt.Sprintf("%s, column %s", overrideAt(r.OverrideLine), c)
	case r.Number == 0:
		return "column " + c.String()
	}
	return fmt.Sprintf("%s, column %s", r, c)
}

// Labelled names the row with its key, unless that came from a Secret.
func (r *Row) Labelled(key []*catalog.Column) string {
	if r.SecretIn(key) {
		return r.String()
	}
	return fmt.Sprintf("%s with key %s", r, r.ShowKey(key))
}

// ShowKey shows the row's key as declared, or its number if the key came from a Secret.
func (r *Row) ShowKey(key []*catalog.Column) string {
	if r.SecretIn(key) {
		return fmt.Sprintf("row %d", r.Index()+1)
	}
	return ShowKey(catalog.ColumnNames(key), lists.Map(key, func(c *catalog.Column) sql.NullString {
		value := FindCell(r.Declared, c)
		return sql.NullString{String: value.Text, Valid: !value.Null}
	}))
}

// SecretIn says whether the value for any of the columns came from a Secret.
func (r *Row) SecretIn(columns []*catalog.Column) bool {
	for _, c := range r.Declared {
		if c.Secret && slices.Contains(columns, c.Column) {
			return true
		}
	}
	return false
}

// Has says whether the row gives a value to compare for each of the columns.
func (r *Row) Has(columns []*catalog.Column) bool {
	return !slices.ContainsFunc(columns, func(c *catalog.Column) bool {
		value := FindCell(r.Cells, c)
		return value == nil || value.Generator != NotGenerated
	})
}

// size is what the row counts towards MaxDeclaredBytes.
func (r *Row) size() (bytes int) {
	for _, c := range r.Declared {
		bytes += len(c.Text) + cellOverhead
	}
	return bytes
}

// SortCells sorts cells into the table's column order.
func SortCells(cells []Cell) {
	slices.SortFunc(cells, func(a, b Cell) int { return catalog.ByNumber(a.Column, b.Column) })
}

// FindCell returns the cell for a column, or nil.
func FindCell(cells []Cell, c *catalog.Column) *Cell {
	for i := range cells {
		if cells[i].Column == c {
			return &cells[i]
		}
	}
	return nil
}

// SecretKey stands for a stored key that came from a Secret.
const SecretKey = "(from a Secret)"

// ShowKey spells a key for a message, as in "tenant=acme, code=pro".
func ShowKey(names []string, values []sql.NullString) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = name + "=NULL"
		if values[i].Valid {
			parts[i] = name + "=" + fault.Shorten(values[i].String)
		}
	}
	return sqltext.Commas(parts)
}

// Shown is the value for a message.
func (c Cell) Shown() string {
	switch {
	case c.Secret:
		return "the value from the Secret"
	case c.Null:
		return "NULL"
	}
	return fmt.Sprintf("%q", fault.Shorten(c.Text))
}

// Spelling returns a text that is equal for two values only if they are read in the same way. It includes the
// notation, since a file may have its own decimal separator or date order.
func (c Cell) Spelling() string {
	return string([]byte{byte(c.notation.style), byte(c.notation.dateOrder), byte(c.notation.decimal)}) + c.Text
}
