// Package faults breaks what stands around the real manager, which is built with the race detector.
//
// The tests share one sandbox. Each has a database, a proxy and a connection of its own; those that stop the manager
// or the API server call suite.Alone, and get a spare sandbox.
package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	// patience is how long a test waits for anything, a recovery included. It allows for a loaded machine.
	patience = 3 * time.Minute
	// clusterID is the one in the fixtures' ledger.
	clusterID = "CLUSTER_ID=faults"
)

// token is a value that every writer takes from a Secret.
var token = canary.Plant("canary-" + rand.Text())

var suite = sandboxtest.Suite{
	Options: sandbox.Options{Operator: sandbox.OperatorOptions{Race: true, Env: []string{clusterID, "ZAP_LOG_LEVEL=debug"}}},
	// The race detector makes the manager slow. With more at once, a busy machine has it time out on healthy databases.
	Sharers: 16,
	Spares:  2,
	Prepare: func(ctx context.Context, rig *sandboxtest.Rig) (func(context.Context) error, error) {
		atRest, err := goroutinesAtRest(ctx, rig)
		return func(ctx context.Context) error { return awaitGoroutines(ctx, rig.Operator, atRest) }, err
	},
}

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

// goroutinesAtRest counts the manager's goroutines once both of its controllers have started their workers.
func goroutinesAtRest(ctx context.Context, rig *sandboxtest.Rig) (float64, error) {
	name := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "first"}
	writer := &v1.PostgresWriter{ObjectMeta: name, Spec: v1.PostgresWriterSpec{Table: "t", Rows: &v1.RowSource{YAML: "[]"}, Suspend: true}}
	connection := &v1.PostgresConnection{ObjectMeta: name, Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: "none"}}}
	if err := errors.Join(rig.Kube.Create(ctx, writer), rig.Kube.Create(ctx, connection)); err != nil {
		return 0, err
	}
	err := sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
		key := client.ObjectKeyFromObject(writer)
		err := errors.Join(rig.Kube.Get(ctx, key, writer), rig.Kube.Get(ctx, key, connection))
		if len(writer.Status.Conditions) == 0 || len(connection.Status.Conditions) == 0 {
			return errors.Join(errors.New("the operator writes no status"), err)
		}
		return err
	})
	if err = errors.Join(err, rig.Kube.Delete(ctx, writer), rig.Kube.Delete(ctx, connection)); err != nil {
		return 0, err
	}
	return goroutines(ctx, rig.Operator)
}

func awaitGoroutines(ctx context.Context, operator *sandbox.Operator, atRest float64) error {
	// For connections to and from the API server. It is well below one for each test.
	const slack = 10
	return sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
		now, err := goroutines(ctx, operator)
		if err == nil && now > atRest+slack {
			return fmt.Errorf("the operator had %v goroutines before the tests and has %v after them", atRest, now)
		}
		if err == nil && testing.Verbose() {
			fmt.Printf("goroutines: %v before the tests, %v after them\n", atRest, now)
		}
		return err
	})
}

func goroutines(ctx context.Context, operator *sandbox.Operator) (float64, error) {
	series, err := canary.Scrape(ctx, operator)
	count, served := series["go_goroutines"]
	if err == nil && !served {
		err = errors.New("the operator does not count its goroutines")
	}
	return count, err
}
