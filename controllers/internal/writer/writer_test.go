package writer

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/requeue"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// writerOf is a writer from its YAML.
func writerOf(t *testing.T, object string) *v1.PostgresWriter {
	t.Helper()
	w := &v1.PostgresWriter{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(object), w))
	return w
}

const (
	deleted = `metadata: {deletionTimestamp: "2000-01-01T00:00:00Z", finalizers: [a.example/b]}` + "\n"
	sourced = "spec: {rows: {secretKeyRef: {name: s, key: k}}}\n"
)

func TestWhichUpdatesOfAWriterStartASync(t *testing.T) {
	const ours = "metadata: {finalizers: [" + v1.CleanupFinalizer + "]}"
	for name, c := range map[string]struct {
		before, after string
		want          bool
	}{
		"an edit":              {"metadata: {generation: 1}", "metadata: {generation: 2}", true},
		"a re-creation":        {"metadata: {uid: a}", "metadata: {uid: b}", true},
		"a deletion":           {"metadata: {finalizers: [a.example/b]}", deleted, true},
		"a request":            {"", "metadata: {annotations: {" + v1.SyncRequestedAtAnnotation + ": now}}", true},
		"a label":              {"", "metadata: {labels: {a: b}}", false},
		"our finalizer, added": {"", ours, false},
		"our finalizer, lost":  {ours, "", true},
		"another finalizer":    {"", "metadata: {finalizers: [a.example/b]}", true},
		"our status":           {"", "status: {observedGeneration: 1, phase: Synced}", false},
		"a lost status":        {"status: {observedGeneration: 1}", "", true},
		"a new failure":        {"status: {phase: Synced}", "status: {phase: Failed}", true},
		"a further failure":    {"status: {phase: Failed}", "status: {phase: Failed, rows: 1}", false},
	} {
		assert.Equal(t, c.want, writerChanged(writerOf(t, c.before), writerOf(t, c.after)), name)
	}
}

func TestWhichUpdatesOfAConnectionStartItsWritersSyncs(t *testing.T) {
	in := func(generation int64, phase v1.ConnectionPhase) *v1.PostgresConnection {
		return &v1.PostgresConnection{ObjectMeta: metav1.ObjectMeta{Generation: generation}, Status: v1.PostgresConnectionStatus{Phase: phase}}
	}
	assert.True(t, connectionChanged(in(1, v1.ConnectionConnected), in(2, v1.ConnectionConnected)), "an edit")
	assert.True(t, connectionChanged(in(1, v1.ConnectionFailed), in(1, v1.ConnectionConnected)), "a recovery")
	assert.False(t, connectionChanged(in(1, v1.ConnectionConnected), in(1, v1.ConnectionFailed)), "a failure")
	assert.False(t, connectionChanged(in(1, v1.ConnectionPending), in(1, v1.ConnectionConnected)), "a first check")
}

func TestOnlyASyncThatNobodyWaitsForIsRoutine(t *testing.T) {
	for name, c := range map[string]struct {
		object   string
		periodic bool
		want     pool.Priority
	}{
		"a drift check":               {"status: {phase: Synced}", true, pool.Routine},
		"a changed source":            {"status: {phase: Synced}", false, pool.Awaited},
		"an edit found at the start":  {"metadata: {generation: 2}\nstatus: {observedGeneration: 1}", true, pool.Awaited},
		"the retry of a failed write": {"status: {phase: Failed}", true, pool.Awaited},
	} {
		assert.Equal(t, c.want, sessionPriority(writerOf(t, c.object), c.periodic), name)
	}
}

func TestTheQueueKnowsWhichRequestInHandIsPeriodic(t *testing.T) {
	var queue priorityTracker
	defer queue.open("test", workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]()).ShutDown()
	queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, ctrl.Request{NamespacedName: client.ObjectKey{Name: "clock"}})
	queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: "edit"}})
	queue.addFirst(client.ObjectKey{Name: "memory"})
	require.Equal(t, 3, queue.Len())
	for _, name := range []string{"memory", "edit", "clock"} {
		request, _, _ := queue.GetWithPriority()
		require.Equal(t, name, request.Name)
		w := writerOf(t, "metadata: {name: "+name+"}")
		assert.Equal(t, name == "clock", queue.isPeriodic(w), name)
		queue.Done(request)
		assert.False(t, queue.isPeriodic(w), name)
	}
}

