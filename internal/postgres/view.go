package postgres

import (
	"fmt"
	"iter"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// view is the ways in which claims may address the rows of the declared table: the owner's way today, and one for
// each target in the same partition tree.
type view struct {
	table *table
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
func viewOf(t *table, by addressing, sites []*site) (*view, error) {
	v := &view{table: t, by: by, watch: watchlist{}.with(by.identity...).with(by.key...)}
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

// newView is the index for a declaration's table and key.
func newView(b *binding, h *holdings) (*view, error) {
	v, err := viewOf(b.table, addressing{identity: b.table.identity(), key: b.key}, h.sites)
	if err != nil {
		return v, err
	}
	v.secretKey = slices.ContainsFunc(b.rows, func(r *row) bool { return r.secretIn(b.key) })
	if v.target != nil {
		v.holder = lists.First(h.holders, func(o *holder) bool {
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
			at := v.watch.address(stored, w.by)
			if !yield(slot{claimID{w.site.Recorded.ID, at.rowKey}, at.matchKey, w.outgrown}) {
				return
			}
		}
	}
}

func slotIDs(slots []slot) []claimID { return lists.Map(slots, func(s slot) claimID { return s.id }) }

// claimOn returns the one among claims that holds the stored row.
func (v *view) claimOn(stored *storedRow, claims *claimSet) *claim {
	for at := range v.slots(stored) {
		c := claims.holding(at)
		if c != nil {
			return c
		}
	}
	return nil
}

// reads are the SQL expressions that a stored row must have been read with.
func (v *view) reads() []string { return v.watch.reads() }

// idOf is the id of the claim that the owner has just made on a stored row.
func (v *view) idOf(stored *storedRow) claimID {
	return claimID{v.holder.TargetID, v.address(stored).rowKey}
}

// isCurrent says that a claim, which may be nil, is today's holder's and has that origin.
func (v *view) isCurrent(c *claim, as origin) bool {
	return c != nil && v.holder != nil && c.HolderID == v.holder.ID && c.Origin == as
}

// formerKey is a key by which the owner has claimed rows of the table, and which is not today's.
type formerKey struct {
	key []*column
	// held is SQL for "t is a row that was claimed by this key".
	held string
}

// formerKeys has one for each earlier target of the owner's.
func (v *view) formerKeys(h *holdings) (found []formerKey) {
	for _, w := range v.ways {
		holders := lists.Filter(h.holders, func(o *holder) bool { return o.TargetID == w.site.Recorded.ID })
		if !slices.ContainsFunc(holders, h.own) || slices.Equal(w.by.key, v.by.key) {
			continue
		}
		ids := lists.Map(holders, func(o *holder) string { return fmt.Sprint(o.ID) })
		found = append(found, formerKey{w.by.key, fmt.Sprintf("ARRAY[%s] IN (SELECT row_key::text[] FROM %s WHERE holder_id IN (%s))",
			commas(watchlist(w.by.identity).reads()), claimsTable, commas(ids))})
	}
	return found
}

// address is where a stored row is, by today's primary key and key.
func (v *view) address(stored *storedRow) address { return v.watch.address(stored, v.by) }
