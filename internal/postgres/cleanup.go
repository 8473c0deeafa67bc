package postgres

import (
	"context"
	"slices"
)

// Cleanup ends all of an owner's claims, deleting the rows that its terms say to delete. Its outcome has LedgerID,
// Deleted and Abandoned or, with an error, only Holding and FailedWrite.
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
	h, deleted, err := pruneAll(ctx, l, h, terms, writer)
	if err != nil {
		return outcome, err
	}
	outcome.Deleted, outcome.Abandoned = len(deleted), h.abandoned()
	return outcome, nil
}

// pruneAll returns what is left of the holdings, and the claims whose rows it has deleted.
func pruneAll(ctx context.Context, l *ledger, before *holdings, terms Terms, writer *executor) (h *holdings, deleted []*claim, err error) {
	if !before.holding() {
		return before, nil, nil
	}
	if err := terms.BeforeWrite(ctx, true); err != nil {
		return nil, nil, callerError{err}
	}
	if h, err = l.inTurn(before, nil); err != nil {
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
	return h, slices.Concat(mapped(all.doomed, (*locatedRows).found)...), l.tidy(h)
}
