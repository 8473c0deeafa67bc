package postgres

import (
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
)

// excess is a prune that is larger than the limit.
type excess struct {
	token    string
	approved bool
	// of is the number of rows that the limit is about.
	of int
}

// Approval is the token that lets the plan's prune exceed the limit. It is empty if the prune needs none.
func (p *Plan) Approval() string { return p.excess.token }

// Held says that a sync would write nothing, for lack of that approval.
func (p *Plan) Held() bool { return p.excess.token != "" && !p.excess.approved }

// checkLimit measures a share against the rows that are not retired yet, undeclared ones among them if those are pruned.
func (p *planner) checkLimit(plan *Plan) (over excess, err error) {
	sets, limit := plan.pruned(), p.request.MaxPrune
	if limit == nil || len(sets) == 0 {
		return over, nil
	}
	over.of = p.claims.Count() + len(lists.Filter(plan.steps, func(st *step) bool { return st.stored != nil && !p.claims.Owns(st.claim) }))
	for _, r := range plan.removals {
		over.of -= r.missing + max(len(r.kept)-len(r.pruned.Records), 0)
	}
	if plan.undeclared != nil && plan.undeclared.prune {
		over.of += len(plan.undeclared.rows.Records)
	}
	if prune.Count(sets) <= limit.Of(over.of) {
		return over, nil
	}
	over.token, err = prune.Token(p.db, sets, prune.Environment{ID: fmt.Sprint(p.ledger.ID(), p.request.Owner), Implied: p.implied})
	over.approved = slices.Contains(p.request.Approvals, over.token)
	return over, err
}

// implied says that the spec gives all rows this value: in spec.columns, or by a lookup of a table's only row.
func (s *snapshot) implied(c *catalog.Column, value string) bool {
	return slices.ContainsFunc(s.request.Columns, func(shared declared.Column) bool {
		return shared.Value.Text == value && s.Table.Column(shared.Name) == c
	}) || slices.ContainsFunc(s.Lookups, func(l declared.LookupColumn) bool { return l.Column == c && l.By == "" && len(l.ByColumns) == 0 })
}

func (p *Plan) heldError(r *Request) error {
	verb, count := "delete", prune.Count(p.pruned())
	if r.Deletion == Retire {
		verb = "retire"
	}
	return fault.Permanent(v1.ReasonPruneHeld,
		"this would %s %d of %s in %s (%s), and maxPrune is %s, so nothing is written. If that is a mistake, restore the rows. "+
			"To let exactly these go, run: kubectl annotate --overwrite postgreswriters.v1.%s %s -n %s %s=%s",
		verb, count, fault.Plural(p.excess.of, "row"), p.table, ListChanges(p.firstChanges(Action.Prunes), count), r.MaxPrune,
		v1.GroupVersion.Group, r.Owner.Name, r.Owner.Namespace, v1.ApprovePruneAnnotation, p.excess.token)
}
