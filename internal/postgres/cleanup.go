package postgres

import "context"

// Cleanup ends all of an owner's claims, deleting the rows that its terms say to delete. Its outcome has LedgerID,
// Deleted and Abandoned or, with an error, only Holding.
func (l *Lease) Cleanup(ctx context.Context, terms Terms) (Outcome, error) {
	var outcome Outcome
	holding := false
	// The owner's lock also waits out a sync whose commit is still on its way.
	err := l.run(ctx, terms.Owner.UID, sessionOptions{owner: &terms.Owner, careful: terms.Retrying}, func(s *session) (err error) {
		outcome, err = cleanup(ctx, s, terms)
		holding = holding || outcome.Holding
		return err
	})
	if err != nil {
		return Outcome{Holding: holding}, err
	}
	outcome.Holding = false
	return outcome, nil
}

func cleanup(ctx context.Context, s *session, terms Terms) (outcome Outcome, err error) {
	l, err := openLedger(s)
	if err != nil {
		return outcome, err
	}
	h, err := l.holdings(terms.Owner, nil, false)
	if err != nil {
		return outcome, err
	}
	outcome.LedgerID, outcome.Holding = l.id, h.holding()
	if h.holding() {
		if err := terms.BeforeWrite(ctx, true); err != nil {
			return outcome, callerError{err}
		}
		if h, err = l.inTurn(h, nil); err != nil {
			return outcome, err
		}
		if outcome.Deleted, err = pruneAll(l, h, terms); err != nil {
			return outcome, err
		}
	}
	outcome.Abandoned = h.abandoned()
	return outcome, nil
}

func pruneAll(l *ledger, h *holdings, terms Terms) (deleted int, err error) {
	tables := catalog{}
	all, err := planPruning(l, tables, h, terms, func(*claim) bool { return false })
	if err != nil {
		return 0, err
	}
	writes, err := all.writes(l.session, terms.Deletion)
	if err != nil {
		return 0, err
	}
	if err := tables.write(l.session, writes); err != nil {
		return 0, err
	}
	if err := all.record(l, h); err != nil {
		return 0, err
	}
	for _, w := range writes {
		deleted += len(w.records)
	}
	return deleted, l.tidy(h)
}
