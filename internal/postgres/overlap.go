package postgres

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
)

// As a rule a row has one claim and a claim one row, because making a claim ends all others at its address. A
// migration can break both halves: attaching a partition brings together claims that were made apart, and replacing
// a primary key lets an old address fit several rows. This file keeps either from costing anyone a row.

// overlaps says whether a row may have more than one claim.
func (v *view) overlaps() bool {
	return slices.ContainsFunc(v.ways, func(w way) bool { return w.apart })
}

// voidAmbiguous keeps the owner from matching a row by an old address that fits several.
func (p *pass) voidAmbiguous() error {
	for _, w := range filtered(p.view.ways, func(w way) bool { return w.outgrown }) {
		claims := filtered(p.holdings.claims.all, func(c *claim) bool { return c.TargetID == w.site.Recorded.ID })
		if len(claims) == 0 {
			continue
		}
		found, err := locate(p.session, p.tables, w.site, claims)
		if err != nil {
			return err
		}
		for n, c := range claims {
			c.void = found.keys[n] == ""
		}
	}
	return nil
}

// displaced returns the claims that end when the owner claims the rows at the slots. At an outgrown address, a claim
// with another key may well be on another row.
func (l *ledger) displaced(slots []slot) ([]claimID, error) {
	claims, err := l.claimsAt(slotIDs(filtered(slots, func(s slot) bool { return s.outgrown })))
	return slotIDs(filtered(slots, func(s slot) bool { return !s.outgrown || claims.holding(s) != nil })), err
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
	if v.ways = filtered(v.ways, func(w way) bool { return w.apart }); err != nil || len(v.ways) == 0 {
		return err
	}
	stored := map[int]*storedRow{}
	query := fmt.Sprintf("SELECT d.n, t.tableoid::int8, %s FROM d JOIN %s AS t ON %s",
		commas(v.watch.reads()), doomed.table.only(), doomed.by.join())
	err = l.each(batch(doomed.records).statement(query), func(result *sql.Rows) error {
		n, found := 0, &storedRow{values: make([]sql.NullString, len(v.watch))}
		into := []any{&n, &found.partition}
		for i := range found.values {
			into = append(into, &found.values[i])
		}
		err := result.Scan(into...)
		stored[n] = found
		return err
	})
	if err != nil {
		return err
	}
	claims, err := l.claimsAround(&v, slices.Collect(maps.Values(stored)))
	doomed.records = filtered(doomed.records, func(r record) bool { return stored[r.n] != nil && v.claimOn(stored[r.n], claims) == nil })
	return err
}
