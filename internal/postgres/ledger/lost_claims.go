package ledger

import (
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
)

// A migration can end an owner's claims, or take them along to a table that the owner no longer names. The rows that the
// application sees are then nobody's. This file finds the words for that.

// heldOutside returns a table in which the owner holds rows, and which is not in the partition tree; or nil.
func (held *OwnerClaims) heldOutside(root uint32) *catalog.Relation {
	for _, h := range lists.Filter(held.holders, held.own) {
		if held.target(h.TargetID).Table.Root != root {
			return held.target(h.TargetID).Table
		}
	}
	return nil
}

// WithNewName adds to the failure to find a table what may have become of it.
func (held *OwnerClaims) WithNewName(notFound error) error {
	elsewhere := held.heldOutside(0)
	if elsewhere == nil || !fault.HasReason(notFound, v1.ReasonTableNotFound) {
		return notFound
	}
	return fault.New(v1.ReasonTableNotFound,
		"%v. The writer's rows are in %s; if that is the table's new name, set spec.table to it", notFound, elsewhere)
}

// WhyUnclaimed explains a stored row that nobody has a claim on.
func (held *OwnerClaims) WhyUnclaimed(index *Index, stored *recordset.Stored) string {
	key, elsewhere := index.Address(stored).MatchKey, held.heldOutside(index.table.Root)
	switch {
	case elsewhere != nil:
		return fmt.Sprintf("the writer's claims are on rows of %s, since claims follow a renamed table "+
			"(the next sync prunes those rows, unless deletionPolicy is Retain)", elsewhere)
	case slices.ContainsFunc(held.lapsed, held.own):
		return "the writer's claims ended when its table, or a column of its key or primary key, was dropped or replaced"
	case index.holder != nil && slices.ContainsFunc(held.claims.all, func(c *Claim) bool {
		return c.HolderID == index.holder.ID && c.MatchKey == key
	}):
		return "the writer's row with that key had another primary key, which a migration or the application has changed"
	}
	return "no writer holds it, either because none inserted it or because one let go of it, as under Retain"
}
