// Package plan is the command that shows what applying manifests would change. The engine plans each writer; this package
// finds out who each writer is and what it may do, and takes them in order.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
)

// The formats.
const (
	FormatText     = "text"
	formatMarkdown = "markdown"
	formatJSON     = "json"
)

var formats = []string{FormatText, formatMarkdown, formatJSON}

type command struct {
	*app.App
	input                   input.Flags
	format, base, clusterID string
}

// Command returns plan.
func Command(a *app.App) *cobra.Command {
	c := &command{App: a}
	cmd := &cobra.Command{
		Use:   "plan (-f FILE|DIR|- | -k DIR)",
		Short: "Show what applying manifests would change in the database",
		Long: `Show what applying manifests would change in the database, with old and new values.

It acts as the live writers of those names, and only reads: a role with SELECT is enough, and so
is a standby. Values from Secrets are never shown.

It exits with 0 for no change, 1 for changes, and 2 for an error.`,
		Example: `  kubectl pgw plan -k db/
  kubectl pgw plan -f plans.yaml --database-url postgres://reader@replica/billing
  kubectl pgw plan -k db/ --base main/db/ -o markdown   # for a pull request`,
		Args:              input.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.input.AddTo(cmd)
	a.Databases.AddFlag(cmd)
	cmd.Flags().StringVarP(&c.format, "output", "o", FormatText, "The format: text, markdown or json")
	cmd.Flags().StringVar(&c.base, "base", "", "The manifests before the change. Writers that are only there are planned as deleted")
	cmd.Flags().StringVar(&c.clusterID, "cluster-id", "", "The cluster to act as, if the ledger has writers of several")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *command) run(ctx context.Context) error {
	if !slices.Contains(formats, c.format) {
		return fmt.Errorf("there is no format %q; use -o text, markdown or json", c.format)
	}
	manifests, err := c.input.Load(ctx, c.App)
	if err != nil {
		return err
	}
	options := Options{ClusterID: c.clusterID}
	if c.base != "" {
		if options.Base, err = c.loadBase(ctx); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	}
	plans, err := Make(ctx, c.App, manifests, options)
	if err != nil {
		return err
	}
	if err := Print(c.Terminal, &plans.Report, c.format); err != nil || !plans.Report.Writes() {
		return err
	}
	return app.ExitError(app.ExitFound)
}

func (c *command) loadBase(ctx context.Context) (*input.Manifests, error) {
	if c.base == "-" {
		return nil, errors.New("give a file or a directory, not standard input")
	}
	return c.input.Other(c.base).Load(ctx, c.App)
}

// Print prints a report, and its errors on standard error. If there are any, it returns an app.ExitError.
func Print(t *terminal.Terminal, r *report.Report, format string) (err error) {
	switch {
	case format == formatMarkdown:
		err = r.Markdown(t.Out)
	case len(r.Errors) > 0:
	case format == formatJSON:
		err = r.JSON(t.Out)
		for _, note := range r.Notes() {
			t.Notef("%s", terminal.Safe(note))
		}
	default:
		err = r.Text(t)
	}
	for _, message := range r.AllErrors() {
		t.Notef("error: %s", terminal.Safe(message))
	}
	if err == nil && r.Failed() {
		return app.ExitError(app.ExitFailed)
	}
	return err
}
