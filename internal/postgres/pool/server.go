package pool

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

const (
	// Idle sessions close soon, so that an operator at rest costs the server nothing.
	maxSessionIdle = 10 * time.Second
	maxSessionLife = 30 * time.Minute
	// shortLockTimeout is for a table that was locked last time, so that its writers do not hog the pool.
	shortLockTimeout = 20 * time.Millisecond
	// maxLockedSubjects bounds the memory of locked tables, whose names users choose.
	maxLockedSubjects = 1000
)

// server is the sessions to one endpoint, and what the last contact said about its health.
type server struct {
	endpoint endpoint.Endpoint
	size     int
	permit   permit
	limits   *limits
	db       *session.DB
	// inService ends on retirement, which takes a waiting probe out of the queue for permits.
	inService  context.Context
	endService context.CancelFunc

	mu            sync.Mutex
	holds, leases int
	health        error
	checkedAt     time.Time
	probe         *probe
	// crowdedOut says that the last probe found no room, and so learnt nothing.
	crowdedOut bool
	route      route
	// usedAt is when a session was last given back, and writerAt when that was by a writer's sync.
	usedAt, writerAt time.Time
	serverVersion    string
	locked           map[string]bool
}

func openServer(to endpoint.Endpoint, size int, each permit, shared *limits) (_ *server, err error) {
	if _, err := session.Config(to); err != nil {
		return nil, err
	}
	s := &server{endpoint: to, size: size, permit: each, limits: shared, locked: map[string]bool{}}
	if s.db, err = session.NewDB(connector{s}); err != nil {
		return nil, err
	}
	// The permits bound the sessions in use. With a bound of its own, database/sql would log in behind the caller's back.
	s.db.Sessions.SetMaxIdleConns(size)
	s.db.Sessions.SetConnMaxIdleTime(maxSessionIdle)
	s.db.Sessions.SetConnMaxLifetime(maxSessionLife)
	s.inService, s.endService = context.WithCancel(context.Background())
	return s, nil
}

// classifyBusy is Classify for an error that may also be a lack of room.
func classifyBusy(err error) error {
	if errors.Is(err, ErrNoRoom) {
		return ErrNoRoom
	}
	return session.Classify(err)
}

// recordResult records what the end of a sync says about the server, and returns the error as it may be shown.
func (s *server) recordResult(subject string, err error) error {
	shown, standby := classifyBusy(err), session.ReadOnlyServer(err)
	if errors.Is(err, ErrBusy) || session.AbortedByCaller(err) {
		return shown
	}
	known := fault.As(shown)

	s.mu.Lock()
	defer s.mu.Unlock()
	broken := known != nil && known.Unreachable
	if broken || standby && len(s.route.skipped) > 0 {
		// One broken session does not condemn the server: the next caller has it probed, from its first address on.
		s.health, s.checkedAt = known, time.Time{}
	} else {
		s.health, s.checkedAt = nil, time.Now()
	}
	if len(s.locked) >= maxLockedSubjects {
		clear(s.locked)
	}
	delete(s.locked, subject)
	if session.SQLState(err) == pgerrcode.LockNotAvailable {
		s.locked[subject] = true
	}
	// After a failover, idle sessions still lead to the old primary; after a restart, nowhere.
	if standby || broken {
		s.keepIdle(0)
	}
	return shown
}

// keepIdle closes the idle sessions beyond a number. The caller holds the lock.
func (s *server) keepIdle(most int) {
	if !s.retired() {
		s.db.Sessions.SetMaxIdleConns(most)
		s.db.Sessions.SetMaxIdleConns(s.size)
	}
}

// spareSince says since when the server has had an idle session that no lease is about to use.
func (s *server) spareSince() (since time.Time, spare bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.db.Sessions.Stats()
	return s.usedAt, stats.Idle > 0 && stats.OpenConnections > s.leases
}

func (s *server) closeOneIdle() {
	s.change(func() { s.keepIdle(max(0, s.db.Sessions.Stats().Idle-1)) })
}

func (s *server) startLease() { s.change(func() { s.leases++ }) }

// endLease closes the session of a check, unless writers have been using it too.
func (s *server) endLease(priority Priority) {
	s.change(func() {
		s.leases--
		s.usedAt = time.Now()
		if priority != Check {
			s.writerAt = s.usedAt
		} else if s.leases == 0 && time.Since(s.writerAt) > maxSessionIdle {
			s.keepIdle(0)
		}
	})
}

func (s *server) lockTimeoutFor(subject string) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.locked[subject] {
		return shortLockTimeout
	}
	return session.DefaultLockTimeout
}

func (s *server) version() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serverVersion
}

func (s *server) lastRoute() route {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.route
}

func (s *server) setRoute(found route) { s.change(func() { s.route = found }) }
func (s *server) hold()                { s.change(func() { s.holds++ }) }
func (s *server) drop()                { s.change(func() { s.holds-- }) }

func (s *server) retired() bool { return s.inService.Err() != nil }

// retire closes idle sessions now, and the others as their syncs end.
func (s *server) retire() {
	s.change(func() {
		s.endService()
		s.db.Sessions.SetMaxIdleConns(0)
	})
}

func (s *server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	if s.retired() && s.holds == 0 {
		_ = s.db.Sessions.Close()
	}
}
