package postgres

import (
	"database/sql"
	"slices"
)

// foresee fills in what the steps' rows will be once written, where that is certain, and says whether it is for all.
func (p *pass) foresee(steps []*step, writes []*write) (all bool) {
	// Any other write may change new rows through a foreign key.
	onlyInserts := !slices.ContainsFunc(writes, func(w *write) bool { return w.action != ActionInsert })
	undisturbed := p.table.Inert || !p.table.HasTriggers && onlyInserts
	byKeyAlone := slices.Equal(p.view.watch, p.key) && slices.Equal(p.view.by.identity, p.key)
	var rows slab[storedRow]
	var texts slab[sql.NullString]
	all = true
	for _, st := range steps {
		switch {
		case st.inserts():
			if values := texts.take(len(p.key)); undisturbed && byKeyAlone && p.spellKey(st.row, values) {
				st.after = rows.one(storedRow{partition: int64(p.table.OID), values: values})
			}
		case !st.updates() || p.table.Inert && p.keepsAddresses(st):
			st.after = st.stored
		}
		all = all && st.after != nil
	}
	return all
}

// spellKey gives the key as the server will print it, if that is as it was declared.
func (p *pass) spellKey(r *row, into []sql.NullString) bool {
	for i, k := range p.key {
		c := find(r.cells, k)
		if !c.onlySpelling() {
			return false
		}
		into[i] = sql.NullString{String: c.text, Valid: true}
	}
	return true
}

// keepsAddresses says that an update touches no column that a claim is made of.
func (p *pass) keepsAddresses(st *step) bool {
	assigned := p.assignments(st)
	return !slices.ContainsFunc(p.view.watch, func(c *column) bool { return c.AlwaysDerive || find(assigned, c) != nil })
}
