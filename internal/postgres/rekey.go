package postgres

import (
	"fmt"
	"slices"
)

// findByFormerKey keeps the owner's rows across a change of key, when they do not have the new key's values yet.
// If several declared rows have a held row's former key, the first one gets it.
func (p *pass) findByFormerKey(steps []*step) error {
	for _, former := range p.view.ways {
		holders := filtered(p.holdings.holders, func(o *holder) bool { return o.TargetID == former.site.Recorded.ID })
		if !slices.ContainsFunc(holders, p.holdings.own) || slices.Equal(former.by.key, p.key) {
			continue
		}
		unmatched := filtered(steps, func(st *step) bool { return st.inserts() && st.row.has(former.by.key) })
		candidates, err := p.heldWithKey(unmatched, former.by, holders)
		if err != nil {
			return err
		}
		used := map[*claim]bool{}
		for _, st := range steps {
			used[st.claim] = true
		}
		for n, st := range unmatched {
			for _, stored := range candidates[n] {
				c := p.view.claimOn(stored, p.holdings.claims)
				if c != nil && !used[c] && c.settled == nil {
					st.stored, st.claim, used[c] = stored, c, true
					break
				}
			}
		}
	}
	return nil
}

// heldWithKey returns, for each step, the holders' rows that have its values in by.key. It leaves out the
// application's rows in SQL, since any number of them may have those values too.
func (p *pass) heldWithKey(steps []*step, by addressing, holders []*holder) ([][]*storedRow, error) {
	m := p.matcher(by.key, true)
	m.among = fmt.Sprintf("ARRAY[%s] IN (SELECT row_key::text[] FROM %s WHERE holder_id IN (%s))",
		commas(watchlist(by.identity).reads()), claimsTable, commas(mapped(holders, func(o *holder) string { return fmt.Sprint(o.ID) })))
	found := make([][]*storedRow, len(steps))
	err := m.each(p.session, mapped(steps, func(st *step) *row { return st.row }), func(n int, stored *storedRow) error {
		found[n] = append(found[n], stored)
		return nil
	})
	return found, err
}
