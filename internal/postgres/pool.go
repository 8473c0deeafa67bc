package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// patience is the longest that a caller waits for a session or for a probe of the server.
const patience = 250 * time.Millisecond

// Pools holds one bounded pool for each named connection. Its zero value is ready for use.
type Pools struct {
	mu    sync.Mutex
	pools map[string]*pool
}

// pool bounds a connection's passes and probes. Its capacity outlives a change of endpoint or size, so however fast
// credentials rotate, the server sees at most size sessions in use and size idle ones.
type pool struct {
	// Routine passes go through both gates.
	sessions, routine *gate
	server            *server
}

// Lease is the right to run one pass on a connection.
type Lease struct {
	server  *server
	release func()
}

// Release gives the lease back.
func (l *Lease) Release() { l.release() }

// ServerVersion is the version that the server last reported.
func (l *Lease) ServerVersion() string { return l.server.version() }

// Priority says whether anyone waits for a pass.
type Priority uint8

// Routine passes get a quarter of the sessions, so that a long queue of them neither delays an edit nor keeps the
// server busy.
const (
	Awaited Priority = iota
	Routine
)

// Acquire leases a session of the named connection, replacing its pool if the endpoint has changed.
//
// It never waits long: connecting to a server that has not answered lately is left to a background probe, and
// meanwhile, as when all sessions are taken, the error is ErrBusy. So a silent server ties up no caller.
func (p *Pools) Acquire(ctx context.Context, name string, to endpoint.Endpoint, size int, priority Priority) (*Lease, error) {
	owner, srv, err := p.use(name, to, max(size, 1))
	switch {
	case err != nil:
		return nil, err
	case priority == Routine:
		return srv.lease(ctx, owner.routine.oneOf((size+3)/4), srv.seat)
	}
	return srv.lease(ctx, srv.seat)
}

// lease takes the seats in order. It ends the caller's hold on the server, now or on release.
func (s *server) lease(ctx context.Context, seats ...seat) (*Lease, error) {
	var taken []seat
	leave := func() {
		s.drop()
		for _, each := range taken {
			each.leave()
		}
	}
	err := s.check(ctx)
	for i := 0; i < len(seats) && err == nil; i++ {
		if err = seats[i].takeSoon(ctx); err == nil {
			taken = seats[:i+1]
		}
	}
	if err != nil {
		leave()
		return nil, err
	}
	s.addPasses(1)
	return &Lease{server: s, release: sync.OnceFunc(func() {
		s.addPasses(-1)
		leave()
	})}, nil
}

func (p *Pools) use(name string, to endpoint.Endpoint, size int) (*pool, *server, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pools == nil {
		p.pools = map[string]*pool{}
	}
	current := p.pools[name]
	if current == nil {
		current = &pool{sessions: newGate(ErrBusy), routine: newGate(ErrQueued)}
	}
	if old := current.server; old == nil || old.size != size || old.endpoint != to {
		srv, err := openServer(to, size, current.sessions.oneOf(size))
		if err != nil {
			return nil, nil, err
		}
		if old != nil {
			old.retire()
		}
		current.server, p.pools[name] = srv, current
	}
	current.server.hold()
	return current, current.server, nil
}

// Usage counts a pool's sessions.
type Usage struct {
	Size, InUse, Idle int
	// Routine is how much of their share routine passes are using, from 0 to 1.
	Routine float64
}

// Usage reports on every pool, by name.
func (p *Pools) Usage() map[string]Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := make(map[string]Usage, len(p.pools))
	for name, current := range p.pools {
		stats := current.server.sessions.Stats()
		all[name] = Usage{Size: current.server.size, InUse: stats.InUse, Idle: stats.Idle, Routine: current.routine.use()}
	}
	return all
}

// Close closes the named pool; passes under way finish first.
func (p *Pools) Close(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if current := p.pools[name]; current != nil {
		current.server.retire()
		delete(p.pools, name)
	}
}

// CloseAll closes every pool.
func (p *Pools) CloseAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, current := range p.pools {
		current.server.retire()
	}
	clear(p.pools)
}
