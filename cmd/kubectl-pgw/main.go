// Command kubectl-pgw imports, checks, plans and applies PostgresWriters. On the PATH it also runs as kubectl pgw.
package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli"
)

// release is set through the linker.
var release string

func main() {
	// The libraries log what they also return as errors.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C cancels the work, and a later one ends the process. Not at once: wrappers such as timeout send two.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(cli.Run(ctx, cli.Process{Args: os.Args, In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Version: version()}))
}

// version is the release, else what Go recorded: the module's version after go install, the commit in a checkout.
func version() string {
	recorded := ""
	info, ok := debug.ReadBuildInfo()
	if ok {
		recorded = info.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}
