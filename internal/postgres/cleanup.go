package postgres

import "context"

// Cleanup ends all of an owner's claims, deleting the rows that its terms say to delete. Its outcome has LedgerID,
// Deleted, Abandoned, Released and Lapsed or, with an error, only Holding and FailedWrite.
func (l *Lease) Cleanup(ctx context.Context, terms Terms) (Outcome, error) {
	var outcome Outcome
	holding := false
	writer := newExecutor(terms, func() []*row { return nil })
	// The owner's lock also waits out a sync whose commit is still on its way.
	options := sessionOptions{owner: &terms.Owner, careful: terms.retries(), reserveClaims: terms.ReserveClaims}
	err := l.run(ctx, terms.Owner.UID, options, func(s *session) (err error) {
		outcome, err = cleanup(ctx, s, terms, writer)
		holding = holding || outcome.Holding
		return writer.end(err)
	})
	if err != nil {
		return Outcome{Holding: holding, FailedWrite: writer.failed}, err
	}
	outcome.Holding = false
	return outcome, nil
}

func cleanup(ctx context.Context, s *session, terms Terms, writer *executor) (outcome Outcome, err error) {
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
		if h, outcome.Released, err = pruneAll(ctx, l, h, terms, writer); err != nil {
			return outcome, err
		}
	}
	for _, released := range outcome.Released {
		outcome.Deleted += released.Deleted
	}
	outcome.Abandoned = h.abandoned()
	outcome.Lapsed, err = l.reportLapsed(h)
	return outcome, err
}

// pruneAll also returns what is left of the holdings.
func pruneAll(ctx context.Context, l *ledger, before *holdings, terms Terms, writer *executor) (*holdings, []Released, error) {
	if err := terms.BeforeWrite(ctx, true); err != nil {
		return nil, nil, callerError{err}
	}
	h, err := l.inTurn(before, nil)
	if err != nil {
		return nil, nil, err
	}
	tables := catalog{}
	all, err := planPruning(l, tables, h, terms, func(*claim) bool { return false })
	if err != nil {
		return nil, nil, err
	}
	writes, err := all.writes(l.session, terms.Deletion)
	if err != nil {
		return nil, nil, err
	}
	if err := writer.write(l.session, tables, writes, false); err != nil {
		return nil, nil, err
	}
	if err := all.record(l, h); err != nil {
		return nil, nil, err
	}
	return h, all.released, l.tidy(h)
}
