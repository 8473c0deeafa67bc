// Package e2e runs the real manager, with only its generated RBAC, between a real cluster and a real PostgreSQL.
//
// The tests share one sandbox. Those that stop, reconfigure or measure a part of it call suite.Alone, and get a spare.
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

var suite = sandboxtest.Suite{Sharers: 12, Spares: 2}

func TestMain(m *testing.M) { suite.Main(m) }

// box is the test's sandbox.
func box(t *testing.T) *sandboxtest.Rig {
	t.Helper()
	return suite.Of(t)
}

// kube is the administrator's client of the test's sandbox.
func kube(t *testing.T) client.WithWatch {
	t.Helper()
	return suite.Of(t).Kube
}

// stopOperator stops the operator until the returned function is called or the test ends.
func stopOperator(t *testing.T) (start func()) {
	t.Helper()
	operator := suite.Own(t).Operator
	require.NoError(t, operator.Stop())
	start = func() { require.NoError(t, operator.Start(context.Background())) }
	t.Cleanup(start)
	return start
}

// restartOperator runs the operator with more flags (--name=value) and variables (NAME=value) until the test ends.
func restartOperator(t *testing.T, settings ...string) {
	t.Helper()
	operator := suite.Own(t).Operator
	restart := func(options sandbox.OperatorOptions) {
		require.NoError(t, operator.Stop())
		operator.Options = options
		require.NoError(t, operator.Start(context.Background()))
	}
	before := operator.Options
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
	server := suite.Own(t).Postgres
	require.NoError(t, server.Stop())
	start = sync.OnceFunc(func() { require.NoError(t, server.Start(context.Background())) })
	t.Cleanup(start)
	return start
}
