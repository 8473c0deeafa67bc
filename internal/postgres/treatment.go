package postgres

import (
	"fmt"
	"io"
	"slices"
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

// enforced says whether the stored value is compared with this one, and kept equal to it.
func (c cell) enforced() bool { return c.generator == NotGenerated && !c.insertOnly }

// differs is SQL for "the stored value's text is not this one's". Where equal values always print alike, it spares the
// server the printing.
func (c cell) differs() string {
	stored, declared := c.column.stored(), c.column.declared()
	if slices.Contains([]string{"bool", "int2", "int4", "int8", "date", "timestamp", "timestamptz", "uuid"}, c.column.Layers[0].Builtin) {
		return stored + " IS DISTINCT FROM " + declared
	}
	return asText(stored) + " IS DISTINCT FROM " + asText(declared)
}

// value is SQL for what an insert or an update writes to the column.
func (c cell) value() string {
	switch c.generator {
	case InsertTime, WriteTime:
		return "pg_catalog.now()"
	case UUID:
		return "pg_catalog.gen_random_uuid()"
	case NotGenerated:
	}
	return c.column.declared()
}

// setOnUpdate says whether every update of the row writes the column, changed or not. Updates always send the plain
// value, so a hashing trigger does not hash twice.
func (c cell) setOnUpdate() bool {
	switch c.generator {
	case InsertTime, UUID:
		return false
	case NotGenerated, WriteTime:
	}
	return !c.insertOnly
}

// digestCells writes to a hash all that decides what the cells do.
func digestCells(hash io.Writer, cells []cell) {
	for _, c := range cells {
		_, _ = fmt.Fprintln(hash, c.column.Number, c.null, c.secret, c.generator, c.insertOnly, len(c.text))
		_, _ = io.WriteString(hash, c.text)
	}
}
