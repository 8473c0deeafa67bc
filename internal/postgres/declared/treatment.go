package declared

import (
	"fmt"
	"io"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// This file is the one place that says how a declared value is compared with the stored one, and how it is written.

// Generator has the server make up a value, which is then never compared.
type Generator uint8

// The generators.
const (
	NotGenerated Generator = iota
	InsertTime
	WriteTime
	UUID
)

// Enforced says whether the stored value is compared with this one, and kept equal to it.
func (c Cell) Enforced() bool { return c.Generator == NotGenerated && !c.insertOnly }

// Differs is SQL for "the stored value's text is not this one's". Where equal values always print alike, it spares the
// server the printing.
func (c Cell) Differs() string {
	stored, declared := c.Column.Stored(), c.Column.Declared()
	if slices.Contains([]string{"bool", "int2", "int4", "int8", "date", "timestamp", "timestamptz", "uuid"}, c.Column.Layers[0].Builtin) {
		return stored + " IS DISTINCT FROM " + declared
	}
	return sqltext.AsText(stored) + " IS DISTINCT FROM " + sqltext.AsText(declared)
}

// Value is SQL for what an insert or an update writes to the column.
func (c Cell) Value() string {
	switch c.Generator {
	case InsertTime, WriteTime:
		return "pg_catalog.now()"
	case UUID:
		return "pg_catalog.gen_random_uuid()"
	case NotGenerated:
	}
	return c.Column.Declared()
}

// SetOnUpdate says whether every update of the row writes the column, changed or not. Updates always send the plain
// value, so a hashing trigger does not hash twice.
func (c Cell) SetOnUpdate() bool {
	switch c.Generator {
	case InsertTime, UUID:
		return false
	case NotGenerated, WriteTime:
	}
	return !c.insertOnly
}

// DigestCells writes to a hash all that decides what the cells do.
func DigestCells(hash io.Writer, cells []Cell) {
	for _, c := range cells {
		_, _ = fmt.Fprintln(hash, c.Column.Number, c.Null, c.Secret, c.Generator, c.insertOnly, len(c.Text))
		_, _ = io.WriteString(hash, c.Text)
	}
}
