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
	index := &Index{table: t, By: by, columns: recordset.ColumnSet{}.With(by.Identity...).With(by.Key...)}
	for _, rt := range targets {
		if rt.current == nil || rt.Table.Root != t.Root {
			continue
		}
		theirs, err := rt.addressing(t)
		if err != nil {
			return index, err
		}
		scheme := keyScheme{target: rt, by: theirs, outgrown: !slices.Equal(theirs.Identity, by.Identity)}
		scheme.apart = scheme.outgrown || rt.Table.OID != t.OID
		index.schemes, index.columns = append(index.schemes, scheme), index.columns.With(theirs.Identity...).With(theirs.Key...)
		if index.target == nil && !scheme.apart && slices.Equal(theirs.Key, by.Key) {
			index.target = rt
		}
	}
	return index, nil
}

// NewIndex is the index for a declaration's table and key.
func NewIndex(b *declared.Binding, held *OwnerClaims) (*Index, error) {
	index, err := indexOf(b.Table, recordset.Addressing{Identity: b.Table.IdentityColumns(), Key: b.Key}, held.targets)
	if err != nil {
		return index, err
	}
	index.secretKey = slices.ContainsFunc(b.Rows, func(r *declared.Row) bool { return r.SecretIn(b.Key) })
	if index.target != nil {
		index.holder = lists.First(held.holders, func(h *holder) bool {
			return held.own(h) && h.TargetID == index.target.Recorded.ID && h.SecretKey == index.secretKey
		})
	}
	return index, nil
}

// slot is a place in the ledger where a claim on a stored row would be, and the key that it must have to hold.
type slot struct {
	id       ClaimID
	matchKey string
	outgrown bool
}

func (index *Index) slots(stored *recordset.Stored) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for _, scheme := range index.schemes {
			if !scheme.target.covers(stored) {
				continue
			}
			at := index.columns.Address(stored, scheme.by)
			if !yield(slot{ClaimID{scheme.target.Recorded.ID, at.RowKey}, at.MatchKey, scheme.outgrown}) {
				return
			}
		}
	}
}

func slotIDs(slots []slot) []ClaimID { return lists.Map(slots, func(s slot) ClaimID { return s.id }) }

// ClaimOn returns the one among claims that holds the stored row.
func (index *Index) ClaimOn(stored *recordset.Stored, claims *ClaimSet) *Claim {
	for at := range index.slots(stored) {
		c := claims.holding(at)
		if c != nil {
			return c
		}
	}
	return nil
}

// Reads are the SQL expressions that a stored row must have been read with.
func (index *Index) Reads() []string { return index.columns.Reads() }

// IDOf is the id of the claim that the owner has just made on a stored row.
func (index *Index) IDOf(stored *recordset.Stored) ClaimID {
	return ClaimID{index.holder.TargetID, index.Address(stored).RowKey}
}

// IsCurrent says that a claim, which may be nil, is today's holder's and has that origin.
func (index *Index) IsCurrent(c *Claim, as Origin) bool {
	return c != nil && index.holder != nil && c.HolderID == index.holder.ID && c.Origin == as
}

// FormerKey is a key by which the owner has claimed rows of the table, and which is not today's.
type FormerKey struct {
	Key []*catalog.Column
	// Held is SQL for "t is a row that was claimed by this key".
	Held string
}

// FormerKeys has one for each earlier target of the owner's.
func (index *Index) FormerKeys(held *OwnerClaims) (found []FormerKey) {
	for _, scheme := range index.schemes {
		holders := lists.Filter(held.holders, func(h *holder) bool { return h.TargetID == scheme.target.Recorded.ID })
		if !slices.ContainsFunc(holders, held.own) || slices.Equal(scheme.by.Key, index.By.Key) {
			continue
		}
		ids := lists.Map(holders, func(h *holder) string { return fmt.Sprint(h.ID) })
		found = append(found, FormerKey{scheme.by.Key, fmt.Sprintf("ARRAY[%s] IN (SELECT row_key::text[] FROM %s WHERE holder_id IN (%s))",
			sqltext.Commas(recordset.ColumnSet(scheme.by.Identity).Reads()), claimsTable, sqltext.Commas(ids))})
	}
	return found
}

// Address is where a stored row is, by today's primary key and key.
func (index *Index) Address(stored *recordset.Stored) recordset.Address {
	return index.columns.Address(stored, index.By)
}
