package controllers

import (
	"cmp"
	"context"
	"errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func (r *writerReconciler) syncRows(ctx context.Context, w *v1.PostgresWriter, in *inputs, past *writerHistory) (postgres.Outcome, error) {
	// The lease comes first, so that a writer that waits for one does not read and parse its sources each time.
	lease, login, unavailable := r.connections.lease(ctx, in.conn, r.priority(w))
	if errors.Is(unavailable, postgres.ErrBusy) {
		return postgres.Outcome{}, unavailable
	}
	if unavailable == nil {
		defer lease.Release()
	}
	in.login = login
	request, err := r.request(ctx, w, in)
	if err = cmp.Or(err, unavailable); err != nil {
		return postgres.Outcome{}, err
	}
	return r.send(ctx, lease, w, in, past, request)
}

// priority is Routine for a pass that only looks for drift.
func (r *writerReconciler) priority(w *v1.PostgresWriter) postgres.Priority {
	if r.queue.unprompted(w) && w.Status.ObservedGeneration == w.Generation && w.Status.Phase != v1.WriterFailed {
		return postgres.Routine
	}
	return postgres.Awaited
}

func (r *writerReconciler) request(ctx context.Context, w *v1.PostgresWriter, in *inputs) (request postgres.SyncRequest, err error) {
	if in.sources, err = r.readSources(ctx, w, writerReferences(&w.Spec)); err != nil {
		return request, err
	}
	request = postgres.SyncRequest{
		Terms:            in.access.terms(w, r.options.ClusterID),
		Observe:          w.Spec.Mode == v1.ModeObserve,
		AdvanceSequences: w.Spec.SequencePolicy == v1.SequenceAdvance,
		AdoptOnlyBy:      in.access.adoptionKeys(&w.Spec),
		Living:           r.living,
	}
	request.Declaration, err = declare(w, in.table, in.sources)
	return request, err
}
