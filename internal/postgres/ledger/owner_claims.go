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
	h := &OwnerClaims{owner: owner, claims: &ClaimSet{}}
	if t != nil {
		h.trees = []uint32{t.Root}
	}
	if !l.Exists() {
		return h, nil
	}
	err := l.db.Find(&h.holders, holdersTable, -1, "cluster = ? AND namespace = ? AND name = ?", owner.Cluster, owner.Namespace, owner.Name)
	if err != nil {
		return nil, l.explain(err)
	}
	if err := l.findTargets(h, t, readOnly); err != nil {
		return nil, err
	}
	if h.claims.all, err = l.claimsOf(h.holders); err != nil {
		return nil, err
	}
	return h, nil
}

// findTargets sets aside the holders whose claims have lapsed.
func (l *Ledger) findTargets(h *OwnerClaims, t *catalog.Table, readOnly bool) error {
	targets, err := l.targetsAround(h.holders, h.trees, t)
	if err != nil {
		return err
	}
	if !readOnly && slices.ContainsFunc(targets, (*resolvedTarget).outdated) {
		return session.PrerequisiteError(followCatalog)
	}
	h.targets = lists.Filter(targets, func(s *resolvedTarget) bool { return s.current != nil })
	h.lapsed = append(h.lapsed, lists.Filter(h.holders, func(o *holder) bool { return h.target(o.TargetID) == nil })...)
	h.holders = lists.Filter(h.holders, func(o *holder) bool { return h.target(o.TargetID) != nil })
	return nil
}

// refresh reads the claims again only if it must. Under the owner's lock, others can only remove its claims and emptied
// holders, so an equal count means that nothing changed.
func (l *Ledger) refresh(before *OwnerClaims, trees []uint32, t *catalog.Table) (*OwnerClaims, error) {
	h := &OwnerClaims{owner: before.owner, holders: before.holders, lapsed: before.lapsed, claims: before.claims, trees: trees}
	if err := l.findTargets(h, t, false); err != nil || len(before.holders) == 0 {
		return h, err
	}
	var left int
	if err := l.db.Scan(heldBy(h.holders).Within("SELECT count(*) FROM "+claimsTable+" WHERE %s"), &left); err != nil {
		return nil, l.explain(err)
	}
	if left == len(h.claims.all) && len(h.claims.countsByHolder()) == len(h.holders) {
		return h, nil
	}
	return l.ReadClaimsOf(before.owner, t, false)
}

func (h *OwnerClaims) target(target int64) *resolvedTarget {
	return lists.First(h.targets, func(s *resolvedTarget) bool { return s.Recorded.ID == target })
}

// own says that the holder is this incarnation of the owner, not a predecessor.
func (h *OwnerClaims) own(o *holder) bool { return h.owner == o.owner() }

// Holding says that the owner itself has claims, not only its predecessors.
func (h *OwnerClaims) Holding() bool { return slices.ContainsFunc(h.holders, h.own) }

// Abandoned counts the claims that are not the owner's own.
func (h *OwnerClaims) Abandoned() []Abandoned {
	counts := h.claims.countsByHolder()
	var left []Abandoned
	for _, o := range h.holders {
		if !h.own(o) && counts[o.ID] > 0 {
			left = append(left, Abandoned{Owner: o.owner(), Table: h.target(o.TargetID).Table.String(), Rows: counts[o.ID]})
		}
	}
	return left
}

func (h *OwnerClaims) roots() []uint32 {
	return lists.Map(h.targets, func(s *resolvedTarget) uint32 { return s.Table.Root })
}

// Abandoned counts rows that are in the ledger but have no writer to look after them.
type Abandoned struct {
	Owner Owner
	Table string
	Rows  int
}
