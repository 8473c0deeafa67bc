package faults

import (
	"bytes"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// network is what a proxy does to the traffic.
type network int

const (
	healthy network = iota
	// severed ends every connection, and each new one at its first word.
	severed
	// silent accepts connections and loses whatever is sent on them.
	silent
	// cutBeforeCommit is healthy until the next COMMIT of a read-write transaction, which it loses with the
	// statements that travel with it; then it is severed.
	cutBeforeCommit
	// deafAfterCommit is healthy until it has delivered that COMMIT; then it is deaf.
	deafAfterCommit
	// deaf loses the server's answers.
	deaf
)

// proxy is a toxiproxy in front of a database, with a toxic that knows where transactions begin and end.
type proxy struct {
	*toxiproxy.Proxy
	// login leads through the proxy.
	login sandbox.Database

	mu    sync.Mutex
	state network
	// cut is closed to end the connections that are open.
	cut chan struct{}
	// sent is all that clients have sent.
	sent []byte
}

func init() { toxics.Register("tap", &tap{}) }

func newProxy(t *testing.T, db sandbox.Database) *proxy {
	t.Helper()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &proxy{Proxy: toxiproxy.NewProxy(server, db.Name, "127.0.0.1:0", db.Address()), login: db, cut: make(chan struct{})}
	for _, direction := range []string{"upstream", "downstream"} {
		added, ok := p.addToxic(t, "tap", direction, "{}").(*tap)
		require.True(t, ok)
		*added = tap{proxy: p, toServer: direction == "upstream"}
	}
	require.NoError(t, p.Start())
	t.Cleanup(p.Stop)
	p.login.Port = int(netip.MustParseAddrPort(p.Listen).Port())
	return p
}

func (p *proxy) addToxic(t *testing.T, kind, direction, attributes string) toxics.Toxic {
	t.Helper()
	toxic := fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, kind, direction, attributes)
	added, err := p.Toxics.AddToxicJson(strings.NewReader(toxic))
	require.NoError(t, err)
	return added.Toxic
}

func (p *proxy) become(state network) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enter(state)
}

func (p *proxy) enter(state network) {
	if p.state = state; state == severed {
		close(p.cut)
		p.cut = make(chan struct{})
	}
}

// count is how often clients have sent a text.
func (p *proxy) count(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.Count(p.sent, []byte(text))
}

// Clients send these among other statements.
const (
	beginWriting  = "BEGIN ISOLATION LEVEL READ COMMITTED\x00"
	commit        = "COMMIT\x00"
	cancelRequest = "\x04\xd2\x16\x2e"
)

// tap is the toxic. Its Pipe runs once for each connection and direction.
type tap struct {
	proxy    *proxy
	toServer bool
}

// session is what a tap knows of one connection.
type session struct {
	cut     <-chan struct{}
	writing bool
}

func (t *tap) NewState() any {
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	return &session{cut: t.proxy.cut}
}

func (t *tap) Pipe(stub *toxics.ToxicStub) {
	s, _ := stub.State.(*session)
	for {
		select {
		case <-stub.Interrupt:
			return
		case <-s.cut:
			stub.Close()
			for range stub.Input { // The goroutine before this one ends only once it is rid of its data.
			}
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			if t.delivers(s, chunk.Data) {
				stub.Output <- chunk
			}
		}
	}
}

func (t *tap) delivers(s *session, data []byte) bool {
	p := t.proxy
	p.mu.Lock()
	defer p.mu.Unlock()
	committing := false
	if t.toServer {
		// A driver that loses its session asks the server to cancel, which would undo the very COMMIT that is under test.
		if bytes.Index(data, []byte(cancelRequest)) == 4 {
			s.cut = ended
			return false
		}
		p.sent = append(p.sent, data...)
		s.writing = s.writing && !bytes.Contains(data, []byte("READ ONLY\x00")) || bytes.Contains(data, []byte(beginWriting))
		committing = s.writing && bytes.Contains(data, []byte(commit))
	}
	switch {
	case p.state == severed, p.state == cutBeforeCommit && committing:
		p.enter(severed)
		return false
	case p.state == deafAfterCommit && committing:
		p.enter(deaf)
	}
	return p.state != silent && (p.state != deaf || t.toServer)
}

var ended = func() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()
