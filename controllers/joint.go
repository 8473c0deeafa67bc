package controllers

import (
	"context"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// When new or deleted writers of one table queue up, a pass takes the next ones along in its transaction. Their own
// passes then only report that or, if it came to nothing, do what they would have done without it.

const (
	// maxCompanions also bounds the API requests that one pass makes at once.
	maxCompanions = 15
	// jointTimeout bounds a joint pass, of which its companions' statuses say nothing meanwhile.
	jointTimeout = maxBusy
	// followPatience is how long a companion's worker waits for the database, so that a slow one holds up no other.
	followPatience = 250 * time.Millisecond
	// confirmPatience replaces it while the API server is asked, for which most other work would wait as well.
	confirmPatience = time.Second
)

// jointPass is one transaction for several writers. Until it is done, it and its companions belong to the pass that leads it.
type jointPass struct {
	done, overdue chan struct{}
	// patience closes overdue when it runs out.
	patience *time.Timer
	outcomes postgres.Outcomes
	took     time.Duration
}

func newJointPass() *jointPass {
	j := &jointPass{done: make(chan struct{}), overdue: make(chan struct{})}
	j.patience = time.AfterFunc(followPatience, func() { close(j.overdue) })
	return j
}

// confirming makes a BeforeWrite of the checks.
func (j *jointPass) confirming(checks []func() error) func(context.Context, bool) error {
	renew := func(patience time.Duration) {
		if j.patience.Stop() {
			j.patience.Reset(patience)
		}
	}
	return func(context.Context, bool) error {
		renew(confirmPatience)
		defer renew(followPatience)
		return together(checks...)
	}
}

// await says whether the pass has finished.
func (j *jointPass) await() bool {
	select {
	case <-j.done:
	case <-j.overdue:
	}
	return j.finished()
}

func (j *jointPass) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// companion is a writer that has been taken along.
type companion struct {
	*jointPass
	writer *v1.PostgresWriter
	// inputs are a sync's.
	inputs *inputs
}

// lead runs work for w and the writers that fit and have waited since the time, if any. It says whether that has dealt with w.
func (r *writerReconciler) lead(
	ctx context.Context, w *v1.PostgresWriter, since time.Time, fits func(*v1.PostgresWriter) bool,
	work func(context.Context, *jointPass, []*companion) postgres.Outcomes,
) (postgres.Outcome, bool) {
	past := r.historyOf(w)
	if past.apart == w.Generation || !fits(w) {
		return postgres.Outcome{}, false
	}
	joint, start := newJointPass(), time.Now()
	defer close(joint.done)
	defer joint.patience.Stop()
	companions := r.backlog.take(joint, since, func(other *v1.PostgresWriter) bool {
		return other.Namespace == w.Namespace && other.Name != w.Name && connectionKey(other) == connectionKey(w) &&
			other.Spec.Table == w.Spec.Table && slices.Equal(other.Spec.Key, w.Spec.Key) && fits(other) && r.stillCached(ctx, other)
	})
	if len(companions) == 0 {
		return postgres.Outcome{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, jointTimeout)
	defer cancel()
	joint.outcomes = work(ctx, joint, companions)
	joint.took = time.Since(start)
	return joint.outcomeFor(w, past)
}

// outcomeFor also remembers a pass that was in vain.
func (j *jointPass) outcomeFor(w *v1.PostgresWriter, past *writerHistory) (postgres.Outcome, bool) {
	outcome, done := j.outcomes[string(w.UID)]
	if !done {
		past.apart = w.Generation
	}
	return outcome, done
}

// stillCached says that the cache has the writer, and no later version of it.
func (r *writerReconciler) stillCached(ctx context.Context, w *v1.PostgresWriter) bool {
	cached := r.cachedOwner(ctx, ownerOf(w, r.options.ClusterID))
	return cached != nil && !precedes(w.ResourceVersion, cached.ResourceVersion)
}

// follow is the start of a companion's own pass, once the joint one is done. It says whether that is all of it.
func (r *writerReconciler) follow(ctx context.Context, c *companion) (next ctrl.Result, over bool) {
	w, past := c.writer, r.historyOf(c.writer)
	outcome, done := c.outcomeFor(w, past)
	if !done {
		// It may have got its finalizer all the same.
		if !past.outdates(w) {
			past.written = w.ResourceVersion
		}
		return next, false
	}
	pass, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	var ended result
	if deleting(w) {
		// Should the writer have changed since, its finalizer stays for another pass.
		ended, over = r.finalizeWith(pass, w, past, outcome), true
	} else {
		// If something has asked for another sync since, the queue has merged that with the request in hand.
		over = r.stillCached(pass, w) && r.inputsLike(pass, w, c.inputs) != nil
		ended = r.settle(pass, w, c.inputs, past, outcome)
	}
	ended.took = c.took
	return r.report(ctx, w, past, ended), over
}
