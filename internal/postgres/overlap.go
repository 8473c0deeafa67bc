package postgres

import (
	"maps"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// As a rule a row has one claim and a claim one row, because making a claim ends all others at its address. A
// migration can break both halves: attaching a partition brings together claims that were made apart, and replacing
// a primary key lets an old address fit several rows. This file keeps either from costing anyone a row.

// overlaps says whether a row may have more than one claim.
func (v *view) overlaps() bool {
	return slices.ContainsFunc(v.ways, func(w way) bool { return w.apart })
}

// matchable returns the owner's and its predecessors' claims, without those whose old address does not fit exactly one row.
func (l *ledger) matchable(h *holdings, v *view, tables catalog) (*claimSet, error) {
	ambiguous := map[*claim]bool{}
	for _, w := range lists.Filter(v.ways, func(w way) bool { return w.outgrown }) {
		all := addressRecords(h.claims.all, func(c *claim) bool { return c.TargetID == w.site.Recorded.ID })
		if len(all) == 0 {
			continue
		}
		found, err := l.locateAt(tables, w.site, all)
		if err != nil {
			return nil, err
		}
		for _, r := range all {
			ambiguous[h.claims.all[r.n]] = true
		}
		for _, r := range found.records {
			delete(ambiguous, h.claims.all[r.n])
		}
	}
	if len(ambiguous) == 0 {
		return h.claims, nil
	}
	return &claimSet{all: lists.Filter(h.claims.all, func(c *claim) bool { return !ambiguous[c] })}, nil
}

// displaced returns the claims that end when the owner claims the rows at the slots. At an outgrown address, a claim
// with another key may well be on another row.
func (l *ledger) displaced(slots []slot) ([]claimID, error) {
	claims, err := l.claimsAt(slotIDs(lists.Filter(slots, func(s slot) bool { return s.outgrown })))
	return slotIDs(lists.Filter(slots, func(s slot) bool { return !s.outgrown || claims.holding(s) != nil })), err
}

// spareShared takes out of the doomed rows those that have a second claim.
func (l *ledger) spareShared(h *holdings, doomed *locatedRows) (err error) {
	if len(doomed.records) == 0 {
		return nil
	}
	sites := h.sites
	// Attaching takes no turn, so a partition in which rows were found may be newer than the holdings.
	if doomed.table.partitioned() || !slices.Contains(h.trees, doomed.table.Root) {
		if sites, err = l.sitesAround(nil, []uint32{doomed.table.Root}, nil); err != nil {
			return err
		}
	}
	v, err := viewOf(doomed.table, doomed.by, sites)
	v.ways = lists.Filter(v.ways, func(w way) bool { return w.apart })
	if err != nil || len(v.ways) == 0 {
		return err
	}
	stored := map[int]*storedRow{}
	if err := doomed.read(l.db, v.reads(), func(n int, found *storedRow) { stored[n] = found }); err != nil {
		return err
	}
	claims, err := l.claimsAround(v, slices.Collect(maps.Values(stored)))
	doomed.records = lists.Filter(doomed.records, func(r record) bool { return stored[r.n] != nil && v.claimOn(stored[r.n], claims) == nil })
	return err
}
