package pool

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// connector opens a server's sessions within the limits.
type connector struct{ server *server }

func (connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	// The default connection's certificate and password files may be replaced while the pool lives.
	config, err := session.Config(c.server.endpoint)
	if err != nil {
		return nil, err
	}
	l := &login{limits: c.server.limits, dialPlain: config.DialFunc, probe: probeIn(ctx)}
	config.DialFunc = l.dial
	if l.probe != nil {
		// A probe has the time to try every address. A sync has not, and skips those that the last probe passed over.
		ctx = context.WithoutCancel(ctx)
	} else {
		l.skip = c.server.lastRoute().skipped
	}
	conn, err := session.Connector(config).Connect(context.WithValue(ctx, loginKey{}, true))
	l.opened.Store(l.latest)
	switch {
	case l.noRoom:
		return nil, ErrNoRoom
	case err == nil && l.probe != nil:
		last := len(l.tried) - 1
		c.server.setRoute(route{address: l.tried[last], skipped: l.tried[:last]})
	}
	return conn, err
}

// route is the address at which a probe logged in, and those at which it had tried in vain.
type route struct {
	address string
	skipped []string
}

// login is one attempt to open a session, which may dial several addresses, each with and without TLS.
type login struct {
	*limits
	dialPlain pgconn.DialFunc
	// probe is nil for a sync.
	probe *probe
	skip  []string

	tried  []string
	latest *socket
	noRoom bool
	// opened is the latest socket, once the login is over.
	opened atomic.Pointer[socket]
}

// loginKey marks the context of a login's own dials.
type loginKey struct{}

func (l *login) dial(ctx context.Context, network, address string) (net.Conn, error) {
	switch {
	case ctx.Value(loginKey{}) == nil:
		// The driver has given a session up and asks the server to cancel. It would wait 15 s for a silent one.
		opened := l.opened.Load()
		if opened != nil {
			time.AfterFunc(closeTimeout, opened.free)
		}
		return l.dialPlain(ctx, network, address)
	case l.noRoom:
		// A lack of room must lead neither to the next host nor to plain text.
		return nil, ErrNoRoom
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case slices.Contains(l.skip, address):
		return nil, session.ErrSilent
	}
	opened, err := l.open(ctx, network, address)
	if err != nil {
		l.noRoom = errors.Is(err, ErrNoRoom)
		return nil, err
	}
	l.latest = opened
	return opened, nil
}

func (l *login) open(ctx context.Context, network, address string) (_ *socket, err error) {
	answered := func() {}
	defer func() {
		if err != nil {
			answered()
		}
	}()
	if l.probe != nil && (len(l.tried) == 0 || l.tried[len(l.tried)-1] != address) {
		l.tried = append(l.tried, address)
		l.probe.leaveLane()
		if l.unanswered.takeNow() {
			answered = sync.OnceFunc(l.unanswered.release)
		} else if err := l.awaitPing(ctx, network, address); err != nil {
			return nil, err
		}
		if err := l.probe.enterLane(ctx, l.limits, address); err != nil {
			return nil, err
		}
	}
	if err := l.takeSlot(ctx); err != nil {
		return nil, err
	}
	conn, err := l.dialPlain(ctx, network, address)
	if err != nil {
		l.slots.Release(1)
		return nil, err
	}
	return &socket{Conn: conn, answered: answered, free: sync.OnceFunc(func() {
		_ = conn.Close()
		answered()
		l.slots.Release(1)
	})}, nil
}

// awaitPing shares one ping among all probes of an address.
func (l *login) awaitPing(ctx context.Context, network, address string) error {
	select {
	case result := <-l.pings.DoChan(address, func() (any, error) { return nil, ping(ctx, l.dialPlain, network, address) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
