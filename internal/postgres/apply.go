package postgres

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// applier carries out plans: the rows first, then the claims on them as they turned out.
type applier struct {
	*snapshot
	tx       *session
	executor *executor
	// rewrites collects what triggers made of the written values.
	rewrites Rewrites
}

// apply takes a plan in which no row waits. all are the declared rows, planned or not, and more says that another plan
// follows. It returns each pending step's row as it is stored now.
func (a *applier) apply(plan *Plan, all []*row, more bool) ([]*storedRow, error) {
	steps, writer := plan.pending(), a.ledger.Writer(a.tx)
	// Should the ledger refuse this, no row has drawn an id yet.
	if len(steps) > 0 {
		if err := writer.ensureHolder(a.claims, a.index); err != nil {
			return nil, err
		}
	}
	written, err := a.writeRows(plan, all, more)
	if err != nil {
		return nil, err
	}
	after := lists.Map(steps, func(st *step) *storedRow { return st.stored })
	for i, st := range steps {
		if st.writes() {
			after[i], written = written[0], written[1:]
		}
	}
	if err := recordRemovals(writer, a.claims, plan.removals); err != nil {
		return nil, err
	}
	return after, writer.claimRows(a.claims, a.index, func(yield func(claimedRow) bool) {
		for i, st := range steps {
			claimed := claimedRow{after: after[i], claim: st.claim, origin: st.origin}
			if st.action == ActionUpdate {
				claimed.before = st.stored
			}
			if !yield(claimed) {
				return
			}
		}
	})
}

// writeRows returns the inserted and updated rows as they are stored now, in the order of their steps.
func (a *applier) writeRows(plan *Plan, all []*row, more bool) ([]*storedRow, error) {
	steps, counts := lists.Filter(plan.steps, (*step).writes), plan.Counts()
	target := writeTarget{table: a.table, by: a.index.by, cascade: a.request.Deletion.cascades()}
	// A trigger may change a row after its statement has returned it, and so may a foreign key on an update or a delete.
	returnsFinalRows := a.table.Inert || !a.table.HasTriggers && counts.Total() == counts.Inserted
	if returnsFinalRows {
		target.returning = a.index.reads()
	}
	changes := lists.Map(steps, func(st *step) *rowWrite {
		if st.action == ActionInsert {
			return &rowWrite{row: st.row}
		}
		return &rowWrite{row: st.row, at: a.index.address(st.stored), changed: st.changed}
	})
	writes, err := removalWrites(a.tx, plan.removals, a.request.Deletion)
	if err != nil {
		return nil, err
	}
	if writes, err = target.writes(a.tx, writes, changes); err != nil {
		return nil, err
	}
	if err := a.executor.write(a.tx, a.tables, writes, more); err != nil {
		return nil, err
	}
	if target.cascade && counts.Deleted > 0 {
		if err := a.checkSurvivors(all); err != nil {
			return nil, err
		}
	}
	if returnsFinalRows {
		return lists.Map(changes, func(c *rowWrite) *storedRow { return c.result }), nil
	}
	// Only a trigger can make an insert store something else.
	return a.readBack(steps, a.table.HasTriggers || counts.Updated > 0)
}

// checkSurvivors refuses a cascade that has taken declared rows with it.
func (a *applier) checkSurvivors(all []*row) error {
	found, err := matcher{table: a.table, key: a.key}.match(a.db, all)
	if fault.Is[ambiguousMatchError](err) {
		return errRaced
	}
	gone := slices.Index(found, nil)
	if err == nil && gone >= 0 {
		return fault.New(v1.ReasonRowReferenced,
			"%s refers to a row that is to be deleted, and would go with it; remove it too, or give it another parent",
			all[gone].labelled(a.key))
	}
	return err
}

// readBack finds written rows by their keys.
func (a *applier) readBack(steps []*step, compare bool) ([]*storedRow, error) {
	found, err := a.match(steps, compare)
	if err != nil {
		return nil, err
	}
	for i, stored := range found {
		if stored == nil {
			return nil, fault.New(v1.ReasonInvalidKey,
				"%s is not found by its key once written, so a trigger changes column %s; declare the key as it is stored, or choose another",
				steps[i].row.labelled(a.key), columnListing(a.key))
		}
		for _, d := range stored.differs {
			a.rewrites[a.fingerprint(stored, d)] = d.cell.column.String()
		}
	}
	return found, nil
}
