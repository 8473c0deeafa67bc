// Command cmd keeps a local cluster, a PostgreSQL server and the operator running until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const instructions = `
The sandbox is running, with PostgreSQL %d. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"
  export DATABASE_URL=%s
  kubectl apply -f config/samples/db_v1alpha1_postgreswriter.yaml
  psql "$DATABASE_URL" -c 'TABLE students'

The operator's log:     %s
The operator's metrics: %s

Ctrl-C stops everything and deletes the data.
`

func main() {
	installOnly := flag.Bool("install", false, "fetch or build the tests' programs that are missing, and exit")
	postgresOnly := flag.Bool("install-postgres", false, "fetch PostgreSQL if it is missing, and exit")
	djangoOnly := flag.Bool("install-django", false, "fetch Django if it is missing, print the path of its Python, and exit")
	flag.Parse()
	work := serve
	switch {
	case *installOnly:
		work = sandbox.Install
	case *postgresOnly:
		work = sandbox.InstallPostgres
	case *djangoOnly:
		work = installDjango
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := work(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func installDjango(ctx context.Context) error {
	python, err := sandbox.Django(ctx)
	if err == nil {
		fmt.Println(python)
	}
	return err
}

func serve(ctx context.Context) error {
	s, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	path := filepath.Dir(s.Cluster.KubectlCommand(ctx).Path) + ":" + filepath.Dir(s.Postgres.Program("psql"))
	fmt.Printf(instructions, s.Postgres.Major, sandbox.ShellLine(s.Cluster.Kubeconfig), sandbox.ShellLine(path),
		sandbox.ShellLine(s.Database.URL()), s.Operator.LogFile(), s.Operator.MetricsURL)
	<-ctx.Done()
	return s.Close()
}
