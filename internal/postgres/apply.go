package postgres

import "slices"

// apply carries out a plan: the rows first, then the claims on them as they turned out.
func (p *pass) apply(plan *plan) error {
	// Should the ledger refuse this, no row has drawn an id yet.
	if len(plan.steps) > 0 {
		if err := p.ensureHolder(); err != nil {
			return err
		}
	}
	draft, err := p.writeRows(plan)
	if err != nil {
		return err
	}
	if err := plan.pruning.record(p.ledger, p.holdings); err != nil {
		return err
	}
	return p.claim(draft)
}

func (p *pass) writeRows(plan *plan) (*claimDraft, error) {
	writes, err := p.writes(plan)
	if err != nil {
		return nil, err
	}
	foreseen := meanwhile(len(plan.steps), func() (*claimDraft, bool) {
		if !p.foresee(plan.steps, writes) {
			return nil, false
		}
		return p.draftClaims(plan.steps), true
	})
	if err := p.executor.write(p.session, p.tables, writes, len(plan.waiting) > 0); err != nil {
		return nil, err
	}
	if err := p.checkSurvivors(plan); err != nil {
		return nil, err
	}
	if draft, complete := foreseen(); complete {
		return draft, nil
	}
	if err := p.readBack(plan.steps); err != nil {
		return nil, err
	}
	return p.draftClaims(plan.steps), nil
}

// writes orders the plan so that unique values are freed before they are taken; in a table that refers to itself,
// so that parents exist before they are needed, and go after their children have moved.
func (p *pass) writes(plan *plan) ([]*write, error) {
	writes, err := plan.pruning.writes(p.session, p.request.Deletion)
	inserts, updates := filtered(plan.steps, (*step).inserts), filtered(plan.steps, (*step).updates)
	if err != nil || len(inserts)+len(updates) == 0 {
		return writes, err
	}
	keys, err := p.table.lockForWriting(p.session)
	if err != nil {
		return nil, err
	}
	if len(updates) > 0 {
		writes = append(writes, p.updates(updates, keys))
	}
	if len(inserts) > 0 {
		writes = append(writes, p.inserts(inserts))
	}
	if keys.selfReferring() {
		slices.Reverse(writes)
	}
	return writes, nil
}

func (p *pass) nameRecord(r record) string { return r.row.labelled(p.key) }

// checkSurvivors refuses a cascade that has taken declared rows with it.
func (p *pass) checkSurvivors(plan *plan) error {
	if p.request.Deletion != Cascade || len(plan.pruning.doomed) == 0 {
		return nil
	}
	found, err := matcher{table: p.table, key: p.key}.match(p.session, p.rows)
	if is[ambiguousMatchError](err) {
		return errRaced
	}
	if i := slices.Index(found, nil); err == nil && i >= 0 {
		return failure(ReasonRowReferenced,
			"%s refers to a row that is to be deleted, and would go with it; remove it too, or give it another parent",
			p.rows[i].labelled(p.key))
	}
	return err
}

// readBack finds the rows that could not be foreseen as they are stored now. RETURNING would miss what AFTER triggers do.
func (p *pass) readBack(steps []*step) error {
	written := filtered(steps, func(st *step) bool { return st.after == nil })
	// Only a trigger can make an insert store something else.
	found, err := p.matchRows(written, p.table.HasTriggers || slices.ContainsFunc(written, (*step).updates))
	if err != nil {
		return err
	}
	for i, st := range written {
		stored := found[i]
		if stored == nil {
			return failure(ReasonInvalidKey,
				"%s is not found by its key once written, so a trigger changes column %s; declare the key as it is stored, or choose another",
				st.row.labelled(p.key), columnListing(p.key))
		}
		for _, d := range stored.differs {
			p.rewrites[p.fingerprint(stored, d)] = d.cell.column.String()
		}
		st.after = stored
	}
	return nil
}
