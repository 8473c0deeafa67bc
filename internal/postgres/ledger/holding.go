package ledger

import (
	"database/sql"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// Holding says who holds a row, and how.
type Holding struct {
	// Owner has no UID once it has given up its claims.
	Owner  Owner
	Origin Origin
	// Key is the columns that the owner names the row by. It is nil if their values came from a Secret.
	Key []*catalog.Column
}

// IndexFor is an index for reading the claims on a table, whoever holds them. It addresses rows by their primary key alone.
func (l *Ledger) IndexFor(t *catalog.Table) (_ *Index, err error) {
	var targets []*resolvedTarget
	if l.Exists() {
		if targets, err = l.targetsAround(nil, []uint32{t.Root}, nil); err != nil {
			return nil, err
		}
	}
	return indexOf(t, recordset.Addressing{Identity: t.IdentityColumns(), Key: t.IdentityColumns()}, targets)
}

// HoldingOf is nil for a row that nobody holds.
func (l *Ledger) HoldingOf(index *Index, stored *recordset.Stored) (*Holding, error) {
	claims, err := l.claimsAround(index, []*recordset.Stored{stored})
	if err != nil {
		return nil, err
	}
	c := index.ClaimOn(stored, claims)
	if c == nil {
		return nil, nil
	}
	h, err := l.holderOf(c)
	if err != nil {
		return nil, err
	}
	holding := &Holding{Owner: h.owner(), Origin: c.Origin}
	for _, scheme := range index.schemes {
		if scheme.target.Recorded.ID == c.TargetID && !h.SecretKey {
			holding.Key = scheme.by.Key
		}
	}
	return holding, nil
}

// ShowKey spells some of the columns that the index reads, as a stored row has them.
func (index *Index) ShowKey(stored *recordset.Stored, columns []*catalog.Column) string {
	return declared.ShowKey(catalog.ColumnNames(columns), lists.Map(columns, func(c *catalog.Column) sql.NullString {
		return stored.Values[slices.Index(index.columns, c)]
	}))
}
