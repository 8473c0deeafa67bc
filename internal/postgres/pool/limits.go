package pool

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

// maxAtOneAddress bounds the probes for syncs, and apart from them the background work, at one address.
const maxAtOneAddress = 4

// limits are shared by all pools.
//
// Before a login, nothing tells whether two names or addresses lead to one server. So the bound that protects a server
// is on the sessions to all servers together, and the other limits keep silent and slow servers from using them up.
type limits struct {
	// slots has one for each socket, from before it is dialled until the server has closed it.
	slots *semaphore.Weighted
	// closeIdle closes the session that has been idle for longest, if there is one.
	closeIdle func()
	// unanswered are the probes that wait for a first byte. Those beyond them wait for a ping instead, with no slot.
	unanswered permit
	pings      singleflight.Group
	// background is for checks, and for probes of servers that failed last time.
	background   permit
	atOneAddress int

	mu    sync.Mutex
	lanes map[lane]*laneUsers
}

// lane is one kind of work at one address.
type lane struct {
	address    string
	background bool
}

type laneUsers struct {
	permit permit
	count  int
}

func newLimits(sessions int, closeIdle func()) *limits {
	return &limits{
		slots: semaphore.NewWeighted(int64(sessions)), closeIdle: closeIdle,
		unanswered: newLimiter(ErrNoRoom).oneOf(sessions / 8), background: newLimiter(ErrNoRoom).oneOf(sessions / 2),
		atOneAddress: min(maxAtOneAddress, sessions/4), lanes: map[lane]*laneUsers{},
	}
}

// takeSlot closes idle sessions until one's slot is free. It takes several if their servers are slow to let go.
func (l *limits) takeSlot(ctx context.Context) error {
	const tries = 4
	for range tries {
		if l.slots.TryAcquire(1) {
			return nil
		}
		l.closeIdle()
		wait, cancel := context.WithTimeout(ctx, maxWait/time.Duration(tries))
		err := l.slots.Acquire(wait, 1)
		cancel()
		if err == nil {
			return nil
		}
	}
	return ErrNoRoom
}

// enter admits a probe or a check, or fails with ErrNoRoom.
func (l *limits) enter(ctx context.Context, where lane) (release func(), err error) {
	permits := []permit{l.count(where, 1)}
	if where.background {
		permits = append(permits, l.background)
	}
	releasePermits, err := takeAll(ctx, permits)
	if err != nil {
		l.count(where, -1)
		return nil, err
	}
	return func() {
		releasePermits()
		l.count(where, -1)
	}, nil
}

// count keeps a lane's limiter for as long as it has users.
func (l *limits) count(where lane, change int) permit {
	l.mu.Lock()
	defer l.mu.Unlock()
	users := l.lanes[where]
	if users == nil {
		users = &laneUsers{permit: newLimiter(ErrNoRoom).oneOf(l.atOneAddress)}
		l.lanes[where] = users
	}
	users.count += change
	if users.count == 0 {
		delete(l.lanes, where)
	}
	return users.permit
}