func TestWantedFinalizers(t *testing.T) {
	const ours = v1.CleanupFinalizer
	for name, c := range map[string]struct {
		object, allowed, want string
	}{
		"without a list all stay": {"metadata: {finalizers: [a/x, b/y]}", "", "a/x b/y"},
		"only the listed stay":    {"metadata: {finalizers: [a/x, b/y, " + ours + "]}", "b/y", "b/y " + ours},
		"Kubernetes' own stay": {
			"metadata: {finalizers: [orphan, foregroundDeletion, kubernetes.io/x, a.k8s.io/x, notk8s.io/x]}", "b/y",
			"orphan foregroundDeletion kubernetes.io/x a.k8s.io/x",
		},
		"ours comes back":   {"status: {rows: 1}", "", ours},
		"ours is there":     {"metadata: {finalizers: [" + ours + "]}\nstatus: {rows: 1}", "", ours},
		"not without rows":  {"", "", ""},
		"not when observed": {"spec: {mode: Observe}\nstatus: {rows: 1}", "", ""},
		"not when deleted":  {deleted + "status: {rows: 1}", "", "a.example/b"},
	} {
		assert.Equal(t, c.want, strings.Join(wantedFinalizers(writerOf(t, c.object), strings.Fields(c.allowed)), " "), name)
	}
}

func TestTheFirstWriteWaitsASecondFromWhenTheFinalizerWasSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s state
		require.Equal(t, requeue.TooEarlyError{Wait: time.Second}, checkFirstWriteDelay(&s))
		time.Sleep(600 * time.Millisecond)
		require.Equal(t, requeue.TooEarlyError{Wait: 400 * time.Millisecond}, checkFirstWriteDelay(&s))
		time.Sleep(400 * time.Millisecond)
		require.NoError(t, checkFirstWriteDelay(&s))
	})
}

func TestOnlyAWriterThatADeleteOvertookIsCleanedUpLate(t *testing.T) {
	const ours = "finalizers: [" + v1.CleanupFinalizer + "]"
	for name, c := range map[string]struct {
		metadata    string
		missedEvent bool
		want        int
	}{
		"overtaken":            {ours, false, 1},
		"its last event lost":  {ours, true, 0},
		"never had one":        {"", false, 0},
		"deleted the long way": {ours + `, deletionTimestamp: "2000-01-01T00:00:00Z"`, false, 0},
	} {
		var late lateCleanups
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
		late.onDelete(t.Context(), event.DeleteEvent{Object: writerOf(t, "metadata: {"+c.metadata+"}"), DeleteStateUnknown: c.missedEvent}, queue)
		assert.Equal(t, c.want, queue.Len(), name)
		assert.Len(t, late.take(client.ObjectKey{}), c.want, name)
		queue.ShutDown()
	}
}

func TestConcurrentChecksFailInTheirOrder(t *testing.T) {
	first, second, secondDone := errors.New("first"), errors.New("second"), make(chan struct{})
	require.Equal(t, first, concurrently(
		func() error { <-secondDone; return first },
		func() error { close(secondDone); return second }))
	require.Panics(t, func() { _ = concurrently(func() error { return nil }, func() error { panic("in the caller") }) })
}

