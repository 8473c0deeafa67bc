package pool

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// limiter is a semaphore whose number of permits may change, since each is a share of a fixed capacity.
type limiter struct {
	capacity *semaphore.Weighted
	// congested says that a caller has waited in vain since the last release, so the next need not wait at all.
	congested atomic.Bool
	taken     atomic.Int64
	// refusal is the error for a caller who finds no permit.
	refusal error
}

const wholeCapacity = 1 << 40

func newLimiter(refusal error) *limiter {
	return &limiter{capacity: semaphore.NewWeighted(wholeCapacity), refusal: refusal}
}

// use is the share of the permits that are taken.
func (g *limiter) use() float64 { return float64(g.taken.Load()) / wholeCapacity }

// permit is one caller's share of a limiter.
type permit struct {
	*limiter
	share int64
}

func (g *limiter) oneOf(permits int) permit { return permit{g, wholeCapacity / int64(max(permits, 1))} }

func (s permit) take(ctx context.Context) error {
	err := s.capacity.Acquire(ctx, s.share)
	if err == nil {
		s.taken.Add(s.share)
	}
	return err
}

func (s permit) takeNow() bool {
	free := s.capacity.TryAcquire(s.share)
	if free {
		s.taken.Add(s.share)
	}
	return free
}

// takeSoon gives up rather than wait long.
func (s permit) takeSoon(ctx context.Context) error {
	if s.takeNow() {
		return nil
	}
	if s.congested.Load() {
		return s.refusal
	}
	wait, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if s.take(wait) != nil {
		s.congested.Store(true)
		return s.refusal
	}
	return nil
}

// takeAll takes the permits soon and in order, or none of them.
func takeAll(ctx context.Context, permits []permit) (release func(), err error) {
	leaveFirst := func(n int) {
		for _, each := range permits[:n] {
			each.release()
		}
	}
	for i, each := range permits {
		if err := each.takeSoon(ctx); err != nil {
			leaveFirst(i)
			return nil, err
		}
	}
	return func() { leaveFirst(len(permits)) }, nil
}

func (s permit) release() {
	s.taken.Add(-s.share)
	s.capacity.Release(s.share)
	s.congested.Store(false)
}
