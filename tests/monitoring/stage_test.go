// Package monitoring tests what the person on call relies on: metrics, alerts, the dashboard and the log.
//
// Each test that needs an operator has its own, because counters and the log are of the whole process.
package monitoring

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	root     = "../../"
	patience = 2 * time.Minute
	// canary is a value that reaches the database from a Secret.
	canary = "canary-3f9c1d"
)

// stage is a sandbox with the table plans, and the connection db to it.
type stage struct {
	*sandbox.Sandbox
	t *testing.T
}

func newStage(t *testing.T, flags ...string) stage {
	t.Helper()
	box := sandboxtest.Start(t, sandbox.Options{Operator: sandbox.OperatorOptions{Flags: flags}})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the operator's log:\n" + box.Operator.Logs())
		}
	})
	s := stage{box, t}
	s.exec("CREATE TABLE plans (code text PRIMARY KEY, price int, token text)")
	s.kubectl("create", "secret", "generic", "db", "--from-literal=uri="+s.Database.URL(), "--from-literal=token="+canary)
	s.apply("PostgresConnection", "db", "secretRef: {name: db}, maxConnections: 3")
	s.kubectl("wait", "pgconn/db", "--for=condition=Ready", "--timeout="+patience.String())
	return s
}

func (s stage) kubectl(args ...string) string {
	s.t.Helper()
	return sandboxtest.Kubectl(s.t, s.Cluster, args...)
}

func (s stage) apply(kind, name, spec string) {
	s.t.Helper()
	manifest := fmt.Sprintf("apiVersion: db.postgreswriter.io/v1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec)
	_, err := s.Cluster.KubectlWithInput(s.t.Context(), manifest, "apply", "--filename=-")
	require.NoError(s.t, err)
}

// write applies a writer that checks its rows every second.
func (s stage) write(name, table, rows, more string) {
	s.t.Helper()
	s.apply("PostgresWriter", name, fmt.Sprintf("connectionRef: {name: db}, interval: 1s, table: %s, rows: {yaml: %q}, "+
		"columns: [{name: token, valueFrom: {secretKeyRef: {name: db, key: token}}}], %s", table, rows, more))
}

func (s stage) exec(sql string) {
	s.t.Helper()
	require.NoError(s.t, s.Database.Exec(s.t.Context(), sql))
}

func (s stage) await(check func(context.Context) error) {
	s.t.Helper()
	sandboxtest.Await(s.t, patience, check)
}

// values are series of the operator's own, without the prefix postgreswriter_.
type values map[string]float64

func (s stage) series() map[string]float64 {
	s.t.Helper()
	series, err := s.Operator.Series(s.t.Context())
	require.NoError(s.t, err)
	return series
}

func (s stage) value(name string) float64 {
	s.t.Helper()
	value, served := s.series()["postgreswriter_"+name]
	require.True(s.t, served, "%s is not served", name)
	return value
}

func (s stage) shows(want values) {
	s.t.Helper()
	s.await(func(context.Context) (err error) {
		series := s.series()
		for name, value := range want {
			if got, served := series["postgreswriter_"+name]; !served || got != value {
				err = errors.Join(err, fmt.Errorf("%s is %v (served: %t), want %v", name, got, served, value))
			}
		}
		return err
	})
}

func (s stage) reaches(name string, least float64) {
	s.t.Helper()
	s.await(func(context.Context) error {
		if got := s.series()["postgreswriter_"+name]; got < least {
			return fmt.Errorf("%s is %v, want at least %v", name, got, least)
		}
		return nil
	})
}

func (s stage) awaitSyncs(result string, more float64) {
	s.t.Helper()
	name := `pass_duration_seconds_count{result="` + result + `"}`
	s.reaches(name, s.value(name)+more)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(root + path)
	require.NoError(t, err)
	return text
}
