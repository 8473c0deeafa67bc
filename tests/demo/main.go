// Command demo shows the life of a PostgresWriter and the kubectl plugin, on a local cluster and PostgreSQL. It fails if a
// step does not happen.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	root, err := sandbox.ProjectPath(".")
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Starting a Kubernetes control plane, PostgreSQL and the operator, and building the plugin.")
	s, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	folder, err := os.MkdirTemp("", "pgw-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := preparePlugin(ctx, s, root, folder); err != nil {
		return err
	}

	inCheckout, inFolder := terminal{sandbox: s, dir: root, out: out}, terminal{sandbox: s, dir: folder, out: out}
	for i, step := range append(writerStory(inCheckout), pluginStory(inFolder)...) {
		fmt.Fprintf(out, "\n== %d. %s\n", i+1, step.title)
		for _, act := range step.actions {
			if err := act(ctx); err != nil {
				return fmt.Errorf("step %d did not happen: %w\n\nThe operator's log:\n%s", i+1, err, s.Operator.Logs())
			}
		}
	}
	fmt.Fprintln(out, "\nDone. To try things yourself, run: make sandbox")
	return nil
}
