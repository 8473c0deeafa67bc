package postgres

import (
	"cmp"
	"errors"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sequence"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// snapshot is what a sync has read from the catalog and the ledger, and its declaration bound to that.
type snapshot struct {
	request *Request
	db      session.Reader
	tables  catalog.Cache
	*declared.Binding
	parents []*lookup.Lookup
	feeders *sequence.Feeders
	ledger  *ledger.Ledger
	claims  *ledger.OwnerClaims
	index   *ledger.Index
}

// read fills the snapshot. If it fails, claims may be set all the same.
func (s *snapshot) read() (err error) {
	// The ledger is read even without the table: it has claims to find, or to end with a dropped table.
	t, tableErr := catalog.Find(s.db, s.request.Table, s.request.Tables)
	if tableErr != nil && !fault.Is[*fault.Error](tableErr) {
		return tableErr
	}
	// The declaration is bound first, so that what it needs of the catalog goes in one round trip with the ledger's reads.
	var bound *declared.Binding
	var bindErr error
	if tableErr == nil {
		bound, bindErr = s.bind(t)
	}
	if s.ledger, s.claims, err = s.request.readClaims(s.db, t, s.request.Observe); err != nil {
		return err
	}
	if tableErr != nil {
		return s.claims.WithNewName(tableErr)
	}
	if s.tables, s.Binding = (catalog.Cache{t.OID: t}), bound; bindErr != nil {
		return bindErr
	}
	s.forgetOtherHashes()
	if err := cmp.Or(s.request.checkCopyOf(), s.request.checkAdoptionKey(s.Binding)); err != nil {
		return err
	}
	if err := s.checkRetirement(); err != nil {
		return err
	}
	if s.parents, err = lookup.Prepare(s.db, s.tables, s.Binding, s.request.Tables); err != nil {
		return err
	}
	if err := s.checkLookups(); err != nil {
		return err
	}
	if len(s.Rows) >= session.ManyRows {
		session.AllowWorkMemory(s.db)
	}
	s.index, err = ledger.NewIndex(s.Binding, s.claims)
	return err
}

func (s *snapshot) bind(t *catalog.Table) (*declared.Binding, error) {
	bound, err := declared.Bind(t, s.request.Declaration)
	if err != nil {
		return bound, err
	}
	s.feeders = sequence.Queue(s.db, t, bound.Rows)
	if len(bound.Lookups) > 0 {
		t.QueueKeys(s.db)
	}
	return bound, nil
}

// checkLookups keeps an owner that may not read others' rows from copying their values into its own.
func (s *snapshot) checkLookups() error {
	if s.request.ReadRemedy == "" {
		return nil
	}
	for _, l := range s.parents {
		if err := l.CheckCopiesKey(s.db, s.request.ReadRemedy); err != nil {
			return err
		}
	}
	return nil
}

// checkRetirement finds a mistake in the values now, and not on the day when a row leaves the spec.
func (s *snapshot) checkRetirement() error {
	if s.request.Deletion != Retire {
		return nil
	}
	values, err := bindRetirement(s.db, s.request.Retire, s.Table)
	if err != nil {
		return err
	}
	return values.CheckAgainst(s.Binding, s.request.Declaration)
}

func (s *snapshot) remover() remover {
	return remover{db: s.db, ledger: s.ledger, claims: s.claims, tables: s.tables, policy: &s.request.Policy, declared: s.Table}
}

func (s *snapshot) matcher(key []*catalog.Column, compare bool) recordset.Matcher {
	return recordset.Matcher{Table: s.Table, Key: key, Reads: slices.Concat(s.index.Reads(), s.hashReads()), Compare: compare}
}

// match reads the stored rows that have the steps' keys.
func (s *snapshot) match(steps []*step, compare bool) ([]*recordset.Stored, error) {
	found, err := s.matcher(s.Key, compare).Match(s.db, rowsOf(steps))
	several, ambiguous := errors.AsType[recordset.AmbiguousMatchError](err)
	if ambiguous {
		return nil, fault.New(v1.ReasonInvalidKey,
			"%s matches several rows of %s; add a column to spec.key, or remove the duplicates from the table",
			several.Row.Labelled(s.Key), s.Table)
	}
	return found, err
}
