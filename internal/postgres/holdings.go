package postgres

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// holdings is what the ledger has for an owner and its predecessors.
type holdings struct {
	owner   Owner
	holders []*holder
	// lapsed are the holders whose table, or a column of whose keys, has been dropped. They have no claims.
	lapsed []*holder
	// sites are the holders' targets and all in the trees, without lapsed ones.
	sites []*site
	// trees are partition roots: the declared table's and, as a rule, those of which the owner has the turn.
	trees  []uint32
	claims *claimSet
	// diminished are the holders, of any owner, that lost a claim in this pass.
	diminished []int64
}

// holdings reads an owner's claims. Unless readOnly, it asks for the ledger to catch up with the catalog first.
func (l *ledger) holdings(owner Owner, t *table, readOnly bool) (*holdings, error) {
	h := &holdings{owner: owner, claims: &claimSet{}}
	if t != nil {
		h.trees = []uint32{t.Root}
	}
	if !l.exists() {
		return h, nil
	}
	err := l.db.Find(&h.holders, holdersTable, -1, "cluster = ? AND namespace = ? AND name = ?", owner.Cluster, owner.Namespace, owner.Name)
	if err != nil {
		return nil, l.explain(err)
	}
	if err := l.findSites(h, t, readOnly); err != nil {
		return nil, err
	}
	if h.claims.all, err = l.claimsOf(h.holders); err != nil {
		return nil, err
	}
	return h, nil
}

// findSites sets aside the holders whose claims have lapsed.
func (l *ledger) findSites(h *holdings, t *table, readOnly bool) error {
	sites, err := l.sitesAround(h.holders, h.trees, t)
	if err != nil {
		return err
	}
	if !readOnly && slices.ContainsFunc(sites, (*site).outdated) {
		return prerequisite(followCatalog)
	}
	h.sites = lists.Filter(sites, func(s *site) bool { return s.current != nil })
	h.lapsed = append(h.lapsed, lists.Filter(h.holders, func(o *holder) bool { return h.site(o.TargetID) == nil })...)
	h.holders = lists.Filter(h.holders, func(o *holder) bool { return h.site(o.TargetID) != nil })
	return nil
}

// refresh reads the claims again only if it must. Under the owner's lock, others can only remove its claims and emptied
// holders, so an equal count means that nothing changed.
func (l *ledger) refresh(before *holdings, trees []uint32, t *table) (*holdings, error) {
	h := &holdings{owner: before.owner, holders: before.holders, lapsed: before.lapsed, claims: before.claims, trees: trees}
	if err := l.findSites(h, t, false); err != nil || len(before.holders) == 0 {
		return h, err
	}
	var left int
	if err := l.db.Scan(heldBy(h.holders).within("SELECT count(*) FROM "+claimsTable+" WHERE %s"), &left); err != nil {
		return nil, l.explain(err)
	}
	if left == len(h.claims.all) && len(h.claims.countsByHolder()) == len(h.holders) {
		return h, nil
	}
	return l.holdings(before.owner, t, false)
}

func (h *holdings) site(target int64) *site {
	return lists.First(h.sites, func(s *site) bool { return s.Recorded.ID == target })
}

// own says that the holder is this incarnation of the owner, not a predecessor.
func (h *holdings) own(o *holder) bool { return h.owner == o.owner() }

func (h *holdings) holding() bool { return slices.ContainsFunc(h.holders, h.own) }

// abandoned counts the claims that are not the owner's own.
func (h *holdings) abandoned() []Abandoned {
	counts := h.claims.countsByHolder()
	var left []Abandoned
	for _, o := range h.holders {
		if !h.own(o) && counts[o.ID] > 0 {
			left = append(left, Abandoned{Owner: o.owner(), Table: h.site(o.TargetID).Table.String(), Rows: counts[o.ID]})
		}
	}
	return left
}

func (h *holdings) roots() []uint32 {
	return lists.Map(h.sites, func(s *site) uint32 { return s.Table.Root })
}

// Abandoned counts rows that are in the ledger but have no writer to look after them.
type Abandoned struct {
	Owner Owner
	Table string
	Rows  int
}
