package controllers

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/requeue"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestABacklogOfOnePriorityIsSpreadOutAndDelaysNoOther(t *testing.T) {
	login, err := endpoint.FromURL(sandboxtest.StartPostgres(t, sandbox.PostgresOptions{}).Admin.URL(), "the URL")
	require.NoError(t, err)
	// Two workers leave a connection one session.
	registry := database.NewRegistry(kube.Client{}, &database.DefaultSettings{Endpoint: login}, 2)
	defer registry.Forget(database.DefaultKey)
	conn, err := registry.Default()
	require.NoError(t, err)
	var only *pool.Lease
	sandboxtest.Await(t, time.Minute, func(ctx context.Context) (err error) {
		only, _, err = conn.Lease(ctx, pool.Routine)
		return err
	})
	defer only.Release()

	retryAfter := func(priority pool.Priority) time.Duration {
		_, _, refusal := conn.Lease(t.Context(), priority)
		next, postponed := new(requeue.Backoff).Postpone(refusal)
		require.True(t, postponed, "%v", refusal)
		return next.RequeueAfter
	}
	for _, priority := range []pool.Priority{pool.Routine, pool.Awaited} {
		assert.Less(t, retryAfter(priority), time.Second, "the first in its queue")
		for range 25_000 {
			retryAfter(priority)
		}
		assert.Greater(t, retryAfter(priority), time.Minute, "the last of a backlog")
	}
	assert.Less(t, retryAfter(pool.Check), time.Second, "a check of the connection")
}
