package postgres

import (
	"context"
	"slices"
)

// Sync makes the table hold the declared rows, all or none, in one transaction. With nothing to do it writes
// nothing and locks no row. Errors are *Error, or the callbacks' own.
func (l *Lease) Sync(ctx context.Context, request SyncRequest) (Outcome, error) {
	var p *pass
	holding := false
	options := sessionOptions{readOnly: request.Observe, careful: request.retries(), reserveClaims: request.ReserveClaims}
	if !request.Observe {
		options.owner = &request.Owner
	}
	writer := newExecutor(request.Terms, func() []*row { return p.rows })
	err := l.run(ctx, request.Table.String(), options, func(s *session) error {
		p = &pass{request: request, executor: writer, tables: catalog{}, rewrites: Rewrites{}}
		err := p.run(ctx, s)
		holding = holding || p.outcome.Holding
		return writer.end(err)
	})
	if err != nil {
		return Outcome{Holding: holding, FailedWrite: writer.failed}, err
	}
	if !request.Observe {
		p.outcome.Holding = p.outcome.Held > 0
	}
	for _, behind := range p.sequences {
		if !request.advancing() {
			p.outcome.Notices = append(p.outcome.Notices, behind.notice())
			continue
		}
		// Only now, because a rollback would not move a sequence back.
		if err := l.run(ctx, behind.Name, sessionOptions{careful: true}, behind.advance); err != nil {
			p.outcome.Notices = append(p.outcome.Notices, behind.notAdvanced(err))
		}
	}
	return p.outcome, nil
}

// pass is the state of one attempt at a sync.
type pass struct {
	request SyncRequest
	*ledger
	*binding
	executor *executor
	tables   catalog
	holdings *holdings
	view     view
	hasTurn  bool
	// allNew says that none of the rows is stored, so that they need not be compared.
	allNew    bool
	rewrites  Rewrites
	sequences []*sequence
	outcome   Outcome
}

func (p *pass) run(ctx context.Context, s *session) error {
	if err := p.open(s); err != nil {
		return err
	}
	plan, err := p.firstPlan(ctx)
	if err != nil {
		return err
	}
	switch {
	case p.request.Observe:
		p.outcome.Held = len(p.rows) - len(plan.steps) - len(plan.waiting) +
			len(filtered(plan.steps, func(st *step) bool { return st.claim != nil }))
		p.outcome.count(plan, p.key)
	case plan.empty():
		p.outcome.Held = len(p.rows)
	default:
		if err := p.enforce(ctx, plan); err != nil {
			return err
		}
		p.outcome.Held = len(p.rows)
	}
	return p.report()
}

// open reads the catalog and the ledger, and binds the declaration to the table.
func (p *pass) open(s *session) (err error) {
	// The ledger is read even without the table: it has claims to find, or to end with a dropped table.
	t, tableErr := findTable(s, p.request.Table, p.request.Tables)
	if tableErr != nil && !is[*Error](tableErr) {
		return tableErr
	}
	var declared int
	if document := p.request.Document; document != nil && t != nil {
		declared = len(document.Rows)
	}
	bound := meanwhile(declared, func() (*binding, error) { return bind(t, p.request.Declaration) })
	if p.ledger, err = openLedger(s); err != nil {
		return err
	}
	if p.holdings, err = p.ledger.holdings(p.request.Owner, t, p.request.Observe); err != nil {
		return err
	}
	p.outcome.Holding = p.holdings.holding()
	if tableErr != nil {
		return p.holdings.withNewName(tableErr)
	}
	p.tables[t.OID] = t
	if p.binding, err = bound(); err != nil {
		return err
	}
	if err := p.request.checkAdoptionKey(p.binding); err != nil {
		return err
	}
	for _, l := range p.lookups {
		if err := l.findParent(s, p.tables, p.binding, p.request.Tables); err != nil {
			return err
		}
	}
	p.view, err = newView(p.binding, p.holdings)
	return err
}

func (r SyncRequest) checkAdoptionKey(b *binding) error {
	if r.Adoption == AdoptNever || r.AdoptOnlyBy == nil {
		return nil
	}
	if len(b.key) == 1 && slices.Contains(mapped(r.AdoptOnlyBy, b.table.column), b.key[0]) {
		return nil
	}
	return failure(ReasonNotAllowed,
		"this connection adopts rows only by a key of one column with identity NamespacedName, and the key is %s; "+
			"set adoptionPolicy to Never, or use a PostgresConnection", columnListing(b.key))
}

func (p *pass) takeTableTurn() (err error) {
	if p.holdings, err = p.inTurn(p.holdings, p.table); err != nil {
		return err
	}
	p.hasTurn = true
	p.view, err = newView(p.binding, p.holdings)
	return err
}

// enforce carries out a plan. If that was made without the table's turn, the unsettled rows are planned again with it.
func (p *pass) enforce(ctx context.Context, plan *plan) (err error) {
	if !p.exists() {
		return prerequisite(createLedger)
	}
	if err := p.request.BeforeWrite(ctx, p.holdings.holding()); err != nil {
		return callerError{err}
	}
	if !p.hasTurn {
		if err := p.takeTableTurn(); err != nil {
			return err
		}
		if plan, err = p.plan(ctx, plan.rows()); err != nil {
			return err
		}
	}
	firstWrite := !p.holdings.holding()
	last, err := p.applyInRounds(ctx, plan)
	if err != nil {
		return err
	}
	if firstWrite || len(last.pruning.forbidden) > 0 {
		p.outcome.Abandoned = p.holdings.abandoned()
	}
	return p.tidy(p.holdings)
}

// applyInRounds takes a round for each generation of rows whose lookups lead to rows of the same writer.
func (p *pass) applyInRounds(ctx context.Context, plan *plan) (last *plan, err error) {
	var ready, later []*row
	for err == nil {
		if len(plan.waiting)+len(later) > 0 {
			// A row that is to go may still be the parent of a waiting one.
			plan.pruning = &pruning{}
		}
		if err := p.apply(plan); err != nil {
			return nil, err
		}
		ready, later = nextGeneration(append(later, mapped(plan.waiting, func(st *step) *row { return st.row })...))
		plan.waiting = nil
		p.outcome.count(plan, p.key)
		if len(ready) == 0 {
			return plan, nil
		}
		plan, err = p.plan(ctx, ready)
	}
	return nil, err
}

func (p *pass) report() (err error) {
	p.outcome.Table, p.outcome.LedgerID, p.outcome.Rewrites = p.table.String(), p.id, p.rewrites
	p.outcome.Notices = append(p.rewrites.notices(), p.notices...)
	if p.request.Document != nil {
		p.outcome.Notices = append(p.outcome.Notices, p.request.Document.Notices...)
	}
	if p.sequences, err = sequencesBehind(p.session, p.table, p.rows, p.request.advancing()); err != nil {
		return err
	}
	if p.request.Observe {
		return nil
	}
	if p.outcome.Lapsed, err = p.reportLapsed(p.holdings); err != nil {
		return err
	}
	if len(p.output) > 0 {
		p.outcome.Output, err = readOutput(p.session, p.binding)
		if hasReason(err, ReasonOutputTooLarge) {
			p.outcome.Output, p.outcome.OutputTooLarge, err = nil, true, nil
		}
	}
	return err
}

func (r SyncRequest) advancing() bool { return r.AdvanceSequences && !r.Observe }
