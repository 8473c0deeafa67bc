package postgres

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sequence"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// Sync makes the table hold the declared rows, all or none, in one transaction. With nothing to do it writes
// nothing and locks no row. Errors are *fault.Error, or the callbacks' own.
//
// There is one exception. If another owner's rows keep a row from being deleted, all else is committed, and Sync returns
// both that outcome and an error.
func Sync(ctx context.Context, db session.Database, request Request) (Outcome, error) {
	whole, err := attempt(ctx, db, request, nil)
	blocked := fault.As(err)
	if blocked == nil || blocked.BlockedBy == 0 {
		return whole, err
	}
	request.FailedWrite = request.FailedWithoutPrune
	rest, err := attempt(ctx, db, request, blocked)
	rest.Holding, rest.Awaited, rest.PruneWaits = rest.Holding || whole.Holding, whole.Awaited, err == nil
	rest.FailedWithoutPrune, rest.FailedWrite = rest.FailedWrite, whole.FailedWrite
	if len(rest.Changed) > 0 {
		rest.FailedWrite = nil
	}
	return rest, pruneWaits(blocked, err)
}

// attempt runs one transaction. With blocked, which is why the prune has just failed, it leaves the prune out.
func attempt(ctx context.Context, db session.Database, request Request, blocked *fault.Error) (Outcome, error) {
	s, holding := &syncer{applier: applier{snapshot: &snapshot{}}}, false
	writer := write.NewExecutor(request.FailedWrite, func() [sha256.Size]byte { return request.digest(s.Rows) })
	err := request.run(ctx, db, func(tx *session.Tx) error {
		s = &syncer{applier: applier{&snapshot{request: &request, db: tx}, tx, writer, Rewrites{}, provenance{}}, blocked: blocked}
		err := s.read()
		holding = holding || s.claims != nil && s.claims.Holding()
		if err == nil {
			err = s.run(ctx)
		}
		return writer.End(err)
	})
	if err != nil {
		failed := Outcome{Holding: holding, FailedWrite: writer.Failed()}
		if s.Binding != nil {
			failed.Awaited = awaited(err, s.Table, s.tables)
		}
		if s.held != nil {
			failed.add(s.held)
			failed.Released, failed.Changed = nil, nil
		}
		return failed, err
	}
	s.outcome.Holding = s.claims.Count() > 0
	if request.Observe {
		s.outcome.Holding = s.claims.Holding()
	}
	for _, behind := range s.sequences {
		if !request.advancing() {
			s.outcome.Notices = append(s.outcome.Notices, behind.Notice())
			continue
		}
		// Only now, because a rollback would not move a sequence back.
		if err := db.Run(ctx, behind.Name, session.Options{UseSavepoints: true}, behind.Advance); err != nil {
			s.outcome.Notices = append(s.outcome.Notices, behind.NotAdvanced(err))
		}
	}
	return s.outcome, nil
}

func (r *Request) advancing() bool { return r.AdvanceSequences && !r.Observe }

// syncer takes one attempt at a sync from plan to plan, and keeps what they have found.
type syncer struct {
	applier
	tablesLocked bool
	progress
	blocked *fault.Error
	// held is the plan that waits for an approval.
	held *Plan
	// undeclared is what the last plan says of such rows.
	undeclared []fault.Notice
	sequences  []*sequence.Sequence
	outcome    Outcome
}

func (s *syncer) run(ctx context.Context) error {
	s.progress = progress{settled: rowsByClaim{}, resolved: slices.Clone(s.Rows)}
	s.outcome.FreshCopy = s.request.CopyOf.IsSet() && !s.claims.Holding()
	s.prepareHistory()
	// A first load of many rows takes the lock before it compares, since planning twice would cost more. A retry does
	// not, so that a writer that keeps failing holds up no other.
	firstLoad := len(s.Rows) >= session.ManyRows && s.ledger.Exists() && !s.claims.Holding()
	if firstLoad && !s.request.Observe && !s.tx.UsesSavepoints() {
		if err := s.lockTables(); err != nil {
			return err
		}
	}
	plan, err := s.plan(ctx, s.Rows)
	if err != nil {
		return err
	}
	s.outcome.Held = len(s.Rows)
	switch {
	case s.request.Observe:
		s.outcome.Held = len(lists.Filter(plan.steps, func(st *step) bool { return st.claim != nil && st.wait == nil }))
		s.outcome.add(plan)
		s.outcome.Changed = nil
	case !plan.Empty():
		if err := s.enforce(ctx, plan); err != nil {
			return err
		}
		s.outcome.Changed = append(s.outcome.Changed, s.Table.Root)
	}
	return s.report()
}

