package postgres_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// traffic is what has gone through a relay to the server and back, in plain text.
type traffic struct {
	login          sandbox.Database
	sent, received recording
}

type recording struct {
	mu    sync.Mutex
	bytes bytes.Buffer
}

func (r *recording) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes.Write(p)
}

// take returns what has been recorded since the last call.
func (r *recording) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.bytes.Reset()
	return r.bytes.String()
}

// recordTraffic records each byte before it forwards it, so a sync that has ended has been recorded whole.
func (db *database) recordTraffic() *traffic {
	db.tb.Helper()
	listener, err := new(net.ListenConfig).Listen(db.tb.Context(), "tcp", net.JoinHostPort(db.login.Host, "0"))
	require.NoError(db.tb, err)
	db.tb.Cleanup(func() { _ = listener.Close() })
	through, address := &traffic{login: db.login}, db.login.Address()
	through.login.Port, through.login.SSLMode = int(netip.MustParseAddrPort(listener.Addr().String()).Port()), "disable"
	go func() {
		for call, err := listener.Accept(); err == nil; call, err = listener.Accept() {
			go through.relay(db.tb.Context(), call, address)
		}
	}()
	return through
}

func (t *traffic) relay(ctx context.Context, call net.Conn, address string) {
	defer call.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, io.TeeReader(call, &t.sent))
	}()
	_, _ = io.Copy(call, io.TeeReader(server, &t.received))
}
