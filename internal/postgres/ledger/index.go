package ledger

import (
	"fmt"
	"iter"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Index finds the claims on a stored row of the declared table. They may address it by today's keys, or by those of any
// other target in the same partition tree.
type Index struct {
	table   *catalog.Table
	By      recordset.Addressing
	schemes []keyScheme
	columns recordset.ColumnSet
	// secretKey says that some declared key came from a Secret.
	secretKey bool
	// target and holder are where today's claims belong, once the ledger has them.
	target *resolvedTarget
	holder *holder
}

// keyScheme is how the claims of one target address rows.
type keyScheme struct {
	target *resolvedTarget
	by     recordset.Addressing
	// outgrown says that the table's rows are no longer told apart by these columns, so an address may fit several.
	outgrown bool
	// apart says that its claims may have been made without regard to those on today's target.
	apart bool
}

// indexOf gathers the targets that share rows with t, which is addressed as by says.
func indexOf(t *catalog.Table, by recordset.Addressing, targets []*resolvedTarget) (*Index, error) {
	v := &Index{table: t, By: by, columns: recordset.ColumnSet{}.With(by.Identity...).With(by.Key...)}
	for _, s := range targets {
		if s.current == nil || s.Table.Root != t.Root {
			continue
		}
		theirs, err := s.addressing(t)
		if err != nil {
			return v, err
		}
		w := keyScheme{target: s, by: theirs, outgrown: !slices.Equal(theirs.Identity, by.Identity)}
		w.apart = w.outgrown || s.Table.OID != t.OID
		v.schemes, v.columns = append(v.schemes, w), v.columns.With(theirs.Identity...).With(theirs.Key...)
		if v.target == nil && !w.apart && slices.Equal(theirs.Key, by.Key) {
			v.target = s
		}
	}
	return v, nil
}

// NewIndex is the index for a declaration's table and key.
func NewIndex(b *declared.Binding, h *OwnerClaims) (*Index, error) {
	v, err := indexOf(b.Table, recordset.Addressing{Identity: b.Table.IdentityColumns(), Key: b.Key}, h.targets)
	if err != nil {
		return v, err
	}
	v.secretKey = slices.ContainsFunc(b.Rows, func(r *declared.Row) bool { return r.SecretIn(b.Key) })
	if v.target != nil {
		v.holder = lists.First(h.holders, func(o *holder) bool {
			return h.own(o) && o.TargetID == v.target.Recorded.ID && o.SecretKey == v.secretKey
		})
	}
	return v, nil
}

// slot is a place in the ledger where a claim on a stored row would be, and the key that it must have to hold.
type slot struct {
	id       ClaimID
	matchKey string
	outgrown bool
}

func (v *Index) slots(stored *recordset.Stored) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for _, w := range v.schemes {
			if !w.target.covers(stored) {
				continue
			}
			at := v.columns.Address(stored, w.by)
			if !yield(slot{ClaimID{w.target.Recorded.ID, at.RowKey}, at.MatchKey, w.outgrown}) {
				return
			}
		}
	}
}

func slotIDs(slots []slot) []ClaimID { return lists.Map(slots, func(s slot) ClaimID { return s.id }) }

// ClaimOn returns the one among claims that holds the stored row.
func (v *Index) ClaimOn(stored *recordset.Stored, claims *ClaimSet) *Claim {
	for at := range v.slots(stored) {
		c := claims.holding(at)
		if c != nil {
			return c
		}
	}
	return nil
}

// Reads are the SQL expressions that a stored row must have been read with.
func (v *Index) Reads() []string { return v.columns.Reads() }

// IDOf is the id of the claim that the owner has just made on a stored row.
func (v *Index) IDOf(stored *recordset.Stored) ClaimID {
	return ClaimID{v.holder.TargetID, v.Address(stored).RowKey}
}

// IsCurrent says that a claim, which may be nil, is today's holder's and has that origin.
func (v *Index) IsCurrent(c *Claim, as Origin) bool {
	return c != nil && v.holder != nil && c.HolderID == v.holder.ID && c.Origin == as
}

// FormerKey is a key by which the owner has claimed rows of the table, and which is not today's.
type FormerKey struct {
	Key []*catalog.Column
	// Held is SQL for "t is a row that was claimed by this key".
	Held string
}

// FormerKeys has one for each earlier target of the owner's.
func (v *Index) FormerKeys(h *OwnerClaims) (found []FormerKey) {
	for _, w := range v.schemes {
		holders := lists.Filter(h.holders, func(o *holder) bool { return o.TargetID == w.target.Recorded.ID })
		if !slices.ContainsFunc(holders, h.own) || slices.Equal(w.by.Key, v.By.Key) {
			continue
		}
		ids := lists.Map(holders, func(o *holder) string { return fmt.Sprint(o.ID) })
		found = append(found, FormerKey{w.by.Key, fmt.Sprintf("ARRAY[%s] IN (SELECT row_key::text[] FROM %s WHERE holder_id IN (%s))",
			sqltext.Commas(recordset.ColumnSet(w.by.Identity).Reads()), claimsTable, sqltext.Commas(ids))})
	}
	return found
}

// Address is where a stored row is, by today's primary key and key.
func (v *Index) Address(stored *recordset.Stored) recordset.Address {
	return v.columns.Address(stored, v.By)
}
