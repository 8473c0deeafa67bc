// Package e2e runs the real manager, with only its generated RBAC, between a real cluster and a real PostgreSQL.
//
// The tests share one sandbox. Those that stop or reconfigure a part of it do not call t.Parallel, and so run alone.
package e2e

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var (
	box  *sandbox.Sandbox
	kube client.WithWatch
)

func TestMain(m *testing.M) {
	sandboxtest.Main(sandbox.Options{}, func(_ context.Context, shared *sandbox.Sandbox, admin client.WithWatch) error {
		box, kube = shared, admin
		m.Run()
		return nil
	})
}

// stopOperator stops the operator until the returned function is called or the test ends.
func stopOperator(t *testing.T) (start func()) {
	t.Helper()
	require.NoError(t, box.Operator.Stop())
	start = func() { require.NoError(t, box.Operator.Start(context.Background())) }
	t.Cleanup(start)
	return start
}

// restartOperator runs the operator with more flags (--name=value) and variables (NAME=value) until the test ends.
func restartOperator(t *testing.T, settings ...string) {
	t.Helper()
	restart := func(options sandbox.OperatorOptions) {
		require.NoError(t, box.Operator.Stop())
		box.Operator.Options = options
		require.NoError(t, box.Operator.Start(context.Background()))
	}
	before := box.Operator.Options
	options := sandbox.OperatorOptions{Env: slices.Clone(before.Env), Flags: slices.Clone(before.Flags)}
	for _, setting := range settings {
		if strings.HasPrefix(setting, "--") {
			options.Flags = append(options.Flags, setting)
		} else {
			options.Env = append(options.Env, setting)
		}
	}
	restart(options)
	if len(settings) > 0 {
		t.Cleanup(func() { restart(before) })
	}
}

// stopPostgres stops the database server until the returned function is called or the test ends.
func stopPostgres(t *testing.T) (start func()) {
	t.Helper()
	require.NoError(t, box.Postgres.Stop())
	start = sync.OnceFunc(func() { require.NoError(t, box.Postgres.Start(context.Background())) })
	t.Cleanup(start)
	return start
}
