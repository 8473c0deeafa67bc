package controllers

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// recount remembers and announces what a successful sync did.
func (r *writerReconciler) recount(ctx context.Context, w *v1.PostgresWriter, in *inputs, past *writerHistory, outcome postgres.Outcome) {
	// After a restart, only a writer without sources is known to be unchanged.
	unchanged := past.inputs == in.sources.version ||
		past.inputs == "" && len(in.sources.data) == 0 && w.Status.Phase == v1.WriterSynced && w.Status.ObservedGeneration == w.Generation
	past.inputs, past.rewrites = in.sources.version, outcome.Rewrites
	moved := r.announceLeftRows(ctx, w, outcome)
	r.announceLostClaims(ctx, w, outcome, unchanged)
	if outcome.Total() == 0 {
		return
	}
	past.unreported = &v1.LastChange{
		Time: metav1.Now(), Inserted: count(outcome.Inserted), Updated: count(outcome.Updated), Deleted: count(outcome.Deleted),
	}
	if unchanged && !moved {
		rowsRepaired.Add(float64(outcome.Total()))
		r.warn(ctx, w, v1.ReasonDriftRepaired, fmt.Sprintf("%s had changed outside the writer: inserted %d, updated %d, deleted %d",
			outcome.Table, outcome.Inserted, outcome.Updated, outcome.Deleted))
		return
	}
	log.FromContext(ctx).Info("Wrote rows", "table", outcome.Table,
		"inserted", outcome.Inserted, "updated", outcome.Updated, "deleted", outcome.Deleted)
}

// announceLeftRows warns of rows that the writer no longer looks after, and says whether it has changed databases.
func (r *writerReconciler) announceLeftRows(ctx context.Context, w *v1.PostgresWriter, outcome postgres.Outcome) bool {
	for _, left := range outcome.Abandoned {
		r.warn(ctx, w, v1.ReasonRowsAbandoned, fmt.Sprintf(
			"left %s in %s, from an earlier writer of this name or a table that is no longer allowed; %s",
			plural(left.Rows, "row"), left.Table, abandonedRemedy))
	}
	moved := w.Status.Rows > 0 && w.Status.LedgerID != "" && w.Status.LedgerID != outcome.LedgerID
	if moved {
		// The old host and database came from a Secret, so the ledger's id has to stand for them.
		r.warn(ctx, w, v1.ReasonRowsAbandoned, fmt.Sprintf(
			"%s now leads to another database; left %s in %s of the previous one, where postgreswriter.format has id %s",
			&connection{key: connectionKey(w)}, plural(int(w.Status.Rows), "row"), w.Status.Table, w.Status.LedgerID))
	}
	return moved
}

// announceLostClaims warns of claims that a migration has ended, or has taken along to a table that the writer did not name.
func (r *writerReconciler) announceLostClaims(ctx context.Context, w *v1.PostgresWriter, outcome postgres.Outcome, drift bool) {
	const wayBack = "To take such rows back, or to have them deleted, declare them in a writer with adoptionPolicy TakeOver"
	named := cmp.Or(w.Status.Table, w.Spec.Table)
	if outcome.Lapsed {
		r.warn(ctx, w, v1.ReasonRowsAbandoned, fmt.Sprintf("its claims in %s ended when that table, or a column of its key or primary key, "+
			"was dropped or replaced. Any of their rows that remain, there or in a copy, are no longer held. %s", named, wayBack))
	}
	for _, ended := range outcome.Released {
		table := cut(ended.Table, v1.MaxTableLength)
		if w.Status.Table != "" && table != w.Status.Table && ended.Table != outcome.Table {
			r.warn(ctx, w, v1.ReasonRowsAbandoned, fmt.Sprintf("its claims had followed %s, which was renamed to %s; "+
				"there it deleted %d of its %s. It did not delete any copies of them in a new table %[1]s. %[5]s",
				named, table, ended.Deleted, plural(ended.Rows, "row"), wayBack))
		}
		// A row that the application has deleted, and a sync has put back, is reported as drift.
		if ended.Missing > 0 && (!drift || ended.Missing > outcome.Inserted) {
			r.warn(ctx, w, v1.ReasonRowsAbandoned, fmt.Sprintf("%s that it held in %s could not be found by primary key and key. "+
				"Unless they were deleted, a migration or the application has changed those, and they remain. %s",
				plural(ended.Missing, "row"), table, wayBack))
		}
	}
}

const abandonedRemedy = "declare them in a writer of this name, adopt them, or delete them by hand"
