package postgres

import (
	"iter"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// claimedRow is a stored row that the owner is to hold.
type claimedRow struct {
	// before is the row ahead of its update, or nil if there was none.
	before, after *storedRow
	// claim is the one that the row had, if any.
	claim  *claim
	origin origin
}

// ensureHolder records today's target and holder, if they are new.
func (l *ledgerWriter) ensureHolder(h *holdings, v *view) error {
	if v.target == nil {
		created := l.newTarget(v.table, v.by)
		if err := l.tx.Table(targetsTable).Create(created).Error; err != nil {
			return l.explain(err)
		}
		v.target = &site{Recorded: *created, Table: &v.table.relation, current: created}
		h.sites = append(h.sites, v.target)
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

// claimRows makes the rows the owner's, after EnsureHolder. Any other claim at their addresses ends.
func (l *ledgerWriter) claimRows(h *holdings, v *view, claimed iter.Seq[claimedRow]) error {
	var added []*claim
	var occupied []slot
	for r := range claimed {
		at := v.address(r.after)
		if v.isCurrent(r.claim, r.origin) && r.claim.address() == at {
			continue
		}
		if r.before != nil {
			occupied = slices.AppendSeq(occupied, v.slots(r.before))
		}
		occupied = slices.AppendSeq(occupied, v.slots(r.after))
		added = append(added, &claim{TargetID: v.holder.TargetID, HolderID: v.holder.ID, RowKey: at.rowKey, MatchKey: at.matchKey, Origin: r.origin})
	}
	if len(added) == 0 {
		return nil
	}
	// A new target joins the index only now, since it had no claim to displace.
	if !slices.ContainsFunc(v.ways, func(w way) bool { return w.site == v.target }) {
		v.ways = append(v.ways, way{site: v.target, by: v.by})
	}
	ended, err := l.displaced(occupied)
	if err != nil {
		return err
	}
	if err := l.endClaims(h, ended); err != nil {
		return err
	}
	h.claims.add(added)
	return l.insertClaims(v.holder, added)
}

func (l *ledgerWriter) insertClaims(of *holder, claims []*claim) error {
	for _, how := range []origin{inserted, managed, taken} {
		alike := lists.Filter(claims, func(c *claim) bool { return c.Origin == how })
		if len(alike) == 0 {
			continue
		}
		// The index takes keys fastest in its own order.
		slices.SortFunc(alike, byRowKey)
		matchKeys := "{}"
		if slices.ContainsFunc(alike, func(c *claim) bool { return c.MatchKey != c.RowKey }) {
			matchKeys = textArray(alike, func(c *claim) string { return c.MatchKey })
		}
		_, err := l.tx.Exec(prepared("INSERT INTO "+claimsTable+" (target_id, holder_id, origin, row_key, match_key) "+
			"SELECT $1::int8, $2::int8, $3::text, r, coalesce(m, r) FROM (SELECT unnest($4::text[]), unnest($5::text[])) AS keys(r, m)",
			of.TargetID, of.ID, string(how), textArray(alike, func(c *claim) string { return c.RowKey }), matchKeys))
		if err != nil {
			return l.explain(err)
		}
	}
	return nil
}

func byRowKey(a, b *claim) int { return strings.Compare(a.RowKey, b.RowKey) }
