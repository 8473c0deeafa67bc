package declared

import (
	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// Declaration is the rows that an owner wants in a table.
type Declaration struct {
	Table catalog.TableName
	// Key is empty for the table's primary key.
	Key []string
	// Columns go into every row. Without a Document they are the one row.
	Columns    []Column
	Document   *Document
	Lookups    []Lookup
	InsertOnly []string
	Hashed     []Hashed
	MergeJSON  []string
	Renames    []Rename
	// Within are the columns in which an undeclared row has to agree with a declared one.
	Within []string
	Output *Output
}

// Hashed has a column store the hash of its declared value.
type Hashed struct {
	Column    string
	Algorithm v1.HashAlgorithm
	// Cost is 0 for the algorithm's default.
	Cost int
}

// Column is a value for every row.
type Column struct {
	Name      string
	Value     rows.Value
	Generator Generator
	// Secret keeps the value out of every message.
	Secret bool
	// File marks the content of a Secret's or ConfigMap's key, which a bytea column takes byte for byte.
	File bool
}

// Lookup replaces a column's value by the key of the parent row whose column By has that value.
type Lookup struct {
	Column, By string
	// ByColumns stands in for By, with a list for a value.
	ByColumns []string
	// References names the parent's table and column, where no foreign key does.
	References string
}

// Output asks for stored values of the declared rows.
type Output struct {
	Columns []string
	// Public refuses columns whose value came from a Secret.
	Public bool
}

// MaxOutputBytes is what a Secret or ConfigMap holds.
const MaxOutputBytes = 1 << 20
