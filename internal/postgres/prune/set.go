package prune

import (
	"database/sql"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Set is stored rows of one table that are to be deleted or, after Retire, retired.
type Set struct {
	recordset.Located
	// Key names the rows. By.Key starts with it.
	Key []*catalog.Column
	// SecretKey keeps the keys out of every message and token.
	SecretKey bool
	// HidesParents keeps natural keys out of messages, but not out of tokens. A lookup may go by any column of a parent.
	HidesParents bool
	// Cascade lets foreign keys carry a delete on to other rows.
	Cascade bool

	retired *declared.RetiredValues
	// due has, by record number, the cells that a row to retire lacks.
	due map[int][]declared.Cell
	// natural has, by address, the keys whose lookups have been undone.
	natural map[recordset.Address][]sql.NullString
}

// ReadNaturalKeys has the rows named as a declaration would, and not by their parents' ids. parents has SQL over t for
// the natural key behind a column, which may read the batches.
func (s *Set) ReadNaturalKeys(db session.Reader, parents map[*catalog.Column]string, batches []recordset.Named) error {
	if len(s.Records) == 0 || s.SecretKey || !slices.ContainsFunc(s.Key, func(c *catalog.Column) bool { return parents[c] != "" }) {
		return nil
	}
	reads := lists.Map(s.Key, func(c *catalog.Column) string {
		if parents[c] == "" {
			return sqltext.AsText(c.Stored())
		}
		return "coalesce(" + sqltext.AsText(parents[c]) + ", " + sqltext.AsText(c.Stored()) + ")"
	})
	addresses := make(map[int]recordset.Address, len(s.Records))
	for _, r := range s.Records {
		addresses[r.N] = r.Address
	}
	s.natural = map[recordset.Address][]sql.NullString{}
	return s.Read(db, reads, func(n int, stored *recordset.Stored) { s.natural[addresses[n]] = stored.Values }, batches...)
}

// keyAt is nil if someone has edited the row's claim by hand.
func (s *Set) keyAt(at recordset.Address, natural bool) []sql.NullString {
	values := s.natural[at]
	if values == nil || !natural {
		values = sqltext.SplitArray(at.MatchKey)
	}
	if len(values) < len(s.Key) {
		return nil
	}
	return values[:len(s.Key)]
}

// ShowKey spells a row's key for a message.
func (s *Set) ShowKey(at recordset.Address) string {
	values := s.keyAt(at, !s.HidesParents)
	switch {
	case s.SecretKey:
		return declared.SecretKey
	case values == nil:
		return fault.Shorten(at.MatchKey)
	}
	return declared.ShowKey(catalog.ColumnNames(s.Key), values)
}

// Writes locks the table, and returns what deletes or retires the rows.
func (s *Set) Writes(tx *session.Tx) ([]*write.Write, error) {
	if s.Retiring() {
		return write.Target{Table: s.Table, By: s.By}.Writes(tx, nil, s.Updates())
	}
	w, err := write.Deletes(tx, &s.Located, s.Cascade, s.ShowKey)
	return []*write.Write{w}, err
}
