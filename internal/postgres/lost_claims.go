package postgres

import (
	"fmt"
	"slices"
)

// A migration can end an owner's claims, or take them along to a table that the owner no longer names. The rows that the
// application sees are then nobody's. This file finds the words for that.

// reportLapsed says whether claims of the owner's have lapsed, and forgets that they did.
func (l *ledger) reportLapsed(h *holdings) (bool, error) {
	if len(h.lapsed) == 0 {
		return false, nil
	}
	err := l.orm().Table(holdersTable).Delete(&holder{}, holderIDs(h.lapsed)).Error
	return slices.ContainsFunc(h.lapsed, h.own), l.explain(err)
}

// heldOutside returns a table in which the owner holds rows, and which is not in the partition tree; or nil.
func (h *holdings) heldOutside(root uint32) *relation {
	for _, o := range filtered(h.holders, h.own) {
		if h.site(o.TargetID).Table.Root != root {
			return h.site(o.TargetID).Table
		}
	}
	return nil
}

// withNewName adds to the failure to find a table what may have become of it.
func (h *holdings) withNewName(notFound error) error {
	held := h.heldOutside(0)
	if held == nil || !hasReason(notFound, ReasonTableNotFound) {
		return notFound
	}
	return failure(ReasonTableNotFound,
		"%v. The writer's rows are in %s; if that is the table's new name, set spec.table to it", notFound, held)
}

// whyUnclaimed explains a stored row that nobody has a claim on.
func (p *pass) whyUnclaimed(stored *storedRow) string {
	h, key := p.holdings, p.view.address(stored).matchKey
	elsewhere := h.heldOutside(p.table.Root)
	switch {
	case elsewhere != nil:
		return fmt.Sprintf("the writer's claims are on rows of %s, since claims follow a renamed table "+
			"(the next sync prunes those rows, unless deletionPolicy is Retain)", elsewhere)
	case slices.ContainsFunc(h.lapsed, h.own):
		return "the writer's claims ended when its table, or a column of its key or primary key, was dropped or replaced"
	case p.view.holder != nil && slices.ContainsFunc(h.claims.all, func(c *claim) bool {
		return c.HolderID == p.view.holder.ID && c.MatchKey == key
	}):
		return "the writer's row with that key had another primary key, which a migration or the application has changed"
	}
	return "no writer holds it, either because none inserted it or because one let go of it, as under Retain"
}
