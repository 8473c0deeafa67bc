package ledger

import (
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
	// diminished are the holders, of any owner, that lost a claim in this sync.
	diminished []int64
}

// ReadClaimsOf reads an owner's claims. Unless readOnly, it asks for the ledger to catch up with the catalog first.
func (l *Ledger) ReadClaimsOf(owner Owner, t *catalog.Table, readOnly bool) (*OwnerClaims, error) {
	held := &OwnerClaims{owner: owner, claims: &ClaimSet{}}
	if t != nil {
		held.trees = []uint32{t.Root}
	}
	if !l.Exists() {
		return held, nil
	}
	condition, args := "cluster = ? AND namespace = ? AND name = ?", []any{owner.Cluster, owner.Namespace, owner.Name}
	if l.copy.IsSet() {
		namesake := l.copy.Namesake(owner)
		condition, args = "("+condition+") OR ("+condition+")", append(args, namesake.Cluster, namesake.Namespace, namesake.Name)
	}
	err := l.db.Find(&held.holders, holdersTable, -1, condition, args...)
	if err != nil {
		return nil, l.explain(err)
	}
	if err := l.findTargets(held, t, readOnly); err != nil {
		return nil, err
	}
	if held.claims.all, err = l.claimsOf(held.holders); err != nil {
		return nil, err
	}
	return held, nil
}

// findTargets sets aside the holders whose claims have lapsed.
func (l *Ledger) findTargets(held *OwnerClaims, t *catalog.Table, readOnly bool) error {
	targets, err := l.targetsAround(held.holders, held.trees, t)
	if err != nil {
		return err
	}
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

// refresh reads the claims again only if it must. Under the owner's lock, others can only remove its claims and emptied
// holders, so an equal count means that nothing changed.
func (l *Ledger) refresh(before *OwnerClaims, trees []uint32, t *catalog.Table) (*OwnerClaims, error) {
	held := &OwnerClaims{owner: before.owner, holders: before.holders, lapsed: before.lapsed, claims: before.claims, trees: trees}
	if err := l.findTargets(held, t, false); err != nil || len(before.holders) == 0 {
		return held, err
	}
	var left int
	if err := l.db.Scan(heldBy(held.holders).Within("SELECT count(*) FROM "+claimsTable+" WHERE %s"), &left); err != nil {
		return nil, l.explain(err)
	}
	if left == len(held.claims.all) && len(held.claims.countsByHolder()) == len(held.holders) {
		return held, nil
	}
	return l.ReadClaimsOf(before.owner, t, false)
}

func (held *OwnerClaims) target(target int64) *resolvedTarget {
	return lists.First(held.targets, func(rt *resolvedTarget) bool { return rt.Recorded.ID == target })
}

// own says that the holder is this incarnation of the owner, not a predecessor.
func (held *OwnerClaims) own(h *holder) bool { return held.owner == h.owner() }

// Holding says that the owner itself has claims, not only its predecessors.
func (held *OwnerClaims) Holding() bool { return slices.ContainsFunc(held.holders, held.own) }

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
