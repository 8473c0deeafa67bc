package history

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// Columns is what an owner's declarations, past and present, have said of its table's columns. A stored value outlives
// its declaration, so the caller keeps this from sync to sync.
type Columns struct {
	// Plain have been kept at declared values that are no secret. Only they are recorded of a deleted row.
	Plain []string
	// Concealed have had a value from a Secret, or a hash. None of their values is ever recorded.
	Concealed []string
}

// With adds what a declaration says, and forgets the columns that the table does not have.
func (known Columns) With(b *declared.Binding) (all Columns) {
	const plain, concealed, applications = 1, 2, 4
	seen := make([]uint8, slices.MaxFunc(b.Table.Columns, catalog.ByNumber).Number+1)
	for _, r := range b.Rows {
		for i := range r.Declared {
			switch cell := &r.Declared[i]; {
			case cell.Secret:
				seen[cell.Column.Number] |= concealed
			case cell.InsertOnly(): // The application may have replaced a placeholder by a password's hash.
				seen[cell.Column.Number] |= applications
			case cell.Generator != declared.UUID: // It may serve as a token.
				seen[cell.Column.Number] |= plain
			}
		}
	}
	for _, c := range b.Table.Columns {
		switch {
		case seen[c.Number]&concealed != 0 || known.conceals(c):
			all.Concealed = append(all.Concealed, c.Name)
		case seen[c.Number] == plain || seen[c.Number] == 0 && known.IsPlain(c):
			all.Plain = append(all.Plain, c.Name)
		}
	}
	return all
}

// IsPlain says whether the column is one of Plain.
func (known Columns) IsPlain(c *catalog.Column) bool { return slices.Contains(known.Plain, c.Name) }

func (known Columns) conceals(c *catalog.Column) bool {
	return slices.Contains(known.Concealed, c.Name)
}
