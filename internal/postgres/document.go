package postgres

import "github.com/postgreswriter/postgres-writer-operator/internal/rows"

// Document is a parsed list of rows.
type Document struct {
	Rows []rows.Row
	// Secret keeps its values and field names out of every message.
	Secret bool
	// Notices are what the parser wants a person to look at.
	Notices []Notice
}
