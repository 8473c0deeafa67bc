package controllers

import (
	"cmp"
	"context"
	"errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

func (r *writerReconciler) syncRows(ctx context.Context, w *v1.PostgresWriter, in *inputs, past *writerHistory) (postgres.Outcome, error) {
	// The lease comes first, so that a writer that waits for one does not read and parse its sources each time.
	lease, login, unavailable := r.connections.lease(ctx, in.conn, r.priority(w))
	if errors.Is(unavailable, pool.ErrBusy) {
		return postgres.Outcome{}, unavailable
	}
	if unavailable == nil {
		defer lease.Release()
	}
	in.login = login
	memory := r.openMemory(w)
	defer memory.Close()
	defer in.sources.dropContent()
	request, err := r.request(ctx, w, in, memory)
	if err = cmp.Or(err, unavailable); err != nil {
		return postgres.Outcome{}, err
	}
	return r.send(ctx, lease, w, in, past, request)
}

// priority is Routine for a pass that only looks for drift.
func (r *writerReconciler) priority(w *v1.PostgresWriter) pool.Priority {
	if r.queue.unprompted(w) && w.Status.ObservedGeneration == w.Generation && w.Status.Phase != v1.WriterFailed {
		return pool.Routine
	}
	return pool.Awaited
}

func (r *writerReconciler) request(
	ctx context.Context, w *v1.PostgresWriter, in *inputs, memory *passMemory,
) (request postgres.Request, err error) {
	request = postgres.Request{
		Policy:           in.access.terms(w, r.options.ClusterID),
		Observe:          w.Spec.Mode == v1.ModeObserve,
		AdvanceSequences: w.Spec.SequencePolicy == v1.SequenceAdvance,
		AdoptOnlyBy:      in.access.adoptionKeys(&w.Spec),
		OwnerExists:      r.living,
	}
	request.ReserveClaims = memory.reserveClaims
	request.Declaration, err = r.readDeclaration(ctx, w, in, memory)
	return request, err
}

// readDeclaration reads the writer's sources and parses its rows, as far as there is memory for them.
func (r *writerReconciler) readDeclaration(
	ctx context.Context, w *v1.PostgresWriter, in *inputs, memory *passMemory,
) (declaration declared.Declaration, err error) {
	var size int64
	if in.sources, size, err = r.readWriterSources(ctx, w, memory); err != nil {
		return declaration, err
	}
	if err := memory.reserve(size + documentFootprint(&w.Spec, in.sources)); err != nil {
		return declaration, err
	}
	if declaration, err = declare(w, in.table, in.sources); err != nil {
		return declaration, err
	}
	return declaration, memory.reserveDeclaration(declaration)
}
