package controllers

import (
	"context"
	"errors"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The API server looks for finalizers once, at the start of a DELETE. If ours is stored just after that, the writer is
// removed all the same, and no cleanup is asked for. Two things keep that from leaving rows behind:
//
//   - A writer's first write waits until such a DELETE would have ended, and then reads the writer again. This holds
//     even if the operator is killed.
//   - If the DELETE takes longer still, the rows are cleaned up from the writer's last watch event.

// FirstWriteDelay is how long a writer has had its finalizer before it writes its first row.
const FirstWriteDelay = time.Second

// lateCleanupTimeout is how long the cleanup of a removed writer is retried. It has no status in which to say why it waits.
const lateCleanupTimeout = 10 * time.Minute

// tooEarlyError puts a pass off, without a verdict and without holding a worker.
type tooEarlyError struct{ wait time.Duration }

func (tooEarlyError) Error() string { return "the writer has only just got its finalizer" }

// checkFirstWriteDelay is for a writer that is known to have the finalizer. After a restart the delay starts over.
func (h *writerHistory) checkFirstWriteDelay() error {
	if h.finalizerSeen.IsZero() {
		h.finalizerSeen = time.Now()
	}
	wait := FirstWriteDelay - time.Since(h.finalizerSeen)
	if wait > 0 {
		return tooEarlyError{wait}
	}
	return nil
}

// lateCleanup is the cleanup of a writer that a DELETE removed in spite of its finalizer.
type lateCleanup struct {
	writer *v1.PostgresWriter
	since  time.Time
	past   writerHistory
}

// lateCleanups holds them by the writer's name.
type lateCleanups struct {
	mu      sync.Mutex
	pending map[client.ObjectKey][]*lateCleanup
}

// handler notes the writers that were removed with the finalizer and with no deletion timestamp. One whose finalizer was
// removed by hand looks different. So might one whose last event was missed, which is therefore left alone.
func (l *lateCleanups) handler() handler.EventHandler {
	return handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
		w, ok := e.Object.(*v1.PostgresWriter)
		if ok && !e.DeleteStateUnknown && holdsFinalizer(w) && !deleting(w) {
			l.add(&lateCleanup{writer: w.DeepCopy(), since: time.Now()})
			q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(w)})
		}
	}}
}

func (l *lateCleanups) add(late *lateCleanup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := client.ObjectKeyFromObject(late.writer)
	if l.pending == nil {
		l.pending = map[client.ObjectKey][]*lateCleanup{}
	}
	l.pending[key] = append(l.pending[key], late)
}

func (l *lateCleanups) take(key client.ObjectKey) []*lateCleanup {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer delete(l.pending, key)
	return l.pending[key]
}

// cleanUpLate attempts the late cleanups under a name. It returns when to try again, or 0 if none is left.
func (r *writerReconciler) cleanUpLate(ctx context.Context, key client.ObjectKey) (retryAfter time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	for _, late := range r.late.take(key) {
		d := &deletion{writerReconciler: r, writer: late.writer, past: &late.past, removed: true}
		err := d.cleanUp(ctx)
		recordRows(d.written)
		switch {
		case err == nil:
		case time.Since(late.since) < lateCleanupTimeout && worthRetrying(err):
			r.late.add(late)
			retryAfter = late.past.next(true, maxBackoff).RequeueAfter
		default:
			r.warn(ctx, late.writer, v1.ReasonRowsAbandoned,
				"it was deleted just as it got its finalizer, and left any rows that it wrote, because "+whyNotCleaned(err))
		}
	}
	return retryAfter
}

// worthRetrying is false if the rows are to stay, or the connection has gone as well.
func worthRetrying(err error) bool {
	if _, abandoned := errors.AsType[abandonment](err); abandoned {
		return false
	}
	return failureOf(err).reason != v1.ReasonConnectionNotFound
}

func whyNotCleaned(err error) string {
	if why, abandoned := errors.AsType[abandonment](err); abandoned {
		return string(why)
	}
	return failureOf(err).message
}
