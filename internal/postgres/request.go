// Package postgres keeps declared rows true in a PostgreSQL database.
//
// Data goes one way: a Declaration is bound to a table from the catalog, matched against what is stored, turned
// into a plan, and written together with the ledger's claims in one transaction. Values reach the server only as
// parameters, and names only as the catalog spells them.
package postgres

import (
	"context"

	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// Owner is who holds rows. Cluster, Namespace and Name identify it; UID tells it from its predecessors.
type Owner struct {
	Cluster, Namespace, Name, UID string
}

// Declaration is the rows that an owner wants in a table.
type Declaration struct {
	Table TableName
	// Key is empty for the table's primary key.
	Key []string
	// Columns go into every row. Without a Document they are the one row.
	Columns    []Column
	Document   *Document
	Lookups    []Lookup
	InsertOnly []string
	Output     *Output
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

// Generator has the server make up a value, which is then never compared.
type Generator uint8

// The generators.
const (
	NotGenerated Generator = iota
	InsertTime
	WriteTime
	UUID
)

// Lookup replaces a column's value by the key of the parent row whose column By has that value.
type Lookup struct {
	Column, By string
}

// Output asks for stored values of the declared rows.
type Output struct {
	Columns []string
	// Public refuses columns whose value came from a Secret.
	Public bool
}

// Adoption says what happens to a row that exists and is not the owner's.
type Adoption uint8

// The adoption policies.
const (
	AdoptNever Adoption = iota
	AdoptManage
	AdoptTakeOver
)

// Deletion says what happens to a held row that is no longer declared.
type Deletion uint8

// The deletion policies.
const (
	Delete Deletion = iota
	Cascade
	Retain
)

// Terms are what a sync and a cleanup have in common: who acts, and within which bounds.
type Terms struct {
	Owner    Owner
	Adoption Adoption
	Deletion Deletion
	Tables   AllowList
	// Retrying says that the owner's previous pass failed.
	Retrying bool
	// FailedWrite comes from the owner's previous Outcome. Without it, a write that failed is repeated in full.
	FailedWrite *FailedWrite
	// BeforeWrite runs under the owner's lock before a row or claim is written; its error ends the pass.
	// holding says whether the owner has claims already. A pass that starts over calls it again. Creating the empty
	// ledger and recording what became of tables do not wait for it.
	BeforeWrite func(ctx context.Context, holding bool) error
	// ReserveClaims, if set, is told as claims are read how many bytes of memory they take in all; its error ends the pass.
	ReserveClaims func(bytes int64) error
}

func (t Terms) retries() bool { return t.Retrying || t.FailedWrite != nil }

// SyncRequest is the input of one pass.
type SyncRequest struct {
	Terms
	Declaration
	// Observe plans in a read-only transaction.
	Observe          bool
	AdvanceSequences bool
	// AdoptOnlyBy, if not nil, allows adoption only when the key is a single one of these columns.
	AdoptOnlyBy []string
	// Rewrites comes from the owner's previous Outcome.
	Rewrites Rewrites
	// Living says whether another owner in this cluster still exists.
	Living func(ctx context.Context, other Owner) (bool, error)
}
