package postgres

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// heldGroup is claims of the owner's on one table, by one key.
type heldGroup struct {
	holder *holder
	site   *site
	claims []*claim
}

// leftovers groups the owner's claims that are not to be kept. It needs only the ledger, so that a cleanup works
// whatever became of the writer's spec and sources.
func (h *holdings) leftovers(keep func(claimID) bool) (groups []heldGroup) {
	byHolder := map[int64][]*claim{}
	for _, c := range h.claims.all {
		if !keep(c.id()) {
			byHolder[c.HolderID] = append(byHolder[c.HolderID], c)
		}
	}
	for _, o := range lists.Filter(h.holders, func(o *holder) bool { return h.own(o) && len(byHolder[o.ID]) > 0 }) {
		slices.SortFunc(byHolder[o.ID], byRowKey)
		groups = append(groups, heldGroup{o, h.site(o.TargetID), byHolder[o.ID]})
	}
	return groups
}

// table is where the group's rows are.
func (g heldGroup) table() relation { return *g.site.Table }

// key spells the key at an address of the group's for a message.
func (g heldGroup) key(at address) string {
	if g.holder.SecretKey {
		return "(from a Secret)"
	}
	return showKey(lists.Map(g.site.current.KeyColumns, func(c targetColumn) string { return c.Name }), splitArray(at.matchKey))
}

// findDeletable finds the rows of the group's wanted claims, but for those that have a second claim.
// A record's number is its claim's place in the group. missing counts the wanted claims that have no row.
func (l *ledger) findDeletable(h *holdings, tables catalog, g heldGroup, wanted func(*claim) bool) (_ *locatedRows, missing int, err error) {
	all := addressRecords(g.claims, wanted)
	if len(all) == 0 {
		return &locatedRows{}, 0, nil
	}
	found, err := l.locateAt(tables, g.site, all)
	if err != nil {
		return nil, 0, err
	}
	missing = len(all) - len(found.records)
	return found, missing, l.spareShared(h, found)
}

func addressRecords(claims []*claim, wanted func(*claim) bool) (all batch) {
	for n, c := range claims {
		if wanted(c) {
			all = append(all, record{n: n, address: c.address()})
		}
	}
	return all
}

func (l *ledger) locateAt(tables catalog, where *site, all batch) (*locatedRows, error) {
	t, by, err := addressedTable(l.db, tables, where)
	if err != nil {
		return nil, err
	}
	return locate(l.db, t, by, all)
}
