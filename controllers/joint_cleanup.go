package controllers

import (
	"context"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

const maxJointRows = 10

// mayCleanUpJointly picks the deletions that are small, and likely to go well.
func mayCleanUpJointly(w *v1.PostgresWriter) bool {
	return deleting(w) && holdsFinalizer(w) && w.Status.Phase == v1.WriterSynced && w.Status.Rows > 0 && w.Status.Rows <= maxJointRows &&
		w.Spec.Mode != v1.ModeObserve && w.Spec.DeclaresRows() && !w.Spec.Suspend
}

// cleanUpJointly takes along the writers for which cleanUp, going by the same answers, would come to the same terms.
func (d *deletion) cleanUpJointly(ctx context.Context, lease *postgres.Lease, terms postgres.Terms) (postgres.Outcome, bool) {
	fits := func(w *v1.PostgresWriter) bool {
		return mayCleanUpJointly(w) && w.Spec.DeletionPolicy == d.writer.Spec.DeletionPolicy &&
			d.granted.terms(w, "").Adoption == terms.Adoption
	}
	// A deletion may not go by answers that are older than itself.
	since := d.reading.began
	return d.lead(ctx, d.writer, since, fits, func(ctx context.Context, joint *jointPass, companions []*companion) postgres.Outcomes {
		var others []postgres.Owner
		confirmations := []func() error{func() error { return d.confirmWriter(ctx, d.writer) }}
		for _, c := range companions {
			others = append(others, ownerOf(c.writer, d.options.ClusterID))
			confirmations = append(confirmations, func() error { return d.confirmWriter(ctx, c.writer) })
		}
		terms.BeforeWrite = joint.confirming(confirmations)
		return lease.CleanupJointly(ctx, terms, others)
	})
}

// finalizeWith is finalize for a writer that a joint pass has cleaned up.
func (r *writerReconciler) finalizeWith(ctx context.Context, w *v1.PostgresWriter, past *writerHistory, outcome postgres.Outcome) result {
	d := &deletion{writerReconciler: r, writer: w}
	d.recount(ctx, outcome)
	return result{written: d.written, err: d.conclude(ctx, past, nil)}
}
