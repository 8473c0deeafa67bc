package postgres

import (
	"context"
	"slices"
)

// CleanupJointly is Cleanup for terms.Owner and the others, on the same terms. See joint.go.
func (l *Lease) CleanupJointly(ctx context.Context, terms Terms, others []Owner) Outcomes {
	owners := append([]Owner{terms.Owner}, others...)
	return l.jointly(ctx, terms.Owner.UID, owners, func(book *ledger) (Outcomes, error) {
		h, err := book.holdings(owners, nil, false)
		if err != nil {
			return nil, err
		}
		if err := checkJointCleanup(book.session, h, terms); err != nil {
			return nil, err
		}
		h, deleted, err := pruneAll(ctx, book, h, terms)
		if err != nil {
			return nil, err
		}
		if len(h.abandoned()) > 0 {
			// The table has been renamed since, and is no longer allowed.
			return nil, errApart
		}
		counts, outcomes := (&claimSet{all: deleted}).countsByHolder(), Outcomes{}
		for _, owner := range owners {
			outcome := Outcome{LedgerID: book.id}
			for _, o := range filtered(h.holders, func(o *holder) bool { return o.UID == owner.UID }) {
				outcome.Deleted += counts[o.ID]
			}
			outcomes[owner.UID] = outcome
		}
		return outcomes, nil
	})
}

// checkJointCleanup admits owners that will abandon nothing, and hold rows of one target. Claims of two targets might be
// on one row, and would spare it for each other's sake.
func checkJointCleanup(s *session, h *holdings, terms Terms) error {
	if len(h.sites) != 1 || terms.Tables.check(*h.sites[0].Table) != nil ||
		slices.ContainsFunc(h.holders, func(o *holder) bool { return !h.own(o) }) {
		return errApart
	}
	if terms.Deletion == Retain {
		return nil
	}
	t, err := catalog{}.describe(s, h.sites[0].Table.OID)
	if err != nil {
		return err
	}
	return checkQuiet(s, t, terms.Deletion == Cascade)
}
