package database

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// spareSessions are for checks and probes while every worker has a session.
const spareSessions = 4

const defaultInterval = time.Minute

// Registry finds connections and owns their pools, for both reconcilers.
type Registry struct {
	api      kube.Client
	defaults *DefaultSettings
	workers  int
	pools    pool.Pools
	states   kube.PerObject[state]
}

// NewRegistry sizes the pools for so many workers. defaults is nil without a default connection.
func NewRegistry(api kube.Client, defaults *DefaultSettings, workers int) *Registry {
	return &Registry{api: api, defaults: defaults, workers: workers, pools: pool.Pools{MaxSessions: workers + spareSessions}}
}

// Start closes all pools when the manager stops.
func (r *Registry) Start(ctx context.Context) error {
	<-ctx.Done()
	r.pools.CloseAll()
	return nil
}

// Usage reports on every pool, by its Label.
func (r *Registry) Usage() map[string]pool.Usage { return r.pools.Usage() }

// Find reads a connection, or fails with ConnectionNotFound.
func (r *Registry) Find(ctx context.Context, reader client.Reader, key client.ObjectKey) (*Connection, error) {
	if key == DefaultKey {
		return r.Default()
	}
	object := &v1.PostgresConnection{}
	err := reader.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		return nil, fault.New(v1.ReasonConnectionNotFound, "%s does not exist; create it", Describe(key))
	}
	if err != nil {
		return nil, err
	}
	return r.For(object), nil
}

// Default returns the default connection, or fails with ConnectionNotFound.
func (r *Registry) Default() (*Connection, error) {
	if r.defaults == nil {
		return nil, fault.New(v1.ReasonConnectionNotFound, "the operator has no default connection; "+
			"give it DATABASE_URL or the PG* variables, or create the writer with a spec.connectionRef")
	}
	conn := r.newConnection(DefaultKey, v1.DefaultMaxConnections)
	conn.definition, conn.DeletionTimeout = defaultDefinition{r.defaults, conn.state}, r.defaults.DeletionTimeout
	conn.History, conn.Interval = r.defaults.retention(), cmp.Or(r.defaults.Interval, defaultInterval)
	return conn, nil
}

// For returns the connection that an object defines. Protect updates the object's finalizers and resource version.
func (r *Registry) For(object *v1.PostgresConnection) *Connection {
	conn := r.newConnection(client.ObjectKeyFromObject(object), cmp.Or(int(object.Spec.MaxConnections), v1.DefaultMaxConnections))
	conn.definition, conn.Deleting = resourceDefinition{r.api, conn.Key, object, conn.state, r}, kube.Deleting(object)
	conn.version, conn.History = kube.SpecVersion(object), manifest.History(object)
	conn.DeletionTimeout, _ = object.Spec.DeletionTimeout.Parse() // It is 0 if unset or invalid.
	conn.Interval = IntervalOf(object)
	return conn
}

// IntervalOf is the time between checks of a connection.
func IntervalOf(object *v1.PostgresConnection) time.Duration {
	interval, _ := object.Spec.Interval.Parse()
	return cmp.Or(interval, defaultInterval)
}

func (r *Registry) newConnection(key client.ObjectKey, maxConnections int) *Connection {
	// Half of the workers are left for other connections, in case this one's server stops answering.
	return &Connection{Key: key, pools: &r.pools, poolSize: max(1, min(maxConnections, r.workers/2)), state: r.states.Get(key)}
}

// Forget closes the pools of a connection that is gone.
func (r *Registry) Forget(key client.ObjectKey) {
	r.pools.Close(Label(key))
	r.pools.Close(savedPool(key))
	r.states.Forget(key)
}
