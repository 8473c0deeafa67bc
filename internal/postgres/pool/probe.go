package pool

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// healthLife is how long the last contact with a server stands for its health.
const healthLife = 2 * time.Second

// probe finds out in the background whether a server works, so that no caller has to wait for a silent one.
type probe struct {
	started time.Time
	// background says that no writer of a working server has asked for it.
	background bool
	// release gives back its permit for the address that it has last dialled.
	release func()
	// result is set before done is closed.
	result error
	done   chan struct{}
}

type probeKey struct{}

// probeIn is the probe that a login is for, or nil.
func probeIn(ctx context.Context) *probe {
	running, _ := ctx.Value(probeKey{}).(*probe)
	return running
}

func (p *probe) enterLane(ctx context.Context, shared *limits, address string) (err error) {
	p.release, err = shared.enter(ctx, lane{address, p.background})
	return err
}

func (p *probe) leaveLane() {
	if p.release != nil {
		p.release()
		p.release = nil
	}
}

// check returns the server's health, probing it if that is old news.
func (s *server) check(ctx context.Context, priority Priority) error {
	s.mu.Lock()
	// Syncs under way will report for themselves, and may hold every session that a probe could use.
	if time.Since(s.checkedAt) < healthLife || s.health == nil && s.leases > 0 {
		defer s.mu.Unlock()
		return s.health
	}
	if s.probe == nil {
		s.probe = &probe{started: time.Now(), background: priority == Check || s.health != nil, done: make(chan struct{})}
		s.holds++
		go s.runProbe(context.WithoutCancel(ctx), s.probe)
	}
	running, undecided := s.probe, ErrBusy
	if s.crowdedOut {
		undecided = ErrNoRoom
	}
	s.mu.Unlock()

	select {
	case <-running.done:
		return running.result
	case <-time.After(maxWait - time.Since(running.started)):
		return undecided
	}
}

func (s *server) runProbe(ctx context.Context, running *probe) {
	defer s.drop()
	version, result := s.askVersion(context.WithValue(ctx, probeKey{}, running))
	running.leaveLane()

	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(running.done)
	running.result, s.probe, s.crowdedOut = result, nil, errors.Is(result, ErrNoRoom)
	if s.crowdedOut {
		return
	}
	s.health, s.checkedAt = result, time.Now()
	if result == nil {
		s.serverVersion, s.usedAt = version, time.Now()
	} else {
		s.keepIdle(0)
	}
}

// askVersion takes a permit as a sync does, or else every rotation would add a session to those the pool allows.
func (s *server) askVersion(ctx context.Context) (version string, err error) {
	if s.permit.take(s.inService) != nil {
		return "", ErrBusy
	}
	defer s.permit.release()
	// This bounds the test of an idle session. A login has its own deadlines.
	testing, cancel := context.WithTimeout(ctx, session.ConnectTimeout)
	defer cancel()
	conn, err := s.db.Sessions.Conn(testing)
	if err != nil {
		return "", classifyBusy(err)
	}
	defer func() { _ = conn.Close() }()
	asking, cancel := context.WithTimeout(ctx, session.ConnectTimeout)
	defer cancel()
	err = conn.QueryRowContext(asking, "SHOW server_version").Scan(&version)
	version, _, _ = strings.Cut(version, " ")
	return version, classifyBusy(err)
}
