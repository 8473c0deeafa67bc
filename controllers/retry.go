package controllers

import (
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

const (
	firstBackoff = 250 * time.Millisecond
	// maxBackoff leaves a probe of the server time to end within half a minute of a fault's repair.
	maxBackoff = 25 * time.Second
	staleRetry = 50 * time.Millisecond
	busyRetry  = 500 * time.Millisecond
	// maxBusy is how long a wait for a session goes unreported, if nobody else gets one either.
	maxBusy = 15 * time.Second
)

// postpone returns when to repeat a pass that ended without a verdict, and false for one that has a verdict.
func (h *history) postpone(err error) (ctrl.Result, bool) {
	if errors.Is(err, errStale) {
		return ctrl.Result{RequeueAfter: staleRetry}, true
	}
	if errors.Is(err, budget.ErrWaiting) {
		// The budget has the writer queued when its turn comes, so this is only a safety net.
		h.busySince = time.Time{}
		return ctrl.Result{RequeueAfter: jitter(maxBackoff)}, true
	}
	if errors.Is(err, pool.ErrNoRoom) {
		// Its own server has not been asked yet.
		h.busySince = time.Time{}
		return ctrl.Result{RequeueAfter: jitter(busyRetry)}, true
	}
	if !errors.Is(err, pool.ErrBusy) {
		h.busySince = time.Time{}
		return ctrl.Result{}, false
	}
	if h.busySince.IsZero() {
		h.busySince = time.Now()
	}
	return ctrl.Result{RequeueAfter: jitter(busyRetry)}, errors.Is(err, pool.ErrQueued) || time.Since(h.busySince) < maxBusy
}

// next schedules the pass after one with a verdict. Every failure is retried, since mending a table or a grant raises
// no event. Low priority keeps routine passes behind those that someone is waiting for.
func (h *history) next(failed bool, interval time.Duration) ctrl.Result {
	switch {
	case !failed:
		h.failures = 0
	case !h.busySince.IsZero():
		// A probe's verdict is gone after a longer wait.
		interval = busyRetry
	default:
		interval = min(interval, maxBackoff, firstBackoff<<min(h.failures, 10))
		h.failures++
	}
	return ctrl.Result{RequeueAfter: jitter(interval), Priority: new(handler.LowPriority)}
}

var surveySeed = maphash.MakeSeed()

// nextSurvey gives each working connection its own moment of the interval, so that those that were created together, or
// started or recovered together, are not checked together.
func (h *history) nextSurvey(failed bool, key client.ObjectKey) ctrl.Result {
	next := h.next(failed, surveyInterval)
	if !failed {
		offset := time.Duration(maphash.Comparable(surveySeed, key) % uint64(surveyInterval))
		next.RequeueAfter = time.Until(time.Now().Add(-offset).Truncate(surveyInterval).Add(surveyInterval + offset))
		next.RequeueAfter = max(next.RequeueAfter, staleRetry) // Zero would mean never.
	}
	return next
}

// jitter shortens a wait by up to a tenth, so that writers created together drift apart.
func jitter(wait time.Duration) time.Duration {
	return wait - rand.N(wait/10) //nolint:gosec // Only timing depends on it.
}
