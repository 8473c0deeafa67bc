// Package budget shares memory among tasks that learn their needs as they go.
//
// No task ever blocks. One that is refused memory gives back all that it has and ends. The budget then waits in its
// place, sets the memory aside, and has the task started again. So waiting holds no worker, and cannot deadlock.
package budget

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrWaiting means that the task has to end now, and will be woken when it is its turn.
var ErrWaiting = errors.New("waiting for memory that other writers are using")

// grantLife is how long memory stays set aside for a task that has been woken and has not come for it.
const grantLife = 5 * time.Second

// Budget is memory for tasks that are named by a K. It has two parts:
//
//   - Each worker has an allowance. A task that needs no more than that never waits.
//   - Larger tasks take from a pool, in the order in which they asked. One that needs more than the pool has runs alone.
//     The tasks of a group get half of the pool, or else run one at a time, so that a slow group leaves room for others.
type Budget[K comparable] struct {
	allowance, poolSize int64
	pool                *semaphore.Weighted
	wake                func(K)
	reserved            atomic.Int64

	mu      sync.Mutex
	groups  map[string]*group
	waiters map[K]*waiter
}

// group bounds what its tasks hold of the pool, and also what they may queue for at once.
type group struct {
	name  string
	share *semaphore.Weighted
	// users are its open reservations and its waiters.
	users int
}

// waiter stands in for a task, from its refusal until it takes up its grant.
type waiter struct {
	group  *group
	bytes  int64
	cancel context.CancelFunc
	// granted says that the bytes have been set aside.
	granted bool
}

// New divides bytes among the tasks of so many workers. wake must have the task run again soon, and must not block.
func New[K comparable](bytes int64, workers int, wake func(K)) *Budget[K] {
	allowances := bytes / 8
	return &Budget[K]{
		allowance: allowances / int64(max(workers, 1)), poolSize: bytes - allowances, pool: semaphore.NewWeighted(bytes - allowances),
		wake: wake, groups: map[string]*group{}, waiters: map[K]*waiter{},
	}
}

// Use is how much of the pool is taken, from 0 to 1.
func (b *Budget[K]) Use() float64 { return float64(b.reserved.Load()) / float64(b.poolSize) }

// Waiting is the number of tasks whose turn has not come yet.
func (b *Budget[K]) Waiting() (tasks int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range b.waiters {
		if !w.granted {
			tasks++
		}
	}
	return tasks
}

// charge is what a need takes of the pool.
func (b *Budget[K]) charge(need int64) int64 {
	if need <= b.allowance {
		return 0
	}
	return min(need, b.poolSize)
}

// ofShare is what bytes of the pool take of their group's share.
func (b *Budget[K]) ofShare(bytes int64) int64 { return min(bytes, b.poolSize/2) }

// tryGrow takes a holding from one size to a larger one. It never overtakes a waiter.
func (b *Budget[K]) tryGrow(g *group, from, to int64) bool {
	more := b.ofShare(to) - b.ofShare(from)
	if more > 0 && !g.share.TryAcquire(more) {
		return false
	}
	if !b.pool.TryAcquire(to - from) {
		g.share.Release(more)
		return false
	}
	b.reserved.Add(to - from)
	return true
}

func (b *Budget[K]) shrink(g *group, from, to int64) {
	b.reserved.Add(to - from)
	b.pool.Release(from - to)
	g.share.Release(b.ofShare(from) - b.ofShare(to))
}

// join and leave need the lock.
func (b *Budget[K]) join(name string) *group {
	if b.groups[name] == nil {
		b.groups[name] = &group{name: name, share: semaphore.NewWeighted(b.poolSize / 2)}
	}
	b.groups[name].users++
	return b.groups[name]
}

func (b *Budget[K]) leave(g *group) {
	if g.users--; g.users == 0 {
		delete(b.groups, g.name)
	}
}

// enqueue needs the lock.
func (b *Budget[K]) enqueue(task K, groupName string, bytes int64) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &waiter{group: b.join(groupName), bytes: bytes, cancel: cancel}
	b.waiters[task] = w
	go func() {
		if b.acquire(ctx, w) != nil || !b.grant(task, w) {
			return
		}
		b.wake(task)
		select {
		case <-ctx.Done():
		case <-time.After(grantLife):
			b.mu.Lock()
			defer b.mu.Unlock()
			if b.waiters[task] == w {
				b.dismiss(task)
			}
		}
	}()
}

func (b *Budget[K]) acquire(ctx context.Context, w *waiter) error {
	if err := w.group.share.Acquire(ctx, b.ofShare(w.bytes)); err != nil {
		return err
	}
	if err := b.pool.Acquire(ctx, w.bytes); err != nil {
		w.group.share.Release(b.ofShare(w.bytes))
		return err
	}
	b.reserved.Add(w.bytes)
	return nil
}

// grant gives the bytes back if the waiter has been dismissed meanwhile.
func (b *Budget[K]) grant(task K, w *waiter) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.granted = b.waiters[task] == w; !w.granted {
		b.shrink(w.group, w.bytes, 0)
	}
	return w.granted
}

// dismiss ends the task's wait or grant, if it has one. It needs the lock.
func (b *Budget[K]) dismiss(task K) {
	w := b.waiters[task]
	if w == nil {
		return
	}
	delete(b.waiters, task)
	w.cancel()
	if w.granted {
		b.shrink(w.group, w.bytes, 0)
	}
	b.leave(w.group)
}
