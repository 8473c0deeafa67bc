package hashing

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

var cheap = Scheme{v1.HashBcrypt, 4}

func workFor(t *testing.T, memory *Memory, scheme Scheme, values int) *Work {
	t.Helper()
	work := memory.Begin(true)
	for n := range values {
		_, err := work.Ask(new(Values).New(scheme, []byte(strconv.Itoa(n)), "hush"), "")
		require.NoError(t, err)
	}
	return work
}

// steppedQueue hashes a value only when the test has taken its size from steps.
type steppedQueue struct {
	*Queue[string]
	steps chan int64
	done  chan string
}

func startQueue(t *testing.T) steppedQueue {
	q := steppedQueue{steps: make(chan int64), done: make(chan string, 10)}
	q.Queue = NewQueue(func(ctx context.Context, bytes int64) (func(), error) {
		select {
		case q.steps <- bytes:
			return func() {}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}, func(owner string) { q.done <- owner })
	go func() { _ = q.Start(t.Context()) }()
	return q
}

// finishOne returns who finishes next, and the bytes reserved for each hash until then.
func (q steppedQueue) finishOne() (owner string, reserved []int64) {
	for {
		select {
		case owner := <-q.done:
			return owner, reserved
		case bytes := <-q.steps:
			reserved = append(reserved, bytes)
		}
	}
}

func TestASmallJobDoesNotWaitForALargeOne(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	q.Add("large", workFor(t, &Memory{}, cheap, 1000))
	<-q.steps
	q.Add("small", workFor(t, &Memory{}, Scheme{v1.HashArgon2id, 1}, 1))
	owner, reserved := q.finishOne()
	require.Equal(t, "small", owner)
	require.LessOrEqual(t, len(reserved), 3)
	require.Contains(t, reserved, int64(19<<20))
}

func TestWorkCanBeReplacedOrRemoved(t *testing.T) {
	t.Parallel()
	q, kept, dropped := startQueue(t), &Memory{}, &Memory{}
	require.True(t, q.Add("kept", workFor(t, kept, cheap, 1000)))
	q.Add("dropped", workFor(t, dropped, cheap, 5))
	<-q.steps
	q.Remove("dropped")
	require.False(t, q.Add("kept", workFor(t, kept, cheap, 20)))
	owner, _ := q.finishOne()
	require.Equal(t, "kept", owner)
	require.NoError(t, workFor(t, kept, cheap, 20).Needed())
	require.GreaterOrEqual(t, workFor(t, dropped, cheap, 5).Len(), 4)
}

func TestHashingTakesAQuarterOfTheProcessorsAndOneAtMost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ lanes, processors, rest int }{{1, 1, 3}, {1, 2, 1}, {1, 4, 0}, {1, 64, 0}, {8, 2, 3}, {8, 64, 7}} {
		_, rest := pace(time.Second, c.lanes, c.processors)
		require.Equal(t, time.Duration(c.rest)*time.Second, rest, "%+v", c)
	}
}

func TestAMemoryHoldsNoPlainTextAndForgets(t *testing.T) {
	t.Parallel()
	memory := &Memory{}
	work := workFor(t, memory, cheap, 2)
	require.NotContains(t, fmt.Sprintf("%v %+[1]v %#[1]v %v", work.tasks[0].value, work.Needed()), "hush")
	require.NoError(t, work.Do(t.Context()))
	require.Len(t, memory.known, 2)
	require.NotContains(t, fmt.Sprintf("%#v", memory.known), "hush")
	memory.Keep(func(ID) bool { return false })
	require.Empty(t, memory.known)
}

func TestWorkEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorContains(t, workFor(t, &Memory{}, cheap, 2).Do(ctx), "2 to go")
}
