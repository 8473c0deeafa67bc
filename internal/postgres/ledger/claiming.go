package ledger

import (
	"iter"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// ClaimedRow is a stored row that the owner is to hold.
type ClaimedRow struct {
	// Before is the row ahead of its update, or nil if there was none.
	Before, After *recordset.Stored
	// Claim is the one that the row had, if any.
	Claim  *Claim
	Origin Origin
}

// EnsureHolder records today's target and holder, if they are new.
func (w *Writer) EnsureHolder(held *OwnerClaims, index *Index) error {
	if index.target == nil {
		created := w.newTarget(index.table, index.By)
		w.tx.QueueModels(targetsTable, w.explain, func(db *gorm.DB) *gorm.DB { return db.Create(created) })
		if err := w.tx.Flush(); err != nil {
			return err
		}
		index.target = &resolvedTarget{Recorded: *created, Table: &index.table.Relation, current: created}
		held.targets = append(held.targets, index.target)
	}
	if index.holder != nil {
		return nil
	}
	index.holder = &holder{
		Cluster: held.owner.Cluster, Namespace: held.owner.Namespace, Name: held.owner.Name, UID: held.owner.UID,
		TargetID: index.target.Recorded.ID, SecretKey: index.secretKey,
	}
	held.holders = append(held.holders, index.holder)
	w.tx.QueueModels(holdersTable, w.explain, func(db *gorm.DB) *gorm.DB { return db.Create(index.holder) })
	return nil
}

// ClaimRows makes the rows the owner's, after EnsureHolder. Any other claim at their addresses ends.
func (w *Writer) ClaimRows(held *OwnerClaims, index *Index, claimed iter.Seq[ClaimedRow]) error {
	if index.holder != nil && index.holder.ID == 0 {
		// No write has taken the new holder along.
		if err := w.tx.Flush(); err != nil {
			return err
		}
	}
	var added []*Claim
	var occupied []slot
	for r := range claimed {
		at := index.Address(r.After)
		if index.IsCurrent(r.Claim, r.Origin) && r.Claim.Address() == at {
			continue
		}
		if r.Before != nil {
			occupied = slices.AppendSeq(occupied, index.slots(r.Before))
		}
		occupied = slices.AppendSeq(occupied, index.slots(r.After))
		added = append(added, &Claim{
			TargetID: index.holder.TargetID, HolderID: index.holder.ID, RowKey: at.RowKey, MatchKey: at.MatchKey, Origin: r.Origin,
		})
	}
	if len(added) == 0 {
		return nil
	}
	// A new target joins the index only now, since it had no claim to displace.
	if !slices.ContainsFunc(index.schemes, func(scheme keyScheme) bool { return scheme.target == index.target }) {
		index.schemes = append(index.schemes, keyScheme{target: index.target, by: index.By})
	}
	ended, err := w.displaced(occupied)
	if err != nil {
		return err
	}
	w.EndClaims(held, ended)
	held.claims.add(added)
	w.insertClaims(index.holder, added)
	return nil
}

func (w *Writer) insertClaims(of *holder, claims []*Claim) {
	for _, how := range []Origin{Inserted, Managed, Taken} {
		alike := lists.Filter(claims, func(c *Claim) bool { return c.Origin == how })
		if len(alike) == 0 {
			continue
		}
		// The index takes keys fastest in its own order.
		slices.SortFunc(alike, byRowKey)
		matchKeys := "{}"
		if slices.ContainsFunc(alike, func(c *Claim) bool { return c.MatchKey != c.RowKey }) {
			matchKeys = sqltext.TextArray(alike, func(c *Claim) string { return c.MatchKey })
		}
		w.queue(session.Cached("INSERT INTO "+claimsTable+" (target_id, holder_id, origin, row_key, match_key) "+
			"SELECT $1::int8, $2::int8, $3::text, r, coalesce(m, r) FROM (SELECT unnest($4::text[]), unnest($5::text[])) AS keys(r, m)",
			of.TargetID, of.ID, string(how), sqltext.TextArray(alike, func(c *Claim) string { return c.RowKey }), matchKeys), nil)
	}
}

func byRowKey(a, b *Claim) int { return strings.Compare(a.RowKey, b.RowKey) }
