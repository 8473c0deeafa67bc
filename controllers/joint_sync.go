package controllers

import (
	"context"
	"time"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// maySyncJointly picks the new writers of one row that need nothing but their spec.
func maySyncJointly(w *v1.PostgresWriter) bool {
	spec := &w.Spec
	return !deleting(w) && len(w.Finalizers) == 0 && w.Status.Phase == v1.WriterPending && spec.Mode != v1.ModeObserve && !spec.Suspend &&
		spec.Rows == nil && len(spec.Lookups) == 0 && spec.Output == nil && len(writerReferences(spec)) == 0
}

// syncJointly takes along the writers whose own pass, begun now, would use the same session.
func (r *writerReconciler) syncJointly(
	pass context.Context, lease *postgres.Lease, w *v1.PostgresWriter, in *inputs, request postgres.SyncRequest,
) (postgres.Outcome, bool) {
	if !maySyncJointly(w) || in.conn.object != nil && !r.connections.knownSaved(pass, in.conn.object, in.login) {
		// They would all try to save the credentials.
		return postgres.Outcome{}, false
	}
	return r.lead(pass, w, time.Now(), maySyncJointly, func(ctx context.Context, joint *jointPass, companions []*companion) postgres.Outcomes {
		requests := []postgres.SyncRequest{request}
		for _, c := range companions {
			if c.inputs = r.inputsLike(ctx, c.writer, in); c.inputs == nil {
				continue
			}
			if theirs, err := r.request(ctx, c.writer, c.inputs); err == nil {
				requests = append(requests, theirs)
			}
		}
		var confirmations []func() error
		for _, each := range requests {
			// The joint pass's time must not run out between storing a finalizer and taking it back.
			confirmations = append(confirmations, func() error { return each.BeforeWrite(pass, false) })
		}
		requests[0].BeforeWrite = joint.confirming(confirmations)
		return lease.SyncJointly(ctx, requests)
	})
}

// inputsLike returns the writer's inputs, or nil unless it may sync, through the same connection and login as in model.
func (r *writerReconciler) inputsLike(ctx context.Context, w *v1.PostgresWriter, model *inputs) *inputs {
	in, err := r.authorize(ctx, w)
	if err != nil || in.conn.object != nil && specVersion(in.conn.object) != specVersion(model.conn.object) {
		return nil
	}
	if in.login, err = r.connections.endpoint(ctx, in.conn); err != nil || in.login != model.login {
		return nil
	}
	return in
}
