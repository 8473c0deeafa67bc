package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A Suite runs a package's tests, which share the sandbox and the administrator's client.
type Suite func(context.Context, *sandbox.Sandbox, client.WithWatch) error

// Main is the body of a TestMain. After the suite it searches all events and the operator's log for canaries, of which
// the default connection's password is one. It exits on any error.
func Main(options sandbox.Options, suite Suite) {
	if err := runSuite(context.Background(), options, suite); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runSuite(ctx context.Context, options sandbox.Options, suite Suite) (err error) {
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	kube, err := box.Cluster.NewClient(v1.AddToScheme, v1alpha1.AddToScheme)
	if err != nil {
		return err
	}
	canary.Plant(box.Database.Password)

	err = suite(ctx, box, kube)
	events, listErr := box.Cluster.Kubectl(ctx, "get", "events", "--all-namespaces", "--output=json")
	return errors.Join(err, listErr, canary.Search("an event", events), canary.SearchLog(box.Operator.Logs()))
}
