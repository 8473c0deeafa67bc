package controllers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// writerReconciler keeps a PostgresWriter's rows true, and cleans them up.
type writerReconciler struct {
	cluster
	announcer
	options     Options
	connections *connections
	histories   memory[writerHistory]
	queue       triage
	budget      *memoryBudget
	late        lateCleanups
}

type writerHistory struct {
	history
	// inputs is the version of the spec and sources that were last in sync, which tells drift from an edit.
	inputs   string
	rewrites postgres.Rewrites
	// unreported is a committed change that has not reached the status yet.
	unreported *v1.LastChange
	// deadline is when a blocked deletion gives up, if it ever does.
	deadline time.Time
	// failedWrite keeps retries from repeating a write in vain, until syncRequest, an annotation's value, changes.
	failedWrite *postgres.FailedWrite
	syncRequest string
	// finalizerSeen is when the wait before the first write began.
	finalizerSeen time.Time
}

// result is how a pass went. It may have all fields: the rows can commit and the output then fail.
type result struct {
	// outcome is a sync's.
	outcome *postgres.Outcome
	written postgres.Counts
	took    time.Duration
	err     error
}

func (r *writerReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	retryLate := r.cleanUpLate(ctx, request.NamespacedName)
	next, err := r.reconcile(ctx, request.NamespacedName)
	if err == nil && retryLate > 0 && (next.RequeueAfter == 0 || retryLate < next.RequeueAfter) {
		next.RequeueAfter = retryLate
	}
	return next, err
}

func (r *writerReconciler) reconcile(ctx context.Context, key client.ObjectKey) (ctrl.Result, error) {
	w, past, err := r.load(ctx, key)
	if w == nil {
		return ctrl.Result{}, err
	}
	start := time.Now()
	done := r.act(ctx, w, past)
	done.took = time.Since(start)
	return r.report(ctx, w, past, done), nil
}

func (r *writerReconciler) act(ctx context.Context, w *v1.PostgresWriter, past *writerHistory) result {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	requested := w.Annotations[v1.SyncRequestedAtAnnotation]
	if requested != past.syncRequest {
		past.syncRequest, past.failedWrite = requested, nil
	}
	switch err := r.mendFinalizers(ctx, w); {
	case err != nil:
		return result{err: err}
	case deleting(w):
		return r.finalize(ctx, w, past)
	case w.Spec.Suspend:
		return result{}
	}
	return r.sync(ctx, w, past)
}

func (r *writerReconciler) load(ctx context.Context, key client.ObjectKey) (*v1.PostgresWriter, *writerHistory, error) {
	w, past := &v1.PostgresWriter{}, r.histories.of(key)
	if err := r.readOwnWrites(ctx, key, w, &past.history); err != nil {
		if apierrors.IsNotFound(err) {
			r.histories.forget(key)
		}
		return nil, nil, client.IgnoreNotFound(err)
	}
	if past.uid != w.UID {
		// A namesake starts afresh.
		*past = writerHistory{history: history{uid: w.UID}}
	}
	return w, past, nil
}
