package postgres

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/write"
)

// applier carries out plans: the rows first, then the claims on them as they turned out.
type applier struct {
	*snapshot
	tx       *session.Tx
	executor *write.Executor
	// rewrites collects what triggers made of the written values.
	rewrites Rewrites
	provenance
}

// apply takes a plan in which no row waits, or one of descendants. all are the declared rows, planned or not, and more says
// that another plan follows. It returns each pending step's row as it is stored now.
func (a *applier) apply(plan *Plan, all []*declared.Row, more bool) ([]*recordset.Stored, error) {
	steps, writer := plan.pending(), a.ledger.Writer(a.tx)
	// Should the history or the ledger refuse this, no row has drawn an id yet.
	recording, err := a.record(plan)
	if err != nil {
		return nil, err
	}
	if len(steps) > 0 {
		if err := writer.EnsureHolder(a.claims, a.index); err != nil {
			return nil, err
		}
	}
	written, err := a.writeRows(plan, all, more)
	if err != nil {
		return nil, err
	}
	if err := recording.finish(written); err != nil {
		return nil, err
	}
	after := lists.Map(steps, func(st *step) *recordset.Stored { return st.stored })
	for i, st := range steps {
		if st.writes() {
			after[i], written = written[0], written[1:]
		}
	}
	recordRemovals(writer, a.claims, plan.removals)
	return after, writer.ClaimRows(a.claims, a.index, func(yield func(ledger.ClaimedRow) bool) {
		for i, st := range steps {
			claimed := ledger.ClaimedRow{After: after[i], Claim: st.claim, Origin: st.origin}
			if st.action == ActionUpdate {
				claimed.Before = st.stored
			}
			if !yield(claimed) {
				return
			}
		}
	})
}

// writeRows returns the inserted and updated rows as they are stored now, in the order of their steps.
func (a *applier) writeRows(plan *Plan, all []*declared.Row, more bool) ([]*recordset.Stored, error) {
	steps, counts := lists.Filter(plan.steps, (*step).writes), plan.Counts()
	target := write.Target{Table: a.Table, By: a.index.By, Cascade: a.request.Deletion.cascades()}
	// A trigger may change a row after its statement has returned it, and so may a foreign key on an update or a delete.
	returnsFinalRows := a.Table.Inert || !a.Table.HasTriggers && counts.Total() == counts.Inserted
	// Without a unique index, only reading back shows that the application has meanwhile stored a row with a new key.
	returnsFinalRows = returnsFinalRows && (a.Table.KeepsUnique(a.Key) || !slices.ContainsFunc(steps, a.takesNewKey))
	if returnsFinalRows {
		target.Returning = a.index.Reads()
	}
	changes := lists.Map(steps, a.change)
	if err := a.execute(target, changes, plan.pruned(), more); err != nil {
		return nil, err
	}
	if len(steps) > 0 && steps[0].generation > 0 {
		if err := lookup.Answer(a.db, a.parents, lists.Map(steps, func(st *step) *lookup.Wait { return st.wait })); err != nil {
			return nil, err
		}
	}
	if target.Cascade && counts.Deleted > 0 {
		if err := a.checkSurvivors(all); err != nil {
			return nil, err
		}
	}
	if returnsFinalRows {
		return lists.Map(changes, func(c *write.Row) *recordset.Stored { return c.Result }), nil
	}
	// Only a trigger can make an insert store something else.
	return a.readBack(steps, a.Table.HasTriggers || counts.Updated > 0)
}

// change is the write for a step that inserts or updates.
func (a *applier) change(st *step) *write.Row {
	if st.generation > 0 {
		return &write.Row{Row: st.row, Generation: st.generation, Subqueries: st.wait.Subqueries()}
	}
	if st.action == ActionInsert {
		return &write.Row{Row: st.row}
	}
	at := a.index.Address(st.stored)
	if st.claim != nil && st.claim.Address() == at {
		// Keys may be long, so only one copy is kept.
		at = st.claim.Address()
	}
	return &write.Row{Row: st.row, At: at, Changed: st.changed}
}

// execute gives the target the retirements that it can address, so that they are ordered with its other updates.
func (a *applier) execute(target write.Target, changes []*write.Row, pruned []*prune.Set, more bool) error {
	var apart []*prune.Set
	for _, set := range pruned {
		if set.Retiring() && set.Table == target.Table && slices.Equal(set.By.Identity, target.By.Identity) && slices.Equal(set.By.Key, a.Key) {
			changes = slices.Concat(set.Updates(), changes)
		} else {
			apart = append(apart, set)
		}
	}
	writes, err := pruneWrites(a.tx, apart)
	if err != nil {
		return err
	}
	if writes, err = target.Writes(a.tx, writes, changes); err != nil {
		return err
	}
	if err := a.executor.Write(a.tx, a.tables, writes, more); err != nil {
		return withoutCascadeAdvice(err, target.Cascade)
	}
	return checkRetired(a.db, pruned)
}

func (a *applier) takesNewKey(st *step) bool {
	return st.action == ActionInsert || slices.ContainsFunc(st.changed, func(c *catalog.Column) bool { return slices.Contains(a.Key, c) })
}

// checkSurvivors refuses a cascade that has taken declared rows with it.
func (a *applier) checkSurvivors(all []*declared.Row) error {
	found, err := recordset.Matcher{Table: a.Table, Key: a.Key}.Match(a.db, all)
	if fault.Is[recordset.AmbiguousMatchError](err) {
		return session.ErrRaced
	}
	gone := slices.Index(found, nil)
	if err == nil && gone >= 0 {
		return fault.New(v1.ReasonRowReferenced,
			"%s refers to a row that is to be deleted, and would go with it; remove it too, or give it another parent",
			all[gone].Labelled(a.Key))
	}
	return err
}

// readBack finds written rows by their keys.
func (a *applier) readBack(steps []*step, compare bool) ([]*recordset.Stored, error) {
	found, err := a.match(steps, compare)
	if err != nil {
		return nil, err
	}
	for i, stored := range found {
		if stored == nil {
			return nil, fault.New(v1.ReasonInvalidKey,
				"%s is not found by its key once written, so a trigger changes column %s; declare the key as it is stored, or choose another",
				steps[i].row.Labelled(a.Key), catalog.ColumnList(a.Key))
		}
		for _, d := range stored.Differs {
			a.rewrites[a.fingerprint(stored, d)] = d.Cell.Column.String()
		}
	}
	return found, nil
}
