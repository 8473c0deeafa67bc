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
func (h *OwnerClaims) heldOutside(root uint32) *catalog.Relation {
	for _, o := range lists.Filter(h.holders, h.own) {
		if h.target(o.TargetID).Table.Root != root {
			return h.target(o.TargetID).Table
		}
	}
	return nil
}

// WithNewName adds to the failure to find a table what may have become of it.
func (h *OwnerClaims) WithNewName(notFound error) error {
	held := h.heldOutside(0)
	if held == nil || !fault.HasReason(notFound, v1.ReasonTableNotFound) {
		return notFound
	}
	return fault.New(v1.ReasonTableNotFound,
		"%v. The writer's rows are in %s; if that is the table's new name, set spec.table to it", notFound, held)
}

// WhyUnclaimed explains a stored row that nobody has a claim on.
func (h *OwnerClaims) WhyUnclaimed(v *Index, stored *recordset.Stored) string {
	key, elsewhere := v.Address(stored).MatchKey, h.heldOutside(v.table.Root)
	switch {
	case elsewhere != nil:
		return fmt.Sprintf("the writer's claims are on rows of %s, since claims follow a renamed table "+
			"(the next sync prunes those rows, unless deletionPolicy is Retain)", elsewhere)
	case slices.ContainsFunc(h.lapsed, h.own):
		return "the writer's claims ended when its table, or a column of its key or primary key, was dropped or replaced"
	case v.holder != nil && slices.ContainsFunc(h.claims.all, func(c *Claim) bool {
		return c.HolderID == v.holder.ID && c.MatchKey == key
	}):
		return "the writer's row with that key had another primary key, which a migration or the application has changed"
	}
	return "no writer holds it, either because none inserted it or because one let go of it, as under Retain"
}
