package ledger

import (
	"cmp"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// OwnerClaims is what the ledger has for an owner and its predecessors.
type OwnerClaims struct {
	owner   Owner
	holders []*holder
	// lapsed are the holders whose table, or a column of whose keys, has been dropped. They have no claims.
	lapsed []*holder
	// targets are the holders' targets and all in the trees, without lapsed ones.
	targets []*resolvedTarget
	// trees are partition roots: the declared table's and, as a rule, those that the owner has locked.
	trees  []uint32
	claims *ClaimSet
}

// ReadClaimsOf reads an owner's claims. Unless readOnly, it asks for the ledger to catch up with the catalog first.
func (l *Ledger) ReadClaimsOf(owner Owner, t *catalog.Table, readOnly bool) (*OwnerClaims, error) {
	held := &OwnerClaims{owner: owner, claims: &ClaimSet{}}
	if t != nil {
		held.trees = []uint32{t.Root}
	}
	if !l.opening && !l.Exists() {
		return held, l.await()
	}
	// Each statement finds the holders by itself, so that all go in one round trip.
	namesake := l.copy.Namesake(owner)
	l.queueHolders(&held.holders, -1, "name = ? AND (cluster = ? AND namespace = ? OR cluster = ? AND namespace = ?)",
		owner.Name, owner.Cluster, owner.Namespace, namesake.Cluster, namesake.Namespace)
	holders := session.Cached("SELECT id, target_id FROM "+holdersTable+
		" WHERE name = $1 AND (cluster = $2 AND namespace = $3 OR cluster = $4 AND namespace = $5)",
		owner.Name, owner.Cluster, owner.Namespace, namesake.Cluster, namesake.Namespace)
	var targets []*resolvedTarget
	l.queueTargets(&targets, holders.Within("SELECT target_id FROM (%s) AS h"), held.trees, t)
	claims := l.queueClaims(holders.Within("SELECT c.* FROM (%s) AS h, " + claimsOfHolder))
	if err := cmp.Or(l.await(), claims.refusal); err != nil {
		return nil, err
	}
	lacksTarget := func(h *holder) bool {
		return !slices.ContainsFunc(targets, func(rt *resolvedTarget) bool { return rt.Recorded.ID == h.TargetID })
	}
	if slices.ContainsFunc(held.holders, lacksTarget) {
		// The holder may have been removed between the two reads, which does not mean that its claims have lapsed.
		var err error
		if targets, err = l.targetsAround(held.holders, held.trees, t); err != nil {
			return nil, err
		}
	}
	if err := held.setTargets(targets, readOnly); err != nil {
		return nil, err
	}
	ids := holderIDs(held.holders)
	held.claims.all = slices.DeleteFunc(claims.all, func(c *Claim) bool { return !slices.Contains(ids, c.HolderID) })
	return held, nil
}

// claimsOfHolder is SQL for the claims c of a holder h. The planner takes a range for few rows, and so uses the index. Of an
// equality it would expect the average holder's claims, which is most of the table if one holder is large.
const claimsOfHolder = "LATERAL (SELECT * FROM " + claimsTable + " WHERE holder_id BETWEEN h.id AND h.id OFFSET 0) AS c"

// setTargets sets aside the holders whose claims have lapsed.
func (held *OwnerClaims) setTargets(targets []*resolvedTarget, readOnly bool) error {
	if !readOnly && slices.ContainsFunc(targets, (*resolvedTarget).outdated) {
		return session.PrerequisiteError(followCatalog)
	}
	held.targets = lists.Filter(targets, func(rt *resolvedTarget) bool { return rt.current != nil })
	held.lapsed = append(held.lapsed, lists.Filter(held.holders, func(h *holder) bool {
		return held.target(h.TargetID) == nil && !held.namesake(h)
	})...)
	held.holders = lists.Filter(held.holders, func(h *holder) bool { return held.target(h.TargetID) != nil })
	return nil
}

func (held *OwnerClaims) target(target int64) *resolvedTarget {
	return lists.First(held.targets, func(rt *resolvedTarget) bool { return rt.Recorded.ID == target })
}

// own says that the holder is this incarnation of the owner, not a predecessor.
func (held *OwnerClaims) own(h *holder) bool { return held.owner == h.owner() }

// Holding says that the owner itself has claims, not only its predecessors.
func (held *OwnerClaims) Holding() bool { return slices.ContainsFunc(held.holders, held.own) }

// TablesOf returns the tables in which the owner itself has wanted claims.
func (held *OwnerClaims) TablesOf(wanted func(*Claim) bool) (tables []catalog.Relation) {
	for _, h := range lists.Filter(held.holders, held.own) {
		if slices.ContainsFunc(held.claims.all, func(c *Claim) bool { return c.HolderID == h.ID && wanted(c) }) {
			tables = append(tables, *held.target(h.TargetID).Table)
		}
	}
	return tables
}

// Abandoned counts the claims that are not the owner's own.
func (held *OwnerClaims) Abandoned() []Abandoned {
	counts := held.claims.countsByHolder()
	var left []Abandoned
	for _, h := range held.holders {
		if !held.own(h) && counts[h.ID] > 0 {
			left = append(left, Abandoned{
				Owner: h.owner(), Table: held.target(h.TargetID).Table.String(), Rows: counts[h.ID], Copied: held.namesake(h),
			})
		}
	}
	return left
}

func (held *OwnerClaims) roots() []uint32 {
	return lists.Map(held.targets, func(rt *resolvedTarget) uint32 { return rt.Table.Root })
}

// Abandoned counts rows that are in the ledger but have no writer to look after them.
type Abandoned struct {
	Owner Owner
	Table string
	Rows  int
	// Copied is set only by a sync or a cleanup, for the rows of its owner's namesake.
	Copied bool
}
