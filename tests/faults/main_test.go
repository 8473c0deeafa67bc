// Package faults breaks what stands around the real manager, which is built with the race detector.
//
// The tests share one sandbox. Each has a database, a proxy and a connection of its own; those that stop the manager
// or the API server do not call t.Parallel, and so run alone.
package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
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

var (
	box  *sandbox.Sandbox
	kube client.WithWatch
	// token is a value that every writer takes from a Secret.
	token = canary.Plant("canary-" + rand.Text())
)

func TestMain(m *testing.M) {
	options := sandbox.Options{Operator: sandbox.OperatorOptions{Race: true, Env: []string{clusterID, "ZAP_LOG_LEVEL=debug"}}}
	sandboxtest.Main(options, func(ctx context.Context, shared *sandbox.Sandbox, admin client.WithWatch) error {
		box, kube = shared, admin
		// The tests mostly wait, so the number of cores is no measure for them. The command line still overrides this.
		if err := flag.Set("test.parallel", "32"); err != nil {
			return err
		}
		atRest, err := goroutinesAtRest(ctx)
		if err != nil {
			return err
		}
		if m.Run() != 0 {
			return errors.New("tests failed")
		}
		return awaitGoroutines(ctx, atRest)
	})
}

// goroutinesAtRest counts the manager's goroutines once both of its controllers have started their workers.
func goroutinesAtRest(ctx context.Context) (float64, error) {
	name := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "first"}
	writer := &v1.PostgresWriter{ObjectMeta: name, Spec: v1.PostgresWriterSpec{Table: "t", Rows: &v1.RowSource{YAML: "[]"}, Suspend: true}}
	connection := &v1.PostgresConnection{ObjectMeta: name, Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: "none"}}}
	if err := errors.Join(kube.Create(ctx, writer), kube.Create(ctx, connection)); err != nil {
		return 0, err
	}
	err := sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
		key := client.ObjectKeyFromObject(writer)
		err := errors.Join(kube.Get(ctx, key, writer), kube.Get(ctx, key, connection))
		if len(writer.Status.Conditions) == 0 || len(connection.Status.Conditions) == 0 {
			return errors.Join(errors.New("the operator writes no status"), err)
		}
		return err
	})
	if err = errors.Join(err, kube.Delete(ctx, writer), kube.Delete(ctx, connection)); err != nil {
		return 0, err
	}
	return goroutines(ctx)
}

func awaitGoroutines(ctx context.Context, atRest float64) error {
	// For connections to and from the API server. It is well below one for each test.
	const slack = 10
	return sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
		now, err := goroutines(ctx)
		if err == nil && now > atRest+slack {
			return fmt.Errorf("the operator had %v goroutines before the tests and has %v after them", atRest, now)
		}
		if err == nil && testing.Verbose() {
			fmt.Printf("goroutines: %v before the tests, %v after them\n", atRest, now)
		}
		return err
	})
}

func goroutines(ctx context.Context) (float64, error) {
	series, err := canary.Scrape(ctx, box.Operator)
	count, served := series["go_goroutines"]
	if err == nil && !served {
		err = errors.New("the operator does not count its goroutines")
	}
	return count, err
}
