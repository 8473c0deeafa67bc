package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// connection is a PostgresConnection or, with an empty key and no object, the default connection.
type connection struct {
	key    client.ObjectKey
	object *v1.PostgresConnection
}

func connectionKey(w *v1.PostgresWriter) client.ObjectKey {
	if ref := w.Spec.ConnectionRef; ref != nil {
		return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, w.Namespace), Name: ref.Name}
	}
	return client.ObjectKey{}
}

// poolName is also the connection's label in metrics.
func poolName(key client.ObjectKey) string {
	if key.Name == "" {
		return "default"
	}
	return key.String()
}

func (c *connection) String() string {
	if c.key.Name == "" {
		return "the default connection"
	}
	return "PostgresConnection " + c.key.String()
}

// connections leads from a connection's name to a session of its database, for both reconcilers.
type connections struct {
	cluster
	options Options
	pools   pool.Pools

	mu       sync.Mutex
	resolved map[client.ObjectKey]resolvedEndpoint
	// saved is what each connection's own Secret was last found to hold.
	saved map[client.ObjectKey]resolvedEndpoint
	// lastLease is when each pool last gave out a session.
	lastLease map[string]time.Time
	// defaultWorked says that the default connection's database has existed since the operator started.
	defaultWorked atomic.Bool
}

// spareSessions are for checks and probes while every worker has a session.
const spareSessions = 4

func newConnections(kube cluster, options Options) *connections {
	return &connections{
		cluster: kube, options: options, lastLease: map[string]time.Time{},
		pools:    pool.Pools{MaxSessions: options.Workers + spareSessions},
		resolved: map[client.ObjectKey]resolvedEndpoint{}, saved: map[client.ObjectKey]resolvedEndpoint{},
	}
}

func (c *connections) find(ctx context.Context, reader client.Reader, key client.ObjectKey) (*connection, error) {
	conn := &connection{key: key}
	if key.Name == "" {
		if c.options.Default == nil {
			return nil, fail(v1.ReasonConnectionNotFound, "the operator has no default connection; "+
				"give it DATABASE_URL or the PG* variables, or create the writer with a spec.connectionRef")
		}
		return conn, nil
	}
	conn.object = &v1.PostgresConnection{}
	err := reader.Get(ctx, key, conn.object)
	if apierrors.IsNotFound(err) {
		return nil, fail(v1.ReasonConnectionNotFound, "%s does not exist; create it", conn)
	}
	return conn, err
}

// deletionTimeout is 0 if there is none.
func (c *connections) deletionTimeout(conn *connection) time.Duration {
	if conn.object == nil {
		return c.options.Default.deletionTimeout
	}
	timeout, _ := conn.object.Spec.DeletionTimeout.Parse()
	return timeout
}

// lease returns a session with the connection's current credentials, which are returned too.
func (c *connections) lease(ctx context.Context, conn *connection, priority pool.Priority) (*pool.Lease, endpoint.Endpoint, error) {
	to, err := c.endpoint(ctx, conn)
	if _, unusable := errors.AsType[*failure](err); unusable {
		c.pools.Close(poolName(conn.key))
	}
	if err != nil {
		return nil, to, err
	}
	lease, err := c.acquire(ctx, poolName(conn.key), to, c.poolSize(conn), priority)
	if err == nil && conn.object == nil {
		c.defaultWorked.Store(true)
	}
	return lease, to, err
}

func (c *connections) acquire(
	ctx context.Context, name string, to endpoint.Endpoint, size int, priority pool.Priority,
) (*pool.Lease, error) {
	lease, err := c.pools.Acquire(ctx, name, to, size, priority)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		c.lastLease[name] = time.Now()
	case errors.Is(err, pool.ErrBusy) && !errors.Is(err, pool.ErrQueued) && time.Since(c.lastLease[name]) < maxBusy:
		err = pool.ErrQueued
	}
	return lease, err
}

// poolSize leaves half the workers to other connections, should this one's server go silent under its passes.
func (c *connections) poolSize(conn *connection) int {
	size := v1.DefaultMaxConnections
	if conn.object != nil {
		size = cmp.Or(int(conn.object.Spec.MaxConnections), size)
	}
	return max(1, min(size, c.options.Workers/2))
}

func (c *connections) forget(key client.ObjectKey) {
	c.pools.Close(poolName(key))
	c.pools.Close(savedPool(key))
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.resolved, key)
	delete(c.saved, key)
	delete(c.lastLease, poolName(key))
	delete(c.lastLease, savedPool(key))
}
