package postgres

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// gate bounds those who are inside at once. The bound may change, since each takes a share of a fixed whole.
type gate struct {
	capacity *semaphore.Weighted
	// congested says that a caller has waited in vain since the last one left, so the next need not wait at all.
	congested atomic.Bool
	taken     atomic.Int64
	// refusal is the error for a caller who finds no seat.
	refusal error
}

const wholeGate = 1 << 40

func newGate(refusal error) *gate {
	return &gate{capacity: semaphore.NewWeighted(wholeGate), refusal: refusal}
}

// use is the share of the seats that are taken.
func (g *gate) use() float64 { return float64(g.taken.Load()) / wholeGate }

// seat is one caller's share of a gate.
type seat struct {
	*gate
	share int64
}

func (g *gate) oneOf(seats int) seat { return seat{g, wholeGate / int64(max(seats, 1))} }

func (s seat) take(ctx context.Context) error {
	err := s.capacity.Acquire(ctx, s.share)
	if err == nil {
		s.taken.Add(s.share)
	}
	return err
}

func (s seat) takeNow() bool {
	free := s.capacity.TryAcquire(s.share)
	if free {
		s.taken.Add(s.share)
	}
	return free
}

// takeSoon gives up rather than wait long.
func (s seat) takeSoon(ctx context.Context) error {
	if s.takeNow() {
		return nil
	}
	if s.congested.Load() {
		return s.refusal
	}
	wait, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if s.take(wait) != nil {
		s.congested.Store(true)
		return s.refusal
	}
	return nil
}

// takeAll takes the seats soon and in order, or none of them.
func takeAll(ctx context.Context, seats []seat) (leave func(), err error) {
	leaveFirst := func(n int) {
		for _, each := range seats[:n] {
			each.leave()
		}
	}
	for i, each := range seats {
		if err := each.takeSoon(ctx); err != nil {
			leaveFirst(i)
			return nil, err
		}
	}
	return func() { leaveFirst(len(seats)) }, nil
}

func (s seat) leave() {
	s.taken.Add(-s.share)
	s.capacity.Release(s.share)
	s.congested.Store(false)
}
