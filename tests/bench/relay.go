package main

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// relay makes a database on loopback a distant one, and counts round trips.
type relay struct {
	// login leads through the relay, in plain text.
	login    sandbox.Database
	listener net.Listener
	// delay is for each direction.
	delay time.Duration

	mu   sync.Mutex
	seen seenSyncs
}

// seenSyncs is about the syncs that have committed.
type seenSyncs struct {
	lastCheck, lastWrite roundTrips
	// locked adds up the locked round trips of all.
	locked int
}

// roundTrips are those of a transaction. The locked ones begin with that which asks for a table's advisory lock.
type roundTrips struct{ all, locked int }

func startRelay(ctx context.Context, db sandbox.Database, roundTrip time.Duration) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{login: db, listener: listener, delay: roundTrip / 2}
	r.login.Host, r.login.Port, r.login.SSLMode = "127.0.0.1", int(netip.MustParseAddrPort(listener.Addr().String()).Port()), "disable"
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(ctx, client, db.Address())
		}
	}()
	return r, nil
}

// close leaves open sessions to their clients.
func (r *relay) close() error { return r.listener.Close() }

func (r *relay) syncs() seenSyncs {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen
}

func (r *relay) serve(ctx context.Context, client net.Conn, address string) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	go r.forward(client, server, func([]byte) {})
	// The first two are the classes of the operator's advisory locks.
	const ownerLocks, tableLocks, syncMessage = "1346852609", "1346852610", "S\x00\x00\x00\x04"
	var counted roundTrips
	isSync, locked := false, false
	r.forward(server, client, func(sent []byte) {
		has := func(text string) bool { return bytes.Contains(sent, []byte(text)) }
		if has("BEGIN ISOLATION") {
			counted, isSync, locked = roundTrips{}, has(ownerLocks), false
		}
		trips := bytes.Count(sent, []byte(syncMessage))
		counted.all += trips
		if locked = locked || has(tableLocks); locked {
			counted.locked += trips
		}
		if isSync && has("COMMIT\x00") {
			r.record(counted)
		}
	})
}

func (r *relay) record(counted roundTrips) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if counted.locked == 0 {
		r.seen.lastCheck = counted
		return
	}
	r.seen.lastWrite = counted
	r.seen.locked += counted.locked
}

// forward delays each piece from its own arrival, so that the delay limits no bandwidth.
func (r *relay) forward(to, from net.Conn, see func([]byte)) {
	type piece struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan piece, 4096)
	defer close(underWay)
	go func() {
		defer func() { _ = to.Close() }()
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // The reading of the other direction ends if this fails.
		}
	}()
	buffer := make([]byte, 1<<20)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		see(buffer[:n])
		underWay <- piece{bytes.Clone(buffer[:n]), time.Now().Add(r.delay)}
	}
}