func (s *syncer) plan(ctx context.Context, unsettled []*declared.Row) (*Plan, error) {
	plan, err := makePlan(ctx, s.snapshot, unsettled, &s.progress)
	if err != nil {
		return nil, err
	}
	for _, st := range plan.steps {
		s.resolved[st.row.Index()] = st.row
	}
	maps.Copy(s.rewrites, plan.rewrites)
	if plan.Held() && !s.request.Observe {
		s.held = plan
		return nil, plan.heldError(s.request)
	}
	s.outcome.KeptRetired, s.undeclared = plan.retired(), plan.Notices()
	if s.blocked == nil {
		return plan, nil
	}
	pruned := plan.pruned()
	plan.removals, plan.undeclared = nil, nil
	return plan, s.checkPruneMayWait(pruned, s.blocked)
}

// settle remembers the rows that needed nothing, ahead of another plan.
func (s *syncer) settle(plan *Plan) {
	for _, st := range plan.steps {
		if st.action == ActionNone {
			s.settled[st.claim.ID()] = st.row
		}
	}
}

func (s *syncer) lockTables() (err error) {
	if s.claims, err = s.ledger.Writer(s.tx).LockTables(s.claims, s.Table); err != nil {
		return err
	}
	s.tablesLocked = true
	s.index, err = ledger.NewIndex(s.Binding, s.claims)
	return err
}

// enforce carries out a plan. If that was made without the tables' locks, its pending rows are planned again with them.
func (s *syncer) enforce(ctx context.Context, plan *Plan) (err error) {
	if !s.ledger.Exists() {
		return session.PrerequisiteError(ledger.Create)
	}
	if err := s.request.confirm(ctx, s.claims.Holding()); err != nil {
		return err
	}
	if !s.tablesLocked {
		if err := s.lockTables(); err != nil {
			return err
		}
		s.settle(plan)
		if plan, err = s.plan(ctx, rowsOf(plan.pending())); err != nil {
			return err
		}
	}
	firstWrite := !s.claims.Holding()
	last, err := s.applyInRounds(ctx, plan)
	if err != nil {
		return err
	}
	if firstWrite || slices.ContainsFunc(last.removals, func(r *removal) bool { return r.forbidden }) {
		s.outcome.Abandoned = s.claims.Abandoned()
	}
	return s.ledger.Writer(s.tx).Tidy(s.claims)
}

// applyInRounds takes a round for each generation of rows whose lookups lead to rows of the same writer.
func (s *syncer) applyInRounds(ctx context.Context, plan *Plan) (last *Plan, err error) {
	later := backlog{syncer: s, steps: map[int]*step{}}
	for {
		round, err := later.split(plan)
		if err != nil {
			return nil, err
		}
		after, err := s.apply(round, s.resolved, len(round.steps) < len(plan.steps))
		if err != nil {
			return nil, later.explain(err)
		}
		s.outcome.add(round)
		if len(later.waiting) == 0 {
			return plan, nil
		}
		s.settle(round)
		for i, st := range round.pending() {
			s.settled[s.index.IDOf(after[i])] = st.row
		}
		ready := later.next()
		s.more = len(later.waiting) > 0
		if plan, err = s.plan(ctx, ready); err != nil {
			return nil, err
		}
	}
}

func (s *syncer) report() (err error) {
	o := &s.outcome
	o.Table, o.LedgerID, o.Rewrites = s.Table.String(), s.ledger.ID(), s.rewrites
	o.Notices = slices.Concat(s.undeclared, s.rewrites.notices(), s.Notices)
	if s.request.Document != nil {
		o.Notices = append(o.Notices, s.request.Document.Notices...)
	}
	if s.sequences, err = sequence.Behind(s.db, s.Table, s.resolved, s.request.advancing()); err != nil || s.request.Observe {
		return err
	}
	if o.Lapsed, err = s.ledger.Writer(s.tx).ReportLapsed(s.claims); err != nil || len(s.Output) == 0 {
		return err
	}
	o.Output, err = readOutput(s.db, s.Binding, s.resolved)
	if fault.HasReason(err, v1.ReasonOutputTooLarge) {
		o.Output, o.OutputTooLarge, err = nil, true, nil
	}
	return err
}
