package postgres

import (
	"maps"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// backlog is what a sync leaves for later rounds: rows whose lookups lead to rows that are not written yet, the prune, and
// rows that need a unique value of either.
type backlog struct {
	*syncer
	waiting []*lookup.Wait
	// steps are those of the waiting and the blocked rows, by the rows' indexes.
	steps  map[int]*step
	pruned []*prune.Set
	// blocked says that the last round left out a row that does not wait, and stuck that none of its rows could be written.
	blocked, stuck bool
	// descendantsBlocked says that a row was found in the way of descendants, which are then left to the rounds.
	descendantsBlocked bool
}

// split returns the part of a plan that can be applied now.
func (b *backlog) split(plan *Plan) (*Plan, error) {
	round := *plan
	b.blocked, b.stuck = false, false
	round.steps = lists.Filter(plan.steps, func(st *step) bool { return st.wait == nil })
	for _, st := range lists.Filter(plan.steps, func(st *step) bool { return st.wait != nil }) {
		b.waiting, b.steps[st.row.Index()] = append(b.waiting, st.wait), st
	}
	if len(b.waiting) == 0 {
		return &round, nil
	}
	for _, st := range round.steps {
		delete(b.steps, st.row.Index())
	}
	// A row that is to go may still be the parent of a waiting one.
	round.removals, round.undeclared = nil, nil
	if !b.more {
		b.pruned = plan.pruned()
	}
	writing := lists.Filter(round.steps, (*step).writes)
	blocked, err := b.findBlocked(writing, nil, b.pruned)
	if err == nil && len(blocked.Rows) > 0 && len(blocked.Rows) == len(writing) && b.mayPruneEarly() {
		blocked, err = b.pruneEarly(plan, &round, writing)
	}
	// If nothing of a complete plan can be written, all its rows are tried, so that the failure names one.
	b.stuck = len(blocked.Rows) > 0 && len(blocked.Rows) == len(writing) && !b.more
	b.blocked = len(blocked.Rows) > 0 && !b.stuck
	if b.blocked {
		for _, st := range lists.Filter(writing, func(st *step) bool { return blocked.Rows[st.row] }) {
			b.steps[st.row.Index()] = st
		}
		round.steps = lists.Filter(round.steps, func(st *step) bool { return !blocked.Rows[st.row] })
	}
	return &round, err
}

// findBlocked takes it that the waiting rows stay as they are, and those of the sets in staying.
func (b *backlog) findBlocked(writing []*step, going, staying []*prune.Set) (write.Blocked, error) {
	waiting := &recordset.Located{Table: b.Table, By: b.index.By}
	for n, st := range b.steps {
		if st.stored != nil {
			waiting.Records = append(waiting.Records, recordset.Record{N: n, Address: b.index.Address(st.stored)})
		}
	}
	rows := func(set *prune.Set) *recordset.Located { return &set.Located }
	target := write.Target{Table: b.Table, By: b.index.By, Cascade: b.request.Deletion.cascades()}
	return target.FindBlocked(b.tx, lists.Map(writing, b.change), lists.Map(going, rows), append(lists.Map(staying, rows), waiting))
}

// pruneEarly gives the round the part of the plan's prune that need not wait, and returns what is blocked even so.
func (b *backlog) pruneEarly(plan, round *Plan, writing []*step) (write.Blocked, error) {
	blocked, err := b.findBlocked(writing, lists.Filter(b.pruned, func(set *prune.Set) bool { return !set.Retiring() }), nil)
	if plan.Approval() != "" {
		// The rest of the prune would need a token of its own.
		blocked.Deletes = nil
	}
	b.pruned = nil
	for _, r := range lists.Filter(plan.removals, func(r *removal) bool { return !r.forbidden }) {
		early, now, later := *r, *r.pruned, *r.pruned
		now.Records = lists.Filter(now.Records, func(row recordset.Record) bool { return !blocked.Deletes[row.Address] })
		later.Records = lists.Filter(later.Records, func(row recordset.Record) bool { return blocked.Deletes[row.Address] })
		early.pruned, early.kept = &now, map[int]bool{}
		maps.Copy(early.kept, r.kept)
		for _, row := range later.Records {
			early.kept[row.N] = true
		}
		round.removals, b.pruned = append(round.removals, &early), append(b.pruned, &later)
	}
	return blocked, err
}

// mayPruneEarly says that the prune is known in full, and can reach no waiting row. Without its key, such a row's claim
// would count as left over, and the scope of undeclared rows may depend on its lookups.
func (b *backlog) mayPruneEarly() bool {
	keyless := slices.ContainsFunc(slices.Collect(maps.Values(b.steps)), func(st *step) bool { return !st.row.Has(b.Key) })
	return !b.more && !keyless && !b.request.Deletion.cascades() && b.request.Undeclared != PruneUndeclared
}

// explain adds to a round's failure why no order could avoid it. A failure that a retry remembers has that already.
func (b *backlog) explain(err error) error {
	const advice = ". The rows in the way cannot be changed or removed before the new parents of the writer's rows are written, " +
		"so you may have to make the change in two steps"
	refused := fault.HasReason(err, v1.ReasonConstraintViolation) || fault.HasReason(err, v1.ReasonRowReferenced)
	if !b.stuck || !refused {
		return err
	}
	explained := *fault.As(err)
	explained.Message = strings.TrimSuffix(explained.Message, advice) + advice
	return &explained
}

// descendants takes the new rows that can be inserted without a plan for each generation, or returns nil. It leaves the
// last generation, which goes with the prune.
func (b *backlog) descendants(after *Plan) (*Plan, error) {
	// A parent's trigger may insert or change the rows that follow, which only another plan shows.
	if b.blocked || b.descendantsBlocked || b.Table.HasTriggers {
		return nil, nil
	}
	generations := lookup.Generations(b.waiting, func(r *declared.Row) bool {
		return b.steps[r.Index()].action == ActionInsert && r.Has(b.Key)
	})
	if len(generations) < 2 {
		return nil, nil
	}
	round, taken := &Plan{table: after.table, key: after.key, index: after.index}, map[*lookup.Wait]bool{}
	for n, generation := range generations[:len(generations)-1] {
		for _, w := range generation {
			st := *b.steps[w.Row().Index()]
			st.generation, taken[w] = n+1, true
			round.steps = append(round.steps, &st)
		}
	}
	blocked, err := b.findBlocked(round.steps, nil, b.pruned)
	if b.descendantsBlocked = len(blocked.Rows) > 0; err != nil || b.descendantsBlocked {
		return nil, err
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(w *lookup.Wait) bool { return taken[w] })
	for _, st := range round.steps {
		delete(b.steps, st.row.Index())
	}
	return round, nil
}

// next returns the rows to plan for the next round. A blocked row may be the parent of any other, so then it is all of them.
func (b *backlog) next() (ready []*declared.Row) {
	if !b.blocked {
		ready, b.waiting = lookup.NextGeneration(b.waiting)
		return ready
	}
	for _, n := range slices.Sorted(maps.Keys(b.steps)) {
		ready = append(ready, b.steps[n].row)
	}
	b.waiting = nil
	return ready
}