func TestWhenTheNextReconcileIs(t *testing.T) {
	const hourly = "spec: {interval: 1h}"
	for name, c := range map[string]struct {
		object   string
		failed   bool
		deadline time.Duration
		want     time.Duration
	}{
		"synced":               {hourly, false, 0, time.Hour},
		"failed":               {hourly, true, 0, requeue.MaxDelay},
		"suspended":            {"spec: {suspend: true}", false, 0, 0},
		"cleaned up":           {deleted, false, 0, 0},
		"blocked":              {deleted + hourly, true, time.Hour, requeue.MaxDelay},
		"about to give up":     {deleted + hourly, true, 2 * time.Second, 2 * time.Second},
		"should have given up": {deleted + hourly, true, -time.Second, requeue.MinDelay},
	} {
		synctest.Test(t, func(t *testing.T) {
			var s state
			for range 10 {
				s.backoff.Next(true, time.Hour)
			}
			if c.deadline != 0 {
				s.deadline = time.Now().Add(c.deadline)
			}
			assert.InDelta(t, c.want.Seconds()*.95, s.schedule(writerOf(t, c.object), c.failed).RequeueAfter.Seconds(), c.want.Seconds()*.051, name)
		})
	}
}

func TestAWriterWithSourcesStallsOnlyOnItsSpec(t *testing.T) {
	for name, c := range map[string]struct {
		object string
		reason v1.Reason
		stalls bool
	}{
		"a value in the spec":    {"", v1.ReasonInvalidValue, true},
		"a value from somewhere": {sourced, v1.ReasonInvalidValue, false},
		"the spec itself":        {sourced, v1.ReasonInvalidSpec, true},
		"a forbidden table":      {sourced, v1.ReasonNotAllowed, true},
	} {
		got := report.Explain(unstallIfSourced(fault.Permanent(c.reason, "text"), &writerOf(t, c.object).Spec))
		assert.Equal(t, &fault.Error{Reason: c.reason, Message: "text", Permanent: c.stalls}, got, name)
	}
}

func TestAWriteIsDriftOnlyIfTheInputsAreKnownToBeUnchanged(t *testing.T) {
	const synced = "status: {phase: Synced}\n"
	for name, c := range map[string]struct {
		object, lastVersion string
		want                bool
	}{
		"the same version":         {sourced, "now", true},
		"another version":          {synced, "before", false},
		"restarted":                {synced, "", true},
		"restarted, with a source": {synced + sourced, "", false},
		"restarted, and edited":    {synced + "metadata: {generation: 1}", "", false},
		"restarted, never synced":  {"", "", false},
	} {
		assert.Equal(t, c.want, inputsUnchanged(writerOf(t, c.object), c.lastVersion, "now"), name)
	}
}

func TestWhichFailedCleanupsLetTheDeletionGoAhead(t *testing.T) {
	away := fault.New(v1.ReasonDatabaseUnavailable, "away")
	for name, c := range map[string]struct {
		cleanup cleanup
		failure error
		want    string
	}{
		"no failure":          {cleanup{retain: true}, nil, ""},
		"a choice":            {cleanup{}, abandonError("it observes"), "it observes"},
		"no timeout":          {cleanup{}, away, ""},
		"before the timeout":  {cleanup{timeout: time.Hour}, away, ""},
		"after the timeout":   {cleanup{timeout: time.Second}, away, "the connection's deletionTimeout ran out: away"},
		"nothing to wait for": {cleanup{retain: true}, away, "they are retained, and their claims could not be released: away"},
	} {
		c.cleanup.w = &v1.PostgresWriter{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{Time: time.Now().Add(-time.Minute)}}}
		assert.Equal(t, c.want, c.cleanup.whyAbandon(c.failure), name)
	}
}

func TestABlockedDeletionNamesItsDeadlineAndTheWayOut(t *testing.T) {
	c := cleanup{w: writerOf(t, deleted), state: &state{}, timeout: time.Hour}
	err := c.blocked(pool.ErrBusy)
	require.ErrorIs(t, err, pool.ErrBusy)
	assert.Regexp(t, `^until 2000-01-01T01:00:00Z, .*stay busy.*kubectl patch .*"Retain"}}'$`, report.Explain(err).Message)
	assert.WithinDuration(t, c.w.DeletionTimestamp.Add(time.Hour), c.state.deadline, 0)

	c.timeout = 0
	assert.NotContains(t, c.blocked(pool.ErrBusy).Error(), "until")
	assert.Zero(t, c.state.deadline)
}
