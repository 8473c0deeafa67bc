package ledger

import (
	"iter"
	"slices"
	"strings"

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
func (l *Writer) EnsureHolder(h *OwnerClaims, v *Index) error {
	if v.target == nil {
		created := l.newTarget(v.table, v.By)
		if err := l.tx.Table(targetsTable).Create(created).Error; err != nil {
			return l.explain(err)
		}
		v.target = &resolvedTarget{Recorded: *created, Table: &v.table.Relation, current: created}
		h.targets = append(h.targets, v.target)
	}
	if v.holder != nil {
		return nil
	}
	v.holder = &holder{
		Cluster: h.owner.Cluster, Namespace: h.owner.Namespace, Name: h.owner.Name, UID: h.owner.UID,
		TargetID: v.target.Recorded.ID, SecretKey: v.secretKey,
	}
	h.holders = append(h.holders, v.holder)
	return l.explain(l.tx.Table(holdersTable).Create(v.holder).Error)
}

// ClaimRows makes the rows the owner's, after EnsureHolder. Any other claim at their addresses ends.
func (l *Writer) ClaimRows(h *OwnerClaims, v *Index, claimed iter.Seq[ClaimedRow]) error {
	var added []*Claim
	var occupied []slot
	for r := range claimed {
		at := v.Address(r.After)
		if v.IsCurrent(r.Claim, r.Origin) && r.Claim.Address() == at {
			continue
		}
		if r.Before != nil {
			occupied = slices.AppendSeq(occupied, v.slots(r.Before))
		}
		occupied = slices.AppendSeq(occupied, v.slots(r.After))
		added = append(added, &Claim{
			TargetID: v.holder.TargetID, HolderID: v.holder.ID, RowKey: at.RowKey, MatchKey: at.MatchKey, Origin: r.Origin,
		})
	}
	if len(added) == 0 {
		return nil
	}
	// A new target joins the index only now, since it had no claim to displace.
	if !slices.ContainsFunc(v.schemes, func(w keyScheme) bool { return w.target == v.target }) {
		v.schemes = append(v.schemes, keyScheme{target: v.target, by: v.By})
	}
	ended, err := l.displaced(occupied)
	if err != nil {
		return err
	}
	if err := l.EndClaims(h, ended); err != nil {
		return err
	}
	h.claims.add(added)
	return l.insertClaims(v.holder, added)
}

func (l *Writer) insertClaims(of *holder, claims []*Claim) error {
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
		_, err := l.tx.Exec(session.Cached("INSERT INTO "+claimsTable+" (target_id, holder_id, origin, row_key, match_key) "+
			"SELECT $1::int8, $2::int8, $3::text, r, coalesce(m, r) FROM (SELECT unnest($4::text[]), unnest($5::text[])) AS keys(r, m)",
			of.TargetID, of.ID, string(how), sqltext.TextArray(alike, func(c *Claim) string { return c.RowKey }), matchKeys))
		if err != nil {
			return l.explain(err)
		}
	}
	return nil
}

func byRowKey(a, b *Claim) int { return strings.Compare(a.RowKey, b.RowKey) }
