package ledger

import (
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Writer changes the ledger, and keeps the OwnerClaims that it is given up to date. Its changes are queued, and so
// their errors come with the next answer or with the commit.
type Writer struct {
	*Ledger
	tx *session.Tx
}

// Writer needs the transaction that the ledger was opened in.
func (l *Ledger) Writer(tx *session.Tx) *Writer { return &Writer{l, tx} }

// TableLocks are the advisory locks of every table that an owner has to do with, on their way to being taken.
type TableLocks struct {
	ledger *Ledger
	before *OwnerClaims
	table  *catalog.Table
	roots  []uint32
	// targets and claims, which is a count, are as they are under the locks.
	targets []*resolvedTarget
	claims  int
}

// QueueLocks queues the locks, and then the reads that tell whether the ledger has changed ahead of them.
func (w *Writer) QueueLocks(before *OwnerClaims, t *catalog.Table) *TableLocks {
	locks := &TableLocks{ledger: w.Ledger, before: before, table: t, roots: append(before.roots(), before.trees...)}
	// A plan that is made from before stands only if Await finds no other target in these trees.
	before.trees = locks.roots
	w.tx.LockTables(locks.roots)
	w.queueTargets(&locks.targets, targetsOf(before.holders), locks.roots, t)
	if len(before.holders) > 0 {
		w.queue(heldBy(before.holders).Within("SELECT count(*) FROM "+claimsTable+" WHERE %s"), session.Into(&locks.claims))
	}
	return locks
}

// Await returns the owner's claims as they are under the locks. same says that neither they nor the targets have changed.
func (locks *TableLocks) Await() (held *OwnerClaims, same bool, err error) {
	if err := locks.ledger.db.Flush(); err != nil {
		return nil, false, err
	}
	before := locks.before
	held = &OwnerClaims{owner: before.owner, holders: before.holders, lapsed: before.lapsed, claims: before.claims, trees: locks.roots}
	if err := held.setTargets(locks.targets, false); err != nil {
		return nil, false, err
	}
	same = reflect.DeepEqual(held.targets, before.targets) && len(held.holders) == len(before.holders)
	// Under the owner's lock, others can only remove its claims and emptied holders, so an equal count means that nothing changed.
	if locks.claims != len(held.claims.all) || len(held.claims.countsByHolder()) != len(held.holders) {
		if held, err = locks.ledger.ReadClaimsOf(before.owner, locks.table, false); err != nil {
			return nil, false, err
		}
		same = false
	}
	if slices.ContainsFunc(held.roots(), func(root uint32) bool { return !slices.Contains(locks.roots, root) }) {
		// A table was attached or detached meanwhile, and its lock has another key.
		return nil, false, session.ErrRaced
	}
	return held, same, nil
}

// endStatement also removes the holders that it leaves without a claim, but for those in $3, and then their targets.
// Its subqueries see the claims as they were before it.
const endStatement = `
WITH ended AS (DELETE FROM ` + claimsTable + ` WHERE %s RETURNING holder_id),
	emptied AS (DELETE FROM ` + holdersTable + ` WHERE id = ANY (ARRAY(
		SELECT id FROM (SELECT holder_id AS id, count(*) AS lost FROM ended WHERE holder_id <> ALL ((SELECT $3::int8[])::int8[]) GROUP BY 1) AS h
		WHERE lost = (SELECT count(*) FROM ` + claimsOfHolder + `))) RETURNING id, target_id)
DELETE FROM ` + targetsTable + ` g WHERE id = ANY (ARRAY(SELECT target_id FROM emptied)) AND ` + hasNoHolderLeft

// hasNoHolderLeft is SQL for "all holders of target g are in emptied".
const hasNoHolderLeft = `(SELECT min(target_id) FROM ` + holdersTable + ` h
	WHERE target_id = g.id AND h.id <> ALL (ARRAY(SELECT id FROM emptied))) IS NULL`

// EndClaims deletes claims, whoever holds them. It leaves the owner's emptied holders to Tidy, since they may get others.
func (w *Writer) EndClaims(held *OwnerClaims, ids []ClaimID) {
	if len(ids) > 0 {
		held.claims.remove(ids)
		w.queue(among(ids).Within(endStatement, append([]int64{}, holderIDs(held.holders)...)), nil)
	}
}

// Abandon makes the group's claims those of a predecessor.
func (w *Writer) Abandon(g Group) {
	g.holder.UID = ""
	w.tx.QueueModels(holdersTable, w.explain, func(db *gorm.DB) *gorm.DB { return db.Where("id = ?", g.holder.ID).Update("uid", "") })
}

// tidyStatement asks for a minimum because that goes by the index, where EXISTS would bet on an early match in a scan.
const tidyStatement = `
WITH emptied AS (DELETE FROM ` + holdersTable + ` h WHERE id = ANY ((SELECT $1::int8[])::int8[])
	AND (SELECT min(holder_id) FROM ` + claimsTable + ` WHERE holder_id = h.id) IS NULL RETURNING id)
DELETE FROM ` + targetsTable + ` g WHERE id = ANY ((SELECT $2::int8[])::int8[]) AND EXISTS (TABLE emptied) AND ` + hasNoHolderLeft

// Tidy removes the owner's holders that have no claim left, and then the targets that have no holder.
func (w *Writer) Tidy(held *OwnerClaims) {
	counts := held.claims.countsByHolder()
	suspects := holderIDs(lists.Filter(held.holders, func(h *holder) bool { return counts[h.ID] == 0 }))
	if len(suspects) > 0 {
		targets := lists.Map(held.targets, func(rt *resolvedTarget) int64 { return rt.Recorded.ID })
		w.queue(session.Raw(tidyStatement, suspects, targets).ForRows(len(suspects)), nil)
	}
}

// ReportLapsed says whether claims of the owner's have lapsed, and forgets that they did.
func (w *Writer) ReportLapsed(held *OwnerClaims) bool {
	if len(held.lapsed) > 0 {
		w.tx.QueueModels(holdersTable, w.explain, func(db *gorm.DB) *gorm.DB { return db.Delete(&holder{}, holderIDs(held.lapsed)) })
	}
	return slices.ContainsFunc(held.lapsed, held.own)
}
