package postgres

import (
	"iter"
	"slices"
)

// view is the ways in which claims may address the rows of the declared table: the owner's way today, and one for
// each target in the same partition tree.
type view struct {
	by    addressing
	ways  []way
	watch watchlist
	// secretKey says that some declared key came from a Secret.
	secretKey bool
	// target and holder are where today's claims belong, once the ledger has them.
	target *site
	holder *holder
}

type way struct {
	site *site
	by   addressing
	// outgrown says that the table's rows are no longer told apart by these columns, so an address may fit several.
	outgrown bool
	// apart says that a claim made this way may have been made without regard to those made today's way.
	apart bool
}

// viewOf gathers the sites that share rows with t, which is addressed as by says.
func viewOf(t *table, by addressing, sites []*site) (view, error) {
	v := view{by: by, watch: watchlist{}.with(by.identity...).with(by.key...)}
	for _, s := range sites {
		if s.current == nil || s.Table.Root != t.Root {
			continue
		}
		theirs, err := s.addressing(t)
		if err != nil {
			return v, err
		}
		w := way{site: s, by: theirs, outgrown: !slices.Equal(theirs.identity, by.identity)}
		w.apart = w.outgrown || s.Table.OID != t.OID
		v.ways, v.watch = append(v.ways, w), v.watch.with(theirs.identity...).with(theirs.key...)
		if v.target == nil && !w.apart && slices.Equal(theirs.key, by.key) {
			v.target = s
		}
	}
	return v, nil
}

func newView(b *binding, h *holdings) (view, error) {
	v, err := viewOf(b.table, addressing{identity: b.table.identity(), key: b.key}, h.sites)
	if err != nil {
		return v, err
	}
	v.secretKey = slices.ContainsFunc(b.rows, func(r *row) bool { return r.secretIn(b.key) })
	if v.target != nil {
		v.holder = first(h.holders, func(o *holder) bool {
			return h.own(o) && o.TargetID == v.target.Recorded.ID && o.SecretKey == v.secretKey
		})
	}
	return v, nil
}

// slot is a place in the ledger where a claim on a stored row would be, and the key that it must have to hold.
type slot struct {
	id       claimID
	matchKey string
	outgrown bool
}

func (v *view) slots(stored *storedRow) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for _, w := range v.ways {
			if !w.site.covers(stored) {
				continue
			}
			if at := v.watch.address(stored, w.by); !yield(slot{claimID{w.site.Recorded.ID, at.rowKey}, at.matchKey, w.outgrown}) {
				return
			}
		}
	}
}

func slotIDs(slots []slot) []claimID { return mapped(slots, func(s slot) claimID { return s.id }) }

// claimOn returns the one among claims that holds the stored row.
func (v *view) claimOn(stored *storedRow, claims *claimSet) *claim {
	for at := range v.slots(stored) {
		if c := claims.holding(at); c != nil && !c.void {
			return c
		}
	}
	return nil
}

func (v *view) address(stored *storedRow) address { return v.watch.address(stored, v.by) }
