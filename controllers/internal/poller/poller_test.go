package poller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/counters"
)

// rig runs a Poller on synctest's clock, with workers whose checks take a fixed time.
type rig struct {
	*Poller
	cost time.Duration

	lock     sync.Mutex
	targets  map[client.ObjectKey]Target
	versions map[uint32]int
	busy     bool
	failure  error
	polls    int
	checks   map[string]int
}

func run(t *testing.T, cost time.Duration, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{cost: cost, targets: map[client.ObjectKey]Target{}, versions: map[uint32]int{}, checks: map[string]int{}}
		var running sync.WaitGroup
		r.Poller = New(r.readVersions, func(key client.ObjectKey) { running.Go(func() { r.check(key) }) })
		ctx, cancel := context.WithCancel(t.Context())
		running.Go(func() { assert.NoError(t, r.Start(ctx)) })
		// The test's steps stay off the moments of the polls.
		time.Sleep(period / 20)
		test(t, r)
		cancel()
		running.Wait()
	})
}

func (r *rig) change(apply func()) {
	r.lock.Lock()
	defer r.lock.Unlock()
	apply()
}

func (r *rig) readVersions(ctx context.Context, from client.ObjectKey, tables []uint32) (found map[uint32]counters.Version, err error) {
	if from.Name == "silent" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	found = map[uint32]counters.Version{}
	r.change(func() {
		r.polls, err = r.polls+1, r.failure
		for _, table := range tables {
			if r.busy {
				r.versions[table]++
			}
			found[table] = counters.Version(fmt.Sprint(r.versions[table]))
		}
	})
	return found, err
}

func (r *rig) check(key client.ObjectKey) {
	start, target := time.Now(), Target{}
	time.Sleep(r.cost)
	r.change(func() { r.checks[key.Name], target = r.checks[key.Name]+1, r.targets[key] })
	r.Charge(key, start, r.cost, false)
	r.Watch(key, target, start)
}

func (r *rig) join(name string, table uint32, start time.Time) {
	key := client.ObjectKey{Name: name}
	r.change(func() { r.targets[key] = Target{Table: table} })
	r.Watch(key, Target{Table: table}, start)
}

// during returns the polls and the checks of the time to come.
func (r *rig) during(d time.Duration) (polls int, checks map[string]int) {
	r.change(func() { r.polls, r.checks = 0, map[string]int{} })
	time.Sleep(d)
	r.change(func() { polls, checks = r.polls, maps.Clone(r.checks) })
	return polls, checks
}

func TestQuietTablesCostOnePollASecondAndAChangeWakesOnlyItsWriters(t *testing.T) {
	run(t, time.Millisecond, func(t *testing.T, r *rig) {
		r.Watch(client.ObjectKey{Name: "elsewhere"}, Target{Connection: client.ObjectKey{Name: "silent"}, Table: 1}, time.Now())
		for n := range uint32(10_000) {
			r.join(fmt.Sprint(n), n%5000, time.Now())
		}
		_, checks := r.during(2 * time.Second)
		assert.Len(t, checks, 10_000, "a change may have come between a sync and the first poll")

		polls, checks := r.during(10 * time.Second)
		assert.Equal(t, 10, polls)
		assert.Empty(t, checks)

		r.change(func() { r.versions[7]++ })
		_, checks = r.during(1100 * time.Millisecond)
		assert.Equal(t, map[string]int{"7": 1, "5007": 1}, checks)
	})
}

func TestABusyTableGetsATenthOfASessionAndAllItsWritersHaveTheirTurn(t *testing.T) {
	for _, writers := range []int{3, 300} {
		run(t, 50*time.Millisecond, func(t *testing.T, r *rig) {
			r.change(func() { r.busy = true })
			for n := range writers {
				r.join(fmt.Sprint(n), 1, time.Now())
			}
			seen := map[string]int{}
			for range 4 {
				_, checks := r.during(time.Minute)
				var used time.Duration
				for _, count := range checks {
					used += time.Duration(count) * r.cost
				}
				assert.LessOrEqual(t, used, 6*time.Second)
				maps.Copy(seen, checks)
			}
			assert.Len(t, seen, writers)
		})
	}
}

func TestAChangeThatIsSeenDuringASyncIsNotLost(t *testing.T) {
	run(t, 1200*time.Millisecond, func(t *testing.T, r *rig) {
		start := time.Now()
		r.join("first", 1, start)
		time.Sleep(1100 * time.Millisecond)
		r.change(func() { r.versions[1]++ })
		_, checks := r.during(time.Minute)
		assert.Equal(t, map[string]int{"first": 2}, checks, "the change came during its check")

		r.join("slow", 1, start)
		r.join("late", 1, time.Now())
		_, checks = r.during(time.Minute)
		assert.Equal(t, map[string]int{"slow": 1}, checks)
	})
}

func TestFailedPollsSlowDownAndLoseNoChange(t *testing.T) {
	run(t, time.Millisecond, func(t *testing.T, r *rig) {
		r.join("w", 1, time.Now())
		time.Sleep(2 * time.Second)
		r.change(func() { r.failure, r.versions[1] = errors.New("down"), 1 })
		polls, checks := r.during(time.Minute)
		assert.Less(t, polls, 15)
		assert.Empty(t, checks)

		r.change(func() { r.failure = nil })
		_, checks = r.during(9 * time.Second)
		assert.Equal(t, map[string]int{"w": 1}, checks)
	})
}

func TestNothingIsLeftOfAWriterThatMovesOrIsForgotten(t *testing.T) {
	run(t, time.Millisecond, func(t *testing.T, r *rig) {
		r.join("w", 1, time.Now())
		r.join("w", 2, time.Now())
		r.Forget(client.ObjectKey{Name: "w"})
		polls, _ := r.during(time.Minute)
		assert.Zero(t, polls)
		assert.Empty(t, r.connections)
		assert.Empty(t, r.writers)
	})
}

func TestOnlyAWaitForASessionHoldsUpTheTablesOtherWriters(t *testing.T) {
	var woken []client.ObjectKey
	p := New(nil, func(key client.ObjectKey) { woken = append(woken, key) })
	for _, name := range []string{"a", "b", "c"} {
		p.Watch(client.ObjectKey{Name: name}, Target{Table: 1}, time.Now())
	}
	watched := p.connections[client.ObjectKey{}].tables[1]
	watched.observe("changed")
	watched.wakeNext(p.wake)

	p.Charge(woken[0], time.Now(), 0, true)
	assert.Len(t, woken, 1)
	p.Charge(woken[0], time.Now(), 0, false)
	assert.Len(t, woken, 2)
	p.Forget(woken[1])
	assert.Len(t, woken, 3)
}
