package postgres

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// This file tells the history of a plan's writes.

// History says whether an owner's writes are recorded, and as what.
type History struct {
	history.Retention
	Generation int64
	// Unchanged says that the declaration is the one that was last in sync, so that any write repairs drift.
	Unchanged bool
	// Columns comes from the owner's previous Outcome.
	Columns history.Columns
}

// provenance is what a sync's entries have in common, beyond its request.
type provenance struct {
	cause   history.Cause
	columns history.Columns
}

// recording is the history of one plan. Its zero value records nothing.
type recording struct {
	recorder *history.Recorder
	// written are the inserted and updated rows, once they are.
	written []*recordset.Stored
}

// recordPrunes starts a recording, ahead of the plan's writes.
func (t *Policy) recordPrunes(tx *session.Tx, plan *Plan, cause history.Cause, columns history.Columns) (r *recording, err error) {
	r = &recording{}
	if t.History.Period == 0 || plan.Counts().Total() == 0 {
		return r, nil
	}
	r.recorder, err = history.NewRecorder(tx, history.Author{
		Retention: t.History.Retention, Owner: t.Owner, Generation: t.History.Generation, Cause: cause, Columns: columns,
	})
	for _, set := range plan.pruned() {
		if err == nil {
			err = r.recorder.Before(pruneBatch(set, columns))
		}
	}
	return r, err
}

func pruneBatch(set *prune.Set, known history.Columns) history.Batch {
	batch := history.Batch{Kind: history.Deletes, Table: set.Table, By: set.By, Key: set.Key, SecretKey: set.SecretKey, Len: len(set.Records)}
	if set.Retiring() {
		batch.Kind = history.Updates
		batch.Change = func(n int) history.Change {
			r := set.Records[n]
			return history.Change{Action: string(ActionRetire), Before: r.Address, After: r.Address.RowKey, Columns: columnsOf(set.Due(r))}
		}
		return batch
	}
	plain := lists.Filter(set.Table.Columns, known.IsPlain)
	batch.Change = func(n int) history.Change {
		return history.Change{Action: string(ActionDelete), Before: set.Records[n].Address, Columns: plain}
	}
	return batch
}

func columnsOf(cells []declared.Cell) []*catalog.Column {
	return lists.Map(cells, func(c declared.Cell) *catalog.Column { return c.Column })
}

// recordCleanup starts the recording of a deleted owner's plan.
func (t *Policy) recordCleanup(tx *session.Tx, plan *Plan) (*recording, error) {
	return t.recordPrunes(tx, plan, history.Deletion, t.History.Columns)
}

// record starts the recording of all of a sync's plan.
func (a *applier) record(plan *Plan) (*recording, error) {
	r, err := a.request.recordPrunes(a.tx, plan, a.cause, a.columns)
	if err != nil || r.recorder == nil {
		return r, err
	}
	steps, places := lists.Filter(plan.steps, (*step).writes), map[Action][]int{}
	for n, st := range steps {
		places[st.action] = append(places[st.action], n)
	}
	batch := func(kind history.Kind, places []int) history.Batch {
		return history.Batch{
			Kind: kind, Table: a.Table, By: a.index.By, Key: a.Key, Len: len(places),
			Change: func(n int) history.Change {
				change := a.historyOf(steps[places[n]])
				if r.written != nil {
					change.After = a.index.Address(r.written[places[n]]).RowKey
				}
				return change
			},
		}
	}
	if err := r.recorder.Before(batch(history.Updates, places[ActionUpdate])); err != nil {
		return nil, err
	}
	return r, r.recorder.Before(batch(history.Inserts, places[ActionInsert]))
}

func (a *applier) historyOf(st *step) history.Change {
	if st.action == ActionInsert {
		return history.Change{Action: string(ActionInsert), Columns: columnsOf(st.row.Declared)}
	}
	change := history.Change{Action: string(ActionUpdate), Before: a.index.Address(st.stored), Columns: st.changed}
	if st.renamed != nil {
		change.Action = string(ActionRename)
	}
	// What a predecessor or a copy's original has written may have come from a Secret.
	change.HideOld = (st.claim != nil || a.request.CopyOf.IsSet()) && !a.claims.Owns(st.claim)
	return change
}

// finish takes the inserted and updated rows, in the order of their steps.
func (r *recording) finish(written []*recordset.Stored) error {
	if r.recorder == nil {
		return nil
	}
	r.written = written
	return r.recorder.After()
}

// prepareHistory comes before the sync has claimed a row. An owner that holds none has none that could drift.
func (s *syncer) prepareHistory() {
	settings := &s.request.History
	s.columns, s.cause = settings.Columns.With(s.Binding), history.Declaration
	if settings.Unchanged && s.claims.Holding() {
		s.cause = history.Drift
	}
	s.outcome.Columns = s.columns
	switch {
	case settings.Period == 0:
		// Only secrets have to be remembered for a history that starts later.
		s.outcome.Columns.Plain = nil
	case len(s.Rows) > 0 && s.blocked == nil:
		// A column that no row declares any more is the application's after this sync.
		s.outcome.Columns = history.Columns{Concealed: s.columns.Concealed}.With(s.Binding)
	}
}
