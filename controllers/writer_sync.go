package controllers

import (
	"cmp"
	"context"
	"errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// inputs is what one sync of a writer works from.
type inputs struct {
	table   catalog.TableName
	conn    *connection
	access  access
	login   endpoint.Endpoint
	sources sources
}

func (r *writerReconciler) sync(ctx context.Context, w *v1.PostgresWriter, past *writerHistory) result {
	in, err := r.authorize(ctx, w)
	if err != nil {
		return result{err: err}
	}
	outcome, err := r.syncRows(ctx, w, in, past)
	if outcome.Holding && w.Spec.Mode != v1.ModeObserve {
		err = cmp.Or(r.storeFinalizer(ctx, w), err)
	}
	if err != nil {
		return result{err: blameSources(err, &w.Spec)}
	}
	return r.settle(ctx, w, in, past, outcome)
}

// send hands a finished request to the database, with what earlier passes have learnt.
func (r *writerReconciler) send(
	ctx context.Context, lease *pool.Lease, w *v1.PostgresWriter, in *inputs, past *writerHistory, request postgres.Request,
) (postgres.Outcome, error) {
	request.Rewrites, request.FailedWrite = past.rewrites, past.failedWrite
	request.BeforeWrite = func(ctx context.Context, holding bool) error { return r.confirm(ctx, w, in, past, holding) }
	outcome, err := postgres.Sync(ctx, lease, request)
	past.failedWrite = outcome.FailedWrite
	return outcome, err
}

// settle does what remains once the rows are in sync.
func (r *writerReconciler) settle(
	ctx context.Context, w *v1.PostgresWriter, in *inputs, past *writerHistory, outcome postgres.Outcome,
) result {
	done := result{outcome: &outcome}
	if w.Spec.Mode != v1.ModeObserve {
		done.written = outcome.Counts
		r.recount(ctx, w, in, past, outcome)
	}
	done.err = r.publish(ctx, w, &outcome)
	return done
}

// authorize checks everything that needs neither a source nor the database.
func (r *writerReconciler) authorize(ctx context.Context, w *v1.PostgresWriter) (in *inputs, err error) {
	if err := w.Spec.Validate(); err != nil {
		return nil, invalidSpec("%v", err)
	}
	if err := checkOutput(&w.Spec); err != nil {
		return nil, err
	}
	in = &inputs{}
	if in.table, err = catalog.ParseTableName(w.Spec.Table); err != nil {
		return nil, err
	}
	if in.conn, err = r.connections.find(ctx, r.cached, connectionKey(w)); err != nil {
		return nil, err
	}
	if in.access, err = r.connections.access(ctx, r.cached, in.conn, w.Namespace); err != nil {
		return nil, err
	}
	if in.conn.object != nil && deleting(in.conn.object) && !holdsFinalizer(w) {
		return nil, closing(in.conn)
	}
	return in, cmp.Or(in.access.permit(&w.Spec, in.conn), in.access.tables.Screen(in.table))
}

func closing(conn *connection) error {
	return fail(v1.ReasonConnectionNotFound, "%s is being deleted and takes no new writers; create it again once it is gone", conn)
}

// blameSources keeps a bad value from stalling a writer whose Secret or ConfigMap may be what has to change.
func blameSources(err error, spec *v1.PostgresWriterSpec) error {
	database, ok := errors.AsType[*fault.Error](err)
	if !ok || len(writerReferences(spec)) == 0 ||
		database.Reason == v1.ReasonInvalidSpec || database.Reason == v1.ReasonNotAllowed {
		return err
	}
	retried := failureOf(database)
	retried.stalled = false
	return retried
}
