package requeue

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// assertWait allows for the jitter.
func assertWait(t *testing.T, want time.Duration, got ctrl.Result) {
	t.Helper()
	assert.LessOrEqual(t, got.RequeueAfter, want)
	assert.GreaterOrEqual(t, got.RequeueAfter, want*9/10)
}

func TestTheWaitDoublesUpTo25SecondsAndStartsOverAfterASuccess(t *testing.T) {
	var b Backoff
	for _, milliseconds := range []int{250, 500, 1000, 2000, 4000, 8000, 16000} {
		assertWait(t, time.Duration(milliseconds)*time.Millisecond, b.Next(true, time.Hour))
	}
	for range 100 { // More than there are bits to shift.
		assertWait(t, 25*time.Second, b.Next(true, time.Hour))
	}
	assertWait(t, 3*time.Second, b.Next(true, 3*time.Second))
	assertWait(t, time.Hour, b.Next(false, time.Hour))
	next := b.Next(true, time.Hour)
	assertWait(t, 250*time.Millisecond, next)
	assert.Equal(t, new(handler.LowPriority), next.Priority)
}

func TestWhatIsPostponedAndForHowLong(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		wait time.Duration
		// first and later say whether it is postponed at once, and after MaxBusy.
		first, later bool
	}{
		"a success":            {nil, 0, false, false},
		"a failure":            {errors.New("any"), 0, false, false},
		"a stale object":       {kube.ErrStale, StaleDelay, true, true},
		"too early":            {TooEarlyError{Wait: time.Second}, time.Second, true, true},
		"no memory":            {budget.ErrWaiting, MaxDelay, true, true},
		"other pools are full": {pool.ErrNoRoom, busyDelay, true, true},
		"a moving queue":       {pool.ErrQueued, busyDelay, true, true},
		"a pool that is stuck": {pool.ErrBusy, busyDelay, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var b Backoff
				next, postponed := b.Postpone(c.err)
				assert.Equal(t, c.first, postponed)
				assertWait(t, c.wait, next)
				time.Sleep(MaxBusy)
				_, postponed = b.Postpone(c.err)
				assert.Equal(t, c.later, postponed)
			})
		})
	}
}

func TestAStuckPoolIsRetriedWithoutBackoffUntilItAnswers(t *testing.T) {
	b := Backoff{failures: 20}
	b.Postpone(pool.ErrBusy)
	assertWait(t, busyDelay, b.Next(true, time.Hour))
	b.Postpone(errors.New("refused"))
	assertWait(t, MaxDelay, b.Next(true, time.Hour))
}

func TestObjectsThatStartTogetherAreCheckedApart(t *testing.T) {
	const objects, parts = 6000, 10
	var due [parts + 1]int
	for i := range objects {
		wait := new(Backoff).NextStaggered(false, time.Minute, client.ObjectKey{Namespace: "shop", Name: fmt.Sprint("db", i)}).RequeueAfter
		require.Positive(t, wait)
		require.LessOrEqual(t, wait, time.Minute)
		due[wait*parts/time.Minute]++
	}
	for _, count := range due[:parts] {
		require.InEpsilon(t, objects/parts, count, 0.5)
	}
}

func TestTheLongestIntervalDoesNotOverflowIntoTheShortest(t *testing.T) {
	const longest = 2562047 * time.Hour
	for i := range 100 {
		next := new(Backoff).NextStaggered(false, longest, client.ObjectKey{Name: fmt.Sprint("db", i)})
		require.Greater(t, next.RequeueAfter, StaleDelay)
	}
}
