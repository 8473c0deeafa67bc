// Package sandboxtest ties the sandbox to a test: what it starts ends with the test, and what goes wrong fails it.
package sandboxtest

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// Start is [sandbox.Start] until the test ends.
func Start(t *testing.T, options sandbox.Options) *sandbox.Sandbox {
	t.Helper()
	box, err := sandbox.Start(t.Context(), options)
	closeAtEnd(t, box, err)
	return box
}

// StartCluster is [sandbox.StartCluster] until the test ends.
func StartCluster(t *testing.T) *sandbox.Cluster {
	t.Helper()
	cluster, err := sandbox.StartCluster(t.Context())
	closeAtEnd(t, cluster, err)
	return cluster
}

// StartClusterOf is [sandbox.StartClusterOf] until the test ends.
func StartClusterOf(t *testing.T, source string) *sandbox.Cluster {
	t.Helper()
	cluster, err := sandbox.StartClusterOf(t.Context(), source)
	closeAtEnd(t, cluster, err)
	return cluster
}

// StartPostgres is [sandbox.StartPostgres] until the test ends.
func StartPostgres(t *testing.T, options sandbox.PostgresOptions) *sandbox.Postgres {
	t.Helper()
	server, err := sandbox.StartPostgres(t.Context(), options)
	closeAtEnd(t, server, err)
	return server
}

// StartOperator is [sandbox.Cluster.StartOperator] until the test ends, when its log is searched.
func StartOperator(t *testing.T, cluster *sandbox.Cluster, options sandbox.OperatorOptions) *sandbox.Operator {
	t.Helper()
	operator, err := cluster.StartOperator(t.Context(), options)
	closeAtEnd(t, operator, err)
	t.Cleanup(func() { assert.NoError(t, canary.SearchLog(operator.Logs())) })
	return operator
}

func closeAtEnd(t *testing.T, server io.Closer, startErr error) {
	t.Helper()
	require.NoError(t, startErr)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
}

// NewClient is an administrator's client that knows the project's kinds.
func NewClient(t *testing.T, cluster *sandbox.Cluster) client.WithWatch {
	t.Helper()
	kube, err := cluster.NewClient(v1.AddToScheme, v1alpha1.AddToScheme)
	require.NoError(t, err)
	return kube
}

// Kubectl returns the standard output of a command that must succeed.
func Kubectl(t *testing.T, cluster *sandbox.Cluster, args ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// Await fails the test unless check stops complaining in time.
func Await(t *testing.T, patience time.Duration, check func(context.Context) error) {
	t.Helper()
	require.NoError(t, sandbox.AwaitWithin(t.Context(), patience, check))
}
