package ledger

import (
	"database/sql"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Writer changes the ledger, and keeps the OwnerClaims that it is given up to date.
type Writer struct {
	*Ledger
	tx *session.Tx
}

// Writer needs the transaction that the ledger was opened in.
func (l *Ledger) Writer(tx *session.Tx) *Writer { return &Writer{l, tx} }

// LockTables takes the advisory lock of every table that an owner has to do with, and returns its claims as they are then.
func (l *Writer) LockTables(before *OwnerClaims, t *catalog.Table) (*OwnerClaims, error) {
	roots := append(before.roots(), before.trees...)
	if err := l.tx.LockTables(roots); err != nil {
		return nil, err
	}
	h, err := l.refresh(before, roots, t)
	if err == nil && slices.ContainsFunc(h.roots(), func(root uint32) bool { return !slices.Contains(roots, root) }) {
		// A table was attached or detached meanwhile, and its lock has another key.
		return nil, session.ErrRaced
	}
	return h, err
}

// EndClaims deletes claims, whoever holds them.
func (l *Writer) EndClaims(h *OwnerClaims, ids []ClaimID) error {
	if len(ids) == 0 {
		return nil
	}
	h.claims.remove(ids)
	query := among(ids).Within("WITH ended AS (DELETE FROM " + claimsTable + " WHERE %s RETURNING holder_id) " +
		"SELECT DISTINCT holder_id FROM ended")
	return l.explain(l.tx.Each(query, func(result *sql.Rows) error {
		h.diminished = append(h.diminished, 0)
		return result.Scan(&h.diminished[len(h.diminished)-1])
	}))
}

// Abandon makes the group's claims those of a predecessor.
func (l *Writer) Abandon(g Group) error {
	g.holder.UID = ""
	return l.explain(l.tx.Table(holdersTable).Where("id = ?", g.holder.ID).Update("uid", "").Error)
}

// tidyStatement asks for a minimum because that goes by the index, where EXISTS would bet on an early match in a scan.
const tidyStatement = `
WITH emptied AS (DELETE FROM ` + holdersTable + ` h WHERE id = ANY ((SELECT $1::int8[])::int8[])
	AND (SELECT min(holder_id) FROM ` + claimsTable + ` WHERE holder_id = h.id) IS NULL RETURNING id)
DELETE FROM ` + targetsTable + ` g WHERE id = ANY ((SELECT $2::int8[])::int8[]) AND EXISTS (TABLE emptied)
	AND (SELECT min(target_id) FROM ` + holdersTable + ` h WHERE target_id = g.id AND h.id <> ALL (ARRAY(TABLE emptied))) IS NULL`

// Tidy removes the holders that have no claim left, and then the targets that have no holder.
func (l *Writer) Tidy(h *OwnerClaims) error {
	counts := h.claims.countsByHolder()
	suspects := append(holderIDs(lists.Filter(h.holders, func(o *holder) bool { return counts[o.ID] == 0 })), h.diminished...)
	if len(suspects) == 0 {
		return nil
	}
	targets := lists.Map(h.targets, func(s *resolvedTarget) int64 { return s.Recorded.ID })
	_, err := l.tx.Exec(session.Raw(tidyStatement, suspects, targets).ForRows(len(suspects)))
	return l.explain(err)
}

// ReportLapsed says whether claims of the owner's have lapsed, and forgets that they did.
func (l *Writer) ReportLapsed(h *OwnerClaims) (bool, error) {
	if len(h.lapsed) == 0 {
		return false, nil
	}
	err := l.tx.Table(holdersTable).Delete(&holder{}, holderIDs(h.lapsed)).Error
	return slices.ContainsFunc(h.lapsed, h.own), l.explain(err)
}
