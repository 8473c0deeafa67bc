package postgres

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// endedEarlier has the claims on the declared table that earlier plans end, each with whether its row is deleted.
func (p *planner) endedEarlier() map[ledger.ClaimID]bool {
	ended := map[ledger.ClaimID]bool{}
	for _, plan := range p.request.Earlier {
		for _, r := range lists.Filter(plan.removals, func(r *removal) bool { return !r.forbidden && r.group.Table().Root == p.Table.Root }) {
			for n, c := range r.group.Claims {
				if !r.kept[n] {
					ended[c.ID()] = false
				}
			}
			for _, record := range r.pruned.Records {
				if !r.pruned.Retiring() {
					ended[r.group.Claims[record.N].ID()] = true
				}
			}
		}
	}
	return ended
}

// followHandovers plans the rows that move here from the writer of an earlier plan, as they will be once that is carried out:
// gone, or held by nobody. It returns the other steps.
func (p *planner) followHandovers(steps []*step, others *ledger.ClaimSet) (rest []*step, err error) {
	if len(steps) == 0 || !p.request.Observe || len(p.request.Earlier) == 0 {
		return steps, nil
	}
	ended := p.endedEarlier()
	var gone []*step
	for _, st := range steps {
		var deleted, moves bool
		if rival := p.index.ClaimOn(st.stored, others); rival != nil && st.claim == nil {
			deleted, moves = ended[rival.ID()]
		}
		switch {
		case !moves:
			rest = append(rest, st)
		case deleted:
			st.stored, st.origin, gone = nil, ledger.Inserted, append(gone, st)
		case p.request.Adoption == AdoptNever:
			return nil, fault.New(v1.ReasonRowExists, "%s stays in %s when its present writer lets go of it; "+
				"set adoptionPolicy to Manage or TakeOver to adopt it", st.row.Labelled(p.Key), p.Table)
		}
	}
	return rest, p.checkInserts(gone)
}

// addEarlierClaims has a search for undeclared rows see the claims as earlier plans leave them.
func (p *planner) addEarlierClaims(search *ledger.UnclaimedSearch) {
	if !p.request.Observe {
		return
	}
	for _, plan := range p.request.Earlier {
		for _, r := range lists.Filter(plan.removals, func(r *removal) bool { return !r.forbidden && r.group.Table().Root == p.Table.Root }) {
			search.Ending = slices.AppendSeq(search.Ending, r.unpruned())
		}
		for _, st := range plan.steps {
			if plan.table.Root == p.Table.Root && st.stored != nil && st.claim == nil {
				search.AdoptedElsewhere = append(search.AdoptedElsewhere, plan.index.Address(st.stored).RowKey)
			}
		}
	}
}
