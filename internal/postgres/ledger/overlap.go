package ledger

import (
	"maps"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// As a rule a row has one claim and a claim one row, because making a claim ends all others at its address. A
// migration can break both halves: attaching a partition brings together claims that were made apart, and replacing
// a primary key lets an old address fit several rows. This file keeps either from costing anyone a row.

// Overlaps says whether a row may have more than one claim.
func (index *Index) Overlaps() bool {
	return slices.ContainsFunc(index.schemes, func(scheme keyScheme) bool { return scheme.apart })
}

// Matchable returns the owner's and its predecessors' claims, without those whose old address does not fit exactly one row.
func (l *Ledger) Matchable(held *OwnerClaims, index *Index, tables catalog.Cache) (*ClaimSet, error) {
	ambiguous := map[*Claim]bool{}
	for _, scheme := range lists.Filter(index.schemes, func(scheme keyScheme) bool { return scheme.outgrown }) {
		all := addressRecords(held.claims.all, func(c *Claim) bool { return c.TargetID == scheme.target.Recorded.ID })
		if len(all) == 0 {
			continue
		}
		found, err := l.locateAt(tables, scheme.target, all)
		if err != nil {
			return nil, err
		}
		for _, r := range all {
			ambiguous[held.claims.all[r.N]] = true
		}
		for _, r := range found.Records {
			delete(ambiguous, held.claims.all[r.N])
		}
	}
	if len(ambiguous) == 0 {
		return held.claims, nil
	}
	return &ClaimSet{all: lists.Filter(held.claims.all, func(c *Claim) bool { return !ambiguous[c] })}, nil
}

// displaced returns the claims that end when the owner claims the rows at the slots. At an outgrown address, a claim
// with another key may well be on another row.
func (l *Ledger) displaced(slots []slot) ([]ClaimID, error) {
	claims, err := l.claimsAt(slotIDs(lists.Filter(slots, func(s slot) bool { return s.outgrown })))
	return slotIDs(lists.Filter(slots, func(s slot) bool { return !s.outgrown || claims.holding(s) != nil })), err
}

// spareShared takes out of the doomed rows those that have a second claim.
func (l *Ledger) spareShared(held *OwnerClaims, doomed *recordset.Located) (err error) {
	if len(doomed.Records) == 0 {
		return nil
	}
	targets := held.targets
	// Attaching ignores our lock, so a partition in which rows were found may be newer than the targets that were read.
	if doomed.Table.Partitioned() || !slices.Contains(held.trees, doomed.Table.Root) {
		if targets, err = l.targetsAround(nil, []uint32{doomed.Table.Root}, nil); err != nil {
			return err
		}
	}
	index, err := indexOf(doomed.Table, doomed.By, targets)
	index.schemes = lists.Filter(index.schemes, func(scheme keyScheme) bool { return scheme.apart })
	if err != nil || len(index.schemes) == 0 {
		return err
	}
	stored := map[int]*recordset.Stored{}
	if err := doomed.Read(l.db, index.Reads(), func(n int, found *recordset.Stored) { stored[n] = found }); err != nil {
		return err
	}
	claims, err := l.claimsAround(index, slices.Collect(maps.Values(stored)))
	doomed.Records = lists.Filter(doomed.Records, func(r recordset.Record) bool {
		return stored[r.N] != nil && index.ClaimOn(stored[r.N], claims) == nil
	})
	return err
}
