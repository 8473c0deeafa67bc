package postgres

import (
	"cmp"
	"context"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// rowsByClaim has the declared row that each claim stands for.
type rowsByClaim map[claimID]*row

// planner makes one plan. It has no way to write, and changes neither the snapshot nor the rows that it is given.
type planner struct {
	*snapshot
	// settled are rows that earlier plans of this transaction have dealt with, and matched those of this one.
	settled, matched rowsByClaim
	// matchable are the claims by which a stored row may turn out to be the owner's.
	matchable *claimSet
}

// makePlan compares rows with what is stored. Claims that stand neither for one of them nor for a settled row are removed.
func makePlan(ctx context.Context, s *snapshot, unresolved []*row, settled rowsByClaim) (*Plan, error) {
	resolved, waiting, err := resolveLookups(s.db, s.parents, unresolved)
	if err != nil {
		return nil, err
	}
	p := planner{snapshot: s, settled: settled, matched: rowsByClaim{}}
	if p.matchable, err = s.ledger.matchable(s.claims, s.index, s.tables); err != nil {
		return nil, err
	}
	plan := &Plan{table: s.table, key: s.key, rewrites: Rewrites{}}
	plan.steps = lists.Map(resolved, func(r *row) *step { return &step{row: r, wait: waiting[r], origin: inserted} })
	keyed := lists.Filter(plan.steps, func(st *step) bool { return st.row.has(s.key) })
	for _, stage := range []func([]*step) error{p.findStored, p.findByFormerKey, p.checkInserts} {
		if err := stage(keyed); err != nil {
			return nil, err
		}
	}
	if err := p.checkAdoption(ctx, keyed); err != nil {
		return nil, err
	}
	for _, st := range plan.steps {
		if err := p.chooseAction(st, plan.rewrites); err != nil {
			return nil, err
		}
	}
	stuck := lists.First(plan.steps, func(st *step) bool { return st.wait != nil })
	if stuck != nil && !slices.ContainsFunc(plan.steps, func(st *step) bool { return st.wait == nil && st.writes() }) {
		return nil, stuck.wait.unresolvable()
	}
	leftovers := s.claims.leftovers(func(id claimID) bool { return p.rowOf(id) != nil })
	plan.removals, err = planRemovals(s.ledger, s.claims, s.tables, &s.request.Terms, leftovers)
	return plan, err
}

func (p *planner) rowOf(id claimID) *row { return cmp.Or(p.matched[id], p.settled[id]) }

// findStored gives the steps their stored rows and claims, and refuses two declared rows that mean one stored row.
func (p *planner) findStored(steps []*step) error {
	found, err := p.match(steps, true)
	if err != nil {
		return err
	}
	unclaimed := map[string]*row{}
	for i, st := range steps {
		if found[i] == nil {
			continue
		}
		st.stored, st.claim = found[i], p.index.claimOn(found[i], p.matchable)
		var twin *row
		if st.claim != nil {
			twin = p.rowOf(st.claim.id())
			p.matched[st.claim.id()] = st.row
		} else {
			identity := p.index.address(st.stored).rowKey
			twin, unclaimed[identity] = unclaimed[identity], st.row
		}
		if twin != nil {
			return repeatedKey(twin, st.row, p.key)
		}
	}
	return nil
}

// findByFormerKey keeps the owner's rows across a change of key, when they do not have the new key's values yet.
// If several declared rows have a held row's former key, the first one gets it.
func (p *planner) findByFormerKey(steps []*step) error {
	for _, former := range p.index.formerKeys(p.claims) {
		unmatched := lists.Filter(steps, func(st *step) bool { return st.stored == nil && st.row.has(former.key) })
		// Any number of the application's rows may have those values too, so they are left out in SQL.
		m := p.matcher(former.key, true)
		m.among = former.held
		candidates := make([][]*storedRow, len(unmatched))
		err := m.each(p.db, rowsOf(unmatched), func(n int, stored *storedRow) error {
			candidates[n] = append(candidates[n], stored)
			return nil
		})
		if err != nil {
			return err
		}
		for n, st := range unmatched {
			for _, stored := range candidates[n] {
				c := p.index.claimOn(stored, p.matchable)
				if c != nil && p.rowOf(c.id()) == nil {
					st.stored, st.claim, p.matched[c.id()] = stored, c, st.row
					break
				}
			}
		}
	}
	return nil
}

// checkInserts refuses new rows that could only fail, before they cost the table a sequence value on every retry.
func (p *planner) checkInserts(steps []*step) error {
	inKey := func(d difference) bool { return slices.Contains(p.key, d.cell.column) }
	// A row found by its former key does not have its new one yet either.
	newKeys := lists.Filter(steps, func(st *step) bool { return st.stored == nil || slices.ContainsFunc(st.stored.differs, inKey) })
	if err := checkDistinct(p.db, rowsOf(newKeys), p.key); err != nil {
		return err
	}
	return checkRequired(p.table, rowsOf(lists.Filter(newKeys, func(st *step) bool { return st.stored == nil })))
}

// chooseAction passes over the differences that a trigger is known to cause, and adds them to rewrites.
func (p *planner) chooseAction(st *step, rewrites Rewrites) error {
	if st.stored == nil {
		st.action = ActionInsert
		return nil
	}
	for _, d := range st.stored.differs {
		mark := p.fingerprint(st.stored, d)
		switch {
		case p.request.Rewrites[mark] != "":
			rewrites[mark] = d.cell.column.String()
		case d.cell.column.AlwaysIdentity:
			return fault.New(v1.ReasonInvalidValue,
				"%s: the stored row has another value, and an identity column that is GENERATED ALWAYS cannot be updated; "+
					"declare the stored value, or list the column in insertOnly", st.row.at(d.cell.column))
		default:
			st.changed = append(st.changed, d.cell.column)
		}
	}
	if st.wait != nil {
		st.changed = append(st.changed, st.wait.cell.column)
	}
	switch {
	case len(st.changed) > 0:
		st.action = ActionUpdate
	case p.index.isCurrent(st.claim, st.origin):
		st.action = ActionNone
	default:
		st.action = ActionClaim
	}
	return nil
}
