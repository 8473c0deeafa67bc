package postgres

import (
	"cmp"
	"database/sql"
	"slices"
)

// apply carries out a plan: the rows first, then the claims on them as they turned out.
func (p *pass) apply(plan *plan) error {
	writes, err := p.writes(plan)
	if err != nil {
		return err
	}
	if err := p.tables.write(p.session, writes); err != nil {
		return err
	}
	if err := p.checkSurvivors(plan); err != nil {
		return err
	}
	if !slices.ContainsFunc(writes, func(w *write) bool { return w.action != ActionInsert }) {
		// Any other write may have changed the new rows through a foreign key.
		p.foresee(filtered(plan.steps, (*step).inserts))
	}
	if err := p.readBack(plan.steps); err != nil {
		return err
	}
	if err := plan.pruning.record(p.ledger, p.holdings); err != nil {
		return err
	}
	return p.claim(plan.steps)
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

// readBack finds each step's row as it is stored now. RETURNING would miss what AFTER triggers do.
func (p *pass) readBack(steps []*step) error {
	for _, st := range steps {
		st.after = cmp.Or(st.after, st.stored)
	}
	written := filtered(steps, func(st *step) bool { return st.after == nil || st.updates() })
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

// foresee fills in the inserted rows that need no reading: their key is the primary key, is all that claims are made of,
// and is stored as it is spelled.
func (p *pass) foresee(inserts []*step) {
	if p.table.HasTriggers || !slices.Equal(p.view.watch, p.key) || !slices.Equal(p.view.by.identity, p.key) {
		return
	}
	var rows slab[storedRow]
	var texts slab[sql.NullString]
	for _, st := range inserts {
		values := texts.take(len(p.key))[:0]
		for _, k := range p.key {
			if c := find(st.row.cells, k); c.onlySpelling() {
				values = append(values, sql.NullString{String: c.text, Valid: true})
			}
		}
		if len(values) == len(p.key) {
			st.after = rows.one(storedRow{partition: int64(p.table.OID), values: values})
		}
	}
}
