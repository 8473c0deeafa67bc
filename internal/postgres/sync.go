package postgres

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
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
		return writer.End(tx.Finish(err))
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
	var plan *Plan
	var err error
	if firstLoad && !s.request.Observe && !s.tx.UsesSavepoints() {
		plan, err = s.planLocked(ctx, s.Rows, nil)
	} else {
		plan, err = s.plan(ctx, s.Rows)
	}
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
	s.doubt = plan.doubt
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

// planLocked takes the tables' locks, and plans under them. It also locks for writing those that are likely to be written.
func (s *syncer) planLocked(ctx context.Context, rows []*declared.Row, written []*catalog.Table) (*Plan, error) {
	locks := s.ledger.Writer(s.tx).QueueLocks(s.claims, s.Table)
	for _, t := range written {
		t.QueueLock(s.tx)
	}
	s.tablesLocked = true
	return planUnder(locks, func() (*Plan, error) {
		s.held = nil
		return s.plan(ctx, rows)
	}, func(current *ledger.OwnerClaims) (err error) {
		s.claims = current
		s.index, err = ledger.NewIndex(s.Binding, current)
		return err
	})
}

// planUnder makes a plan whose reads go out behind the locks, in the same round trip. That takes the ledger to be as it was
// before. If it is not, the plan is made again, after update has been given the current claims.
func planUnder(locks *ledger.TableLocks, plan func() (*Plan, error), update func(*ledger.OwnerClaims) error) (*Plan, error) {
	made, planErr := plan()
	current, same, err := locks.Await()
	if err == nil {
		err = update(current)
	}
	switch {
	case err != nil:
		return nil, err
	case same:
		return made, planErr
	}
	return plan()
}

// writtenTables are those in which a plan changes rows.
func writtenTables(plan *Plan) []*catalog.Table {
	tables := lists.Map(plan.pruned(), func(set *prune.Set) *catalog.Table { return set.Table })
	if slices.ContainsFunc(plan.steps, (*step).writes) {
		tables = append(tables, plan.table)
	}
	return tables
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
		s.settle(plan)
		if plan, err = s.planLocked(ctx, rowsOf(plan.pending()), writtenTables(plan)); err != nil {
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
	s.ledger.Writer(s.tx).Tidy(s.claims)
	return nil
}

// applyInRounds takes a round for each generation of rows whose lookups lead to rows of the same writer.
func (s *syncer) applyInRounds(ctx context.Context, plan *Plan) (last *Plan, err error) {
	later := backlog{syncer: s, steps: map[int]*step{}}
	for {
		round, err := later.split(plan)
		if err != nil {
			return nil, err
		}
		if err := s.applyRound(round, len(round.steps) < len(plan.steps), len(later.waiting) > 0); err != nil {
			return nil, later.explain(err)
		}
		if len(later.waiting) == 0 {
			return plan, nil
		}
		if round, err = later.descendants(plan); round != nil {
			err = s.applyRound(round, true, true)
		}
		if err != nil {
			return nil, err
		}
		ready := later.next()
		s.more = len(later.waiting) > 0
		if plan, err = s.plan(ctx, ready); err != nil {
			return nil, err
		}
	}
}

// applyRound is apply. If another plan follows, it settles the round's rows for that.
func (s *syncer) applyRound(round *Plan, partial, followed bool) error {
	after, err := s.apply(round, s.resolved, partial)
	if err != nil {
		return err
	}
	s.outcome.add(round)
	if followed {
		s.settle(round)
		for i, st := range round.pending() {
			s.settled[s.index.IDOf(after[i])] = st.row
		}
	}
	return nil
}

func (s *syncer) report() (err error) {
	o := &s.outcome
	o.Table, o.LedgerID, o.Rewrites = s.Table.String(), s.ledger.ID(), s.rewrites
	o.TableOID, o.HasTriggers = s.Table.OID, s.Table.HasTriggers
	o.Notices = slices.Concat(s.undeclared, s.rewrites.notices(), s.Notices)
	if s.request.Document != nil {
		o.Notices = append(o.Notices, s.request.Document.Notices...)
	}
	if s.sequences, err = s.feeders.Behind(s.resolved, len(o.Changed) > 0, s.request.advancing()); err != nil || s.request.Observe {
		return err
	}
	if o.Lapsed = s.ledger.Writer(s.tx).ReportLapsed(s.claims); len(s.Output) == 0 {
		return nil
	}
	o.Output, err = readOutput(s.db, s.Binding, s.resolved)
	if fault.HasReason(err, v1.ReasonOutputTooLarge) {
		o.Output, o.OutputTooLarge, err = nil, true, nil
	}
	return err
}
