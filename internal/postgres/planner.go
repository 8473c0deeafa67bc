package postgres

import (
	"cmp"
	"context"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// rowsByClaim has the declared row that each claim stands for.
type rowsByClaim map[ledger.ClaimID]*declared.Row

// planner makes one plan. It has no way to write, and changes neither the snapshot nor the rows that it is given.
type planner struct {
	*snapshot
	// settled are rows that earlier plans of this transaction have dealt with, and matched those of this one.
	settled, matched rowsByClaim
	// matchable are the claims by which a stored row may turn out to be the owner's.
	matchable *ledger.ClaimSet
	// renamed are renames that lookups take as done, since this plan has them.
	renamed []lookup.Planned
}

// progress is what earlier plans of a transaction have found. The first plan has none.
type progress struct {
	// settled are the rows that need nothing more, and so are left out of further plans.
	settled rowsByClaim
	// resolved are all declared rows, with their lookups as last answered.
	resolved []*declared.Row
	// more says that rows are left for a later plan, so that this one cannot tell what has left the spec.
	more bool
	// doubt is that of an earlier plan.
	doubt *fault.Error
}

// makePlan compares rows with what is stored. Claims that stand neither for one of them nor for a settled row are removed.
func makePlan(ctx context.Context, s *snapshot, unresolved []*declared.Row, earlier *progress) (*Plan, error) {
	earlier = cmp.Or(earlier, &progress{resolved: s.Rows})
	p := planner{snapshot: s, settled: earlier.settled}
	plan, err := p.planRows(ctx, unresolved)
	for err == nil && p.assumeRenames(plan) {
		plan, err = p.planRows(ctx, unresolved)
	}
	if err != nil {
		return nil, err
	}
	plan.doubt = cmp.Or(earlier.doubt, plan.doubt)
	if earlier.more {
		return plan, nil
	}
	return plan, p.planRemovals(plan, earlier.resolved)
}

// planRows gives each of the rows its step.
func (p *planner) planRows(ctx context.Context, unresolved []*declared.Row) (*Plan, error) {
	s := p.snapshot
	resolved, waiting, err := lookup.Resolve(s.db, s.parents, s.asDeclared(unresolved), slices.Concat(s.earlier(), p.renamed)...)
	if err != nil {
		return nil, err
	}
	p.matched = rowsByClaim{}
	if p.matchable, err = s.ledger.Matchable(s.claims, s.index, s.tables); err != nil {
		return nil, err
	}
	plan := &Plan{table: s.Table, key: s.Key, index: s.index, rewrites: Rewrites{}}
	plan.steps = lists.Map(resolved, func(r *declared.Row) *step { return &step{row: r, wait: waiting[r], origin: ledger.Inserted} })
	keyed := lists.Filter(plan.steps, func(st *step) bool { return st.row.Has(s.Key) })
	if err := p.findStored(keyed); err != nil {
		return nil, err
	}
	if len(waiting) > 0 {
		// No stored row has a key whose parent an earlier plan inserts, but one may be renamed to it.
		keyed = lists.Filter(plan.steps, func(st *step) bool { return st.row.Has(s.Key) || !st.wait.Blocked() })
	}
	if plan.doubt, err = p.findRenamed(keyed); err != nil {
		return nil, err
	}
	for _, stage := range []func([]*step) error{p.compareRenamed, p.findByFormerKey, p.checkInserts} {
		if err := stage(keyed); err != nil {
			return nil, err
		}
	}
	if err := p.checkAdoption(ctx, keyed); err != nil {
		return nil, err
	}
	if err := p.chooseValues(plan.steps); err != nil {
		return nil, err
	}
	for _, st := range plan.steps {
		if err := p.chooseAction(st, plan.rewrites); err != nil {
			return nil, err
		}
	}
	stuck := lists.First(plan.steps, func(st *step) bool { return st.wait.Blocked() })
	if stuck != nil && !slices.ContainsFunc(plan.steps, func(st *step) bool { return !st.wait.Blocked() && st.writes() }) {
		return nil, stuck.wait.Unresolvable()
	}
	return plan, nil
}

// planRemovals decides about the rows that are not declared.
func (p *planner) planRemovals(plan *Plan, resolved []*declared.Row) (err error) {
	if plan.removals, err = p.remover().plan(func(id ledger.ClaimID) bool { return p.rowOf(id) != nil }); err != nil {
		return err
	}
	named := plan.pruned()
	if plan.doubt != nil && slices.ContainsFunc(named, func(set *prune.Set) bool { return set.Table.Root == p.Table.Root }) {
		return plan.doubt
	}
	if p.request.Undeclared != IgnoreUndeclared {
		resolved = slices.Clone(resolved)
		for _, st := range plan.steps {
			resolved[st.row.Index()] = st.row
		}
		if plan.undeclared, err = p.findUndeclared(plan, resolved); err != nil {
			return err
		}
		named = append(named, plan.undeclared.rows)
	}
	for _, set := range lists.Filter(named, func(set *prune.Set) bool { return len(set.Records) > 0 }) {
		parents, batches, err := lookup.NaturalKeys(p.db, p.parents, p.earlier())
		if err != nil {
			return err
		}
		set.HidesParents = p.request.ReadRemedy != ""
		if err := set.ReadNaturalKeys(p.db, parents, batches); err != nil {
			return err
		}
	}
	plan.excess, err = p.checkLimit(plan)
	return err
}

func (p *planner) rowOf(id ledger.ClaimID) *declared.Row { return cmp.Or(p.matched[id], p.settled[id]) }

// findStored gives the steps their stored rows and claims, and refuses two declared rows that mean one stored row.
func (p *planner) findStored(steps []*step) error {
	found, err := p.match(steps, true)
	if err != nil {
		return err
	}
	unclaimed := map[string]*declared.Row{}
	for i, st := range steps {
		if found[i] == nil {
			continue
		}
		st.stored, st.claim = found[i], p.index.ClaimOn(found[i], p.matchable)
		var twin *declared.Row
		if st.claim != nil {
			twin = p.rowOf(st.claim.ID())
			p.matched[st.claim.ID()] = st.row
		} else {
			identity := p.index.Address(st.stored).RowKey
			twin, unclaimed[identity] = unclaimed[identity], st.row
		}
		if twin != nil {
			return recordset.RepeatedKey(twin, st.row, p.Key)
		}
	}
	return nil
}

// findByFormerKey keeps the owner's rows across a change of key, when they do not have the new key's values yet.
// If several declared rows have a held row's former key, the first one gets it.
func (p *planner) findByFormerKey(steps []*step) error {
	for _, former := range p.index.FormerKeys(p.claims) {
		unmatched := lists.Filter(steps, func(st *step) bool { return st.stored == nil && st.row.Has(former.Key) })
		// Any number of the application's rows may have those values too, so they are left out in SQL.
		m := p.matcher(former.Key, true)
		m.Among = former.Held
		candidates := make([][]*recordset.Stored, len(unmatched))
		err := m.Each(p.db, rowsOf(unmatched), func(n int, stored *recordset.Stored) error {
			candidates[n] = append(candidates[n], stored)
			return nil
		})
		if err != nil {
			return err
		}
		for n, st := range unmatched {
			for _, stored := range candidates[n] {
				c := p.index.ClaimOn(stored, p.matchable)
				if c != nil && p.rowOf(c.ID()) == nil {
					st.stored, st.claim, p.matched[c.ID()] = stored, c, st.row
					break
				}
			}
		}
	}
	return nil
}

// checkInserts refuses new rows that could only fail, before they cost the table a sequence value on every retry.
func (p *planner) checkInserts(steps []*step) error {
	missing := lists.First(steps, func(st *step) bool { return st.stored == nil })
	if missing != nil && p.request.UpdateOnly {
		return fault.New(v1.ReasonRowMissing, "%s is not in %s, and insertPolicy is Never; correct its key, or have the row created first",
			missing.row.Labelled(p.Key), p.Table)
	}
	inKey := func(d recordset.Difference) bool { return slices.Contains(p.Key, d.Cell.Column) }
	// A row found by its former key does not have its new one yet either.
	newKeys := lists.Filter(steps, func(st *step) bool { return st.stored == nil || slices.ContainsFunc(st.stored.Differs, inKey) })
	if err := p.checkDistinct(newKeys); err != nil {
		return err
	}
	return declared.CheckRequired(p.Table, rowsOf(lists.Filter(newKeys, func(st *step) bool { return st.stored == nil })))
}

// chooseAction passes over the differences that a trigger is known to cause, and adds them to rewrites.
func (p *planner) chooseAction(st *step, rewrites Rewrites) error {
	if st.stored == nil {
		st.action = ActionInsert
		return nil
	}
	for _, d := range st.stored.Differs {
		mark := p.fingerprint(st.stored, d)
		switch {
		case p.request.Rewrites[mark] != "":
			rewrites[mark] = d.Cell.Column.String()
		case d.Cell.Column.AlwaysIdentity:
			return fault.New(v1.ReasonInvalidValue,
				"%s: the stored row has another value, and an identity column that is GENERATED ALWAYS cannot be updated; "+
					"declare the stored value, or list the column in insertOnly", st.row.At(d.Cell.Column))
		default:
			st.changed = append(st.changed, d.Cell.Column)
		}
	}
	st.changed = append(st.changed, st.wait.Changes()...)
	switch {
	case len(st.changed) > 0:
		st.action = ActionUpdate
	case p.index.IsCurrent(st.claim, st.origin):
		st.action = ActionNone
	default:
		st.action = ActionClaim
	}
	return nil
}
