package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// plan is what separates the table and the ledger from the declaration. Making one changes nothing.
type plan struct {
	steps []*step
	// waiting are rows whose parent, another declared row, has to be written first.
	waiting []*step
	pruning *pruning
}

// step is what one declared row needs: an insert, an update, or only a new claim.
type step struct {
	row *row
	// stored is nil for an insert.
	stored *storedRow
	// after is the row once the step has been applied.
	after *storedRow
	// claim is the owner's or a predecessor's on the stored row, if there is one.
	claim   *claim
	origin  origin
	changed []*column
}

func (st *step) inserts() bool { return st.stored == nil }
func (st *step) updates() bool { return len(st.changed) > 0 }

func (p *plan) empty() bool { return len(p.steps) == 0 && len(p.waiting) == 0 && p.pruning.empty() }

func (p *plan) rows() []*row {
	rows := mapped(slices.Concat(p.steps, p.waiting), func(st *step) *row { return st.row })
	slices.SortFunc(rows, func(a, b *row) int { return a.number - b.number })
	return rows
}

// plan compares rows with what is stored. Rows that need nothing become settled and appear in no step.
func (p *pass) plan(ctx context.Context, rows []*row) (*plan, error) {
	if err := resolveLookups(p.session, p.lookups, rows); err != nil {
		return nil, err
	}
	if err := p.voidAmbiguous(); err != nil {
		return nil, err
	}
	var room slab[step]
	steps := mapped(rows, func(r *row) *step { return room.one(step{row: r, origin: inserted}) })
	keyed := filtered(steps, func(st *step) bool { return st.row.has(p.key) })
	for _, stage := range []func([]*step) error{p.findStored, p.findByFormerKey, p.checkInserts} {
		if err := stage(keyed); err != nil {
			return nil, err
		}
	}
	if err := p.checkRights(ctx, keyed); err != nil {
		return nil, err
	}

	result, spokenFor := &plan{}, map[*claim]bool{}
	for _, st := range steps {
		if err := p.findChanges(st); err != nil {
			return nil, err
		}
		switch {
		case st.row.awaits != nil:
			result.waiting = append(result.waiting, st)
		case st.updates() || !p.claimIsCurrent(st):
			result.steps = append(result.steps, st)
		default:
			st.claim.settled = st.row
			continue
		}
		if st.claim != nil {
			spokenFor[st.claim] = true
		}
	}
	if len(result.waiting) > 0 && !slices.ContainsFunc(result.steps, func(st *step) bool { return st.inserts() || st.updates() }) {
		return nil, unresolvable(result.waiting[0].row)
	}
	var err error
	result.pruning, err = planPruning(p.ledger, p.tables, p.holdings, p.request.Terms, func(c *claim) bool {
		return c.settled != nil || spokenFor[c]
	})
	return result, err
}

func (p *pass) matcher(key []*column, compare bool) matcher {
	return matcher{table: p.table, key: key, reads: p.view.watch.reads(), compare: compare}
}

// matchRows reads the stored rows that have the steps' keys.
func (p *pass) matchRows(steps []*step, compare bool) ([]*storedRow, error) {
	found, err := p.matcher(p.key, compare).match(p.session, mapped(steps, func(st *step) *row { return st.row }))
	if several, ok := errors.AsType[ambiguousMatchError](err); ok {
		return nil, failure(ReasonInvalidKey, "%s matches several rows of %s; add a column to spec.key, or remove the duplicates from the table",
			several.row.labelled(p.key), p.table)
	}
	return found, err
}

func (p *pass) findStored(steps []*step) error {
	if p.allNew {
		return nil
	}
	found, err := p.matchRows(steps, true)
	if err != nil {
		return err
	}
	for _, c := range p.holdings.claims.all {
		c.matched = nil
	}
	unclaimed := map[string]*row{}
	for i, st := range steps {
		if st.stored = found[i]; st.stored == nil {
			continue
		}
		var twin *row
		if st.claim = p.view.claimOn(st.stored, p.holdings.claims); st.claim != nil {
			twin, st.claim.matched = cmp.Or(st.claim.matched, st.claim.settled), st.row
		} else {
			identity := p.view.address(st.stored).rowKey
			twin, unclaimed[identity] = unclaimed[identity], st.row
		}
		if twin != nil {
			return repeatedKey(twin, st.row, p.key)
		}
	}
	return nil
}

// findChanges leaves out the differences that a trigger is known to cause.
func (p *pass) findChanges(st *step) error {
	if st.inserts() {
		return nil
	}
	for _, d := range st.stored.differs {
		mark := p.fingerprint(st.stored, d)
		if _, known := p.request.Rewrites[mark]; known {
			p.rewrites[mark] = d.cell.column.String()
			continue
		}
		if d.cell.column.AlwaysIdentity {
			return failure(ReasonInvalidValue,
				"%s: the stored row has another value, and an identity column that is GENERATED ALWAYS cannot be updated; "+
					"declare the stored value, or list the column in insertOnly", st.row.at(d.cell.column))
		}
		st.changed = append(st.changed, d.cell.column)
	}
	return nil
}

func (p *pass) claimIsCurrent(st *step) bool {
	return st.claim != nil && p.view.holder != nil && st.claim.HolderID == p.view.holder.ID && st.claim.Origin == st.origin
}
