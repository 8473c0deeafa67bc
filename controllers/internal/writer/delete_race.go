package writer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/metrics"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/requeue"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// This file has the two defences against a DELETE that overtakes the finalizer, which the package comment describes.
const (
	// firstWriteDelay is how long a writer has had its finalizer before it writes its first row.
	firstWriteDelay = time.Second
	// lateCleanupTimeout is how long the cleanup of a removed writer is retried. It has no status in which to say why it waits.
	lateCleanupTimeout = 10 * time.Minute
)

// checkFirstWriteDelay is for a writer that is known to have the finalizer. After a restart the delay starts over.
func checkFirstWriteDelay(s *state) error {
	if s.finalizerSeen.IsZero() {
		s.finalizerSeen = time.Now()
	}
	wait := firstWriteDelay - time.Since(s.finalizerSeen)
	if wait > 0 {
		return requeue.TooEarlyError{Wait: wait}
	}
	return nil
}

// lateCleanup is the cleanup of a writer that a DELETE removed in spite of its finalizer.
type lateCleanup struct {
	w     *v1.PostgresWriter
	since time.Time
	state state
}

// lateCleanups holds them by the writer's name.
type lateCleanups struct {
	mu      sync.Mutex
	pending map[client.ObjectKey][]*lateCleanup
}

// onDelete queues a writer that was removed with the finalizer and without a deletion timestamp. If its last event was
// missed, the finalizer may have been removed by hand to keep the rows, so such a writer is left alone.
func (l *lateCleanups) onDelete(_ context.Context, e event.DeleteEvent, queue kube.Queue) {
	w, ok := e.Object.(*v1.PostgresWriter)
	if ok && !e.DeleteStateUnknown && kube.NeedsCleanup(w) && !kube.Deleting(w) {
		l.add(&lateCleanup{w: w.DeepCopy(), since: time.Now()})
		queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(w)})
	}
}

func (l *lateCleanups) add(late *lateCleanup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := client.ObjectKeyFromObject(late.w)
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

// run attempts the late cleanups under a name. It returns when to try again, or 0 if none is left.
func (l *lateCleanups) run(ctx context.Context, config *Config, key client.ObjectKey) (retryAfter time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, kube.ReconcileTimeout)
	defer cancel()
	for _, late := range l.take(key) {
		c := &cleanup{Config: config, w: late.w, state: &late.state, removed: true}
		err := c.run(ctx)
		metrics.RecordRows(c.outcome.Counts)
		if err == nil {
			continue
		}
		why, final := errors.AsType[abandonError](err)
		if !final && !fault.HasReason(err, v1.ReasonConnectionNotFound) && time.Since(late.since) < lateCleanupTimeout {
			l.add(late)
			retryAfter = late.state.backoff.Next(true, requeue.MaxDelay).RequeueAfter
			continue
		}
		config.Events.Warn(ctx, late.w, v1.ReasonRowsAbandoned, "it was deleted just as it got its finalizer, "+
			"and left any rows that it wrote, because "+cmp.Or(string(why), report.Explain(err).Message))
	}
	return retryAfter
}
