package postgres

import (
	"errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// snapshot is what a sync has read from the catalog and the ledger, and its declaration bound to that.
type snapshot struct {
	request *SyncRequest
	db      Reader
	tables  catalog
	*binding
	parents []*lookup
	ledger  *ledger
	claims  *holdings
	index   *view
}

// read fills the snapshot. If it fails, claims may be set all the same.
func (s *snapshot) read() (err error) {
	// The ledger is read even without the table: it has claims to find, or to end with a dropped table.
	t, tableErr := findTable(s.db, s.request.Table, s.request.Tables)
	if tableErr != nil && !fault.Is[*fault.Error](tableErr) {
		return tableErr
	}
	if s.ledger, err = openLedger(s.db, s.request.ReserveClaims); err != nil {
		return err
	}
	if s.claims, err = s.ledger.holdings(s.request.Owner, t, s.request.Observe); err != nil {
		return err
	}
	if tableErr != nil {
		return s.claims.withNewName(tableErr)
	}
	s.tables = catalog{t.OID: t}
	if s.binding, err = bind(t, s.request.Declaration); err != nil {
		return err
	}
	if err := s.request.checkAdoptionKey(s.binding); err != nil {
		return err
	}
	if s.parents, err = prepareLookups(s.db, s.tables, s.binding, s.request.Tables); err != nil {
		return err
	}
	if s.index, err = newView(s.binding, s.claims); err != nil || len(s.rows) < manyRows {
		return err
	}
	return allowWorkMemory(s.db)
}

func (s *snapshot) matcher(key []*column, compare bool) matcher {
	return matcher{table: s.table, key: key, reads: s.index.reads(), compare: compare}
}

// match reads the stored rows that have the steps' keys.
func (s *snapshot) match(steps []*step, compare bool) ([]*storedRow, error) {
	found, err := s.matcher(s.key, compare).match(s.db, rowsOf(steps))
	several, ambiguous := errors.AsType[ambiguousMatchError](err)
	if ambiguous {
		return nil, fault.New(v1.ReasonInvalidKey,
			"%s matches several rows of %s; add a column to spec.key, or remove the duplicates from the table",
			several.row.labelled(s.key), s.table)
	}
	return found, err
}
