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
func (w *Writer) LockTables(before *OwnerClaims, t *catalog.Table) (*OwnerClaims, error) {
	roots := append(before.roots(), before.trees...)
	if err := w.tx.LockTables(roots); err != nil {
		return nil, err
	}
	held, err := w.refresh(before, roots, t)
	if err == nil && slices.ContainsFunc(held.roots(), func(root uint32) bool { return !slices.Contains(roots, root) }) {
		// A table was attached or detached meanwhile, and its lock has another key.
		return nil, session.ErrRaced
	}
	return held, err
}

// EndClaims deletes claims, whoever holds them.
func (w *Writer) EndClaims(held *OwnerClaims, ids []ClaimID) error {
	if len(ids) == 0 {
		return nil
	}
	held.claims.remove(ids)
	query := among(ids).Within("WITH ended AS (DELETE FROM " + claimsTable + " WHERE %s RETURNING holder_id) " +
		"SELECT DISTINCT holder_id FROM ended")
	return w.explain(w.tx.Each(query, func(result *sql.Rows) error {
		held.diminished = append(held.diminished, 0)
		return result.Scan(&held.diminished[len(held.diminished)-1])
	}))
}

// Abandon makes the group's claims those of a predecessor.
func (w *Writer) Abandon(g Group) error {
	g.holder.UID = ""
	return w.explain(w.tx.Table(holdersTable).Where("id = ?", g.holder.ID).Update("uid", "").Error)
}

// tidyStatement asks for a minimum because that goes by the index, where EXISTS would bet on an early match in a scan.
const tidyStatement = `
WITH emptied AS (DELETE FROM ` + holdersTable + ` h WHERE id = ANY ((SELECT $1::int8[])::int8[])
	AND (SELECT min(holder_id) FROM ` + claimsTable + ` WHERE holder_id = h.id) IS NULL RETURNING id)
DELETE FROM ` + targetsTable + ` g WHERE id = ANY ((SELECT $2::int8[])::int8[]) AND EXISTS (TABLE emptied)
	AND (SELECT min(target_id) FROM ` + holdersTable + ` h WHERE target_id = g.id AND h.id <> ALL (ARRAY(TABLE emptied))) IS NULL`

// Tidy removes the holders that have no claim left, and then the targets that have no holder.
func (w *Writer) Tidy(held *OwnerClaims) error {
	counts := held.claims.countsByHolder()
	suspects := append(holderIDs(lists.Filter(held.holders, func(h *holder) bool { return counts[h.ID] == 0 })), held.diminished...)
	if len(suspects) == 0 {
		return nil
	}
	targets := lists.Map(held.targets, func(rt *resolvedTarget) int64 { return rt.Recorded.ID })
	_, err := w.tx.Exec(session.Raw(tidyStatement, suspects, targets).ForRows(len(suspects)))
	return w.explain(err)
}

// ReportLapsed says whether claims of the owner's have lapsed, and forgets that they did.
func (w *Writer) ReportLapsed(held *OwnerClaims) (bool, error) {
	if len(held.lapsed) == 0 {
		return false, nil
	}
	err := w.tx.Table(holdersTable).Delete(&holder{}, holderIDs(held.lapsed)).Error
	return slices.ContainsFunc(held.lapsed, held.own), w.explain(err)
}
