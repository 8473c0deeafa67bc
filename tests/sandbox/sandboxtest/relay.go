package sandboxtest

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A RelayMode is what a [Relay] does with a call.
type RelayMode int

const (
	// Forwarding passes the call on.
	Forwarding RelayMode = iota
	// Dead hangs up at once.
	Dead
	// Silent accepts and never answers.
	Silent
)

// A Relay stands before a server, so that a test can lose or move its database without stopping anyone else's.
type Relay struct {
	// Database is the login by way of the relay.
	Database sandbox.Database
	// Ignored counts the calls that a silent relay took, and GivenUp those that have ended.
	Ignored, GivenUp atomic.Int64

	mu     sync.Mutex
	target string
	mode   RelayMode
	calls  []net.Conn
}

// NewRelay starts a relay to db. It is dead once the test has ended.
func NewRelay(t *testing.T, db sandbox.Database, mode RelayMode) *Relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(db.Host, "0"))
	require.NoError(t, err)
	r := &Relay{Database: db, target: db.Address(), mode: mode}
	r.Database.Port = int(netip.MustParseAddrPort(listener.Addr().String()).Port())

	// The listener outlives the test, so that a connection left behind never dials a port that is now someone else's.
	t.Cleanup(func() { r.Become(Dead) })
	ctx := context.WithoutCancel(t.Context()) // It serves the test's cleanups too.
	go func() {
		for call, err := listener.Accept(); err == nil; call, err = listener.Accept() {
			go r.answer(ctx, call)
		}
	}()
	return r
}

// Become changes the mode, and ends the calls under way.
func (r *Relay) Become(mode RelayMode) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, call := range r.calls {
		_ = call.Close()
	}
	r.mode, r.calls = mode, nil
}

// Redirect sends new calls to another server. As with a Service or a DNS name, those under way stay where they are.
func (r *Relay) Redirect(db sandbox.Database) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = db.Address()
}

func (r *Relay) answer(ctx context.Context, call net.Conn) {
	defer call.Close()
	r.mu.Lock()
	mode, target := r.mode, r.target
	r.calls = append(r.calls, call)
	r.mu.Unlock()

	switch mode {
	case Dead:
	case Silent:
		r.Ignored.Add(1)
		_, _ = io.Copy(io.Discard, call)
		r.GivenUp.Add(1)
	case Forwarding:
		server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, call)
			// As without a relay, a caller that has hung up sees the end only once the server has closed too.
			half, ok := server.(*net.TCPConn)
			if ok {
				_ = half.CloseWrite()
			}
		}()
		_, _ = io.Copy(call, server)
	}
}
