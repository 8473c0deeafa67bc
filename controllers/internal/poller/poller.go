// Package poller wakes the writers with spec.watch whose table has changed. Once a second it reads the versions of each
// connection's watched tables.
//
// It does not try to tell the operator's writes from others', which could hide a change that came with them. A repair is
// followed by one more check, which writes nothing and so is the last.
package poller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/counters"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

const (
	period = time.Second
	// maxSkipped bounds the periods that are left out after a failed poll.
	maxSkipped = 7
)

// ReadFunc reads the versions of a connection's tables.
type ReadFunc func(ctx context.Context, connection client.ObjectKey, tables []uint32) (map[uint32]counters.Version, error)

// Target is a table, by its connection and OID.
type Target struct {
	Connection client.ObjectKey
	Table      uint32
}

// Poller knows which writers watch which tables.
type Poller struct {
	read ReadFunc
	wake func(writer client.ObjectKey)

	mu          sync.Mutex
	connections map[client.ObjectKey]*connection
	writers     map[client.ObjectKey]*writer
}

// connection exists for as long as it has a watched table.
type connection struct {
	tables  map[uint32]*table
	polling bool
	// failures counts the failed polls in a row, and skip the periods until the next one.
	failures, skip int
}

// New returns a Poller that calls wake to have a writer checked. wake must neither block nor call the Poller.
func New(read ReadFunc, wake func(writer client.ObjectKey)) *Poller {
	return &Poller{read: read, wake: wake, connections: map[client.ObjectKey]*connection{}, writers: map[client.ObjectKey]*writer{}}
}

// Start polls until the context ends. A manager calls it only in the leader.
func (p *Poller) Start(ctx context.Context) error {
	var polls sync.WaitGroup
	defer polls.Wait()
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			p.tick(ctx, &polls)
		}
	}
}

// tick gives each poll a goroutine, so that a silent server delays no other.
func (p *Poller) tick(ctx context.Context, polls *sync.WaitGroup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, c := range p.connections {
		for _, t := range c.tables {
			t.earn()
			t.wakeNext(p.wake)
		}
		switch {
		case c.skip > 0:
			c.skip--
		case !c.polling:
			c.polling = true
			tables := slices.Collect(maps.Keys(c.tables))
			polls.Go(func() { p.poll(ctx, key, c, tables) })
		}
	}
}

func (p *Poller) poll(ctx context.Context, key client.ObjectKey, c *connection, tables []uint32) {
	versions, err := p.read(ctx, key, tables)
	p.mu.Lock()
	defer p.mu.Unlock()
	c.polling = false
	switch {
	case ctx.Err() != nil, errors.Is(err, pool.ErrBusy):
	case err != nil:
		if c.failures == 0 {
			log.FromContext(ctx).Error(err, "Cannot watch tables; until that works again, drift is found at each writer's interval",
				"connection", key)
		}
		c.skip = min(c.failures, maxSkipped)
		c.failures++
	default:
		c.failures = 0
		for oid, t := range c.tables {
			t.observe(versions[oid])
			t.wakeNext(p.wake)
		}
	}
}

// Watch notes that a sync which began at start has found the writer's rows in the target, or has put them there.
func (p *Poller) Watch(key client.ObjectKey, target Target, start time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.writers[key]
	if w == nil || w.target != target {
		p.remove(key)
		w = p.add(key, target)
	}
	w.table.checked(w, start)
	w.table.wakeNext(p.wake)
}

// Charge is for every sync, before Watch or Forget. If the Poller asked for that sync, it counts the time for which a
// session was used against the table. queued says that the sync got no session, and will be repeated soon.
func (p *Poller) Charge(key client.ObjectKey, start time.Time, used time.Duration, queued bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.writers[key]
	if w != nil && w.wokenBy(start) {
		w.table.charge(w, used, queued)
		w.table.wakeNext(p.wake)
	}
}

// Woken says that the Poller waits for a sync of the writer.
func (p *Poller) Woken(key client.ObjectKey) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.writers[key]
	return w != nil && !w.wokenAt.IsZero()
}

// Forget stops watching for a writer.
func (p *Poller) Forget(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(key)
}

func (p *Poller) add(key client.ObjectKey, target Target) *writer {
	c := p.connections[target.Connection]
	if c == nil {
		c = &connection{tables: map[uint32]*table{}}
		p.connections[target.Connection] = c
	}
	if c.tables[target.Table] == nil {
		c.tables[target.Table] = newTable()
	}
	w := &writer{key: key, target: target, table: c.tables[target.Table]}
	p.writers[key], w.table.writers[w] = w, true
	return w
}

func (p *Poller) remove(key client.ObjectKey) {
	w := p.writers[key]
	if w == nil {
		return
	}
	delete(p.writers, key)
	w.table.remove(w)
	w.table.wakeNext(p.wake)
	c := p.connections[w.target.Connection]
	if len(w.table.writers) == 0 {
		delete(c.tables, w.target.Table)
	}
	if len(c.tables) == 0 {
		delete(p.connections, w.target.Connection)
	}
}
