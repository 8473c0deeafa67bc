// Package lint is the command that checks manifests and their row files, with no cluster and no database.
package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// Command returns lint.
func Command(a *app.App) *cobra.Command {
	var flags input.Flags
	cmd := &cobra.Command{
		Use:   "lint (-f FILE|DIR|- | -k DIR)",
		Short: "Check manifests and their row files, with no cluster and no database",
		Long: `Check manifests and their row files, with no cluster and no database.

It prints "file:line: message" for what the API server or the operator would refuse: unknown
fields, wrong values, and rows that do not parse. What depends on the table needs plan.

It exits with 0 if it finds no mistake, 1 if it finds some, and 2 if it cannot run.`,
		Example: `  kubectl pgw lint -k db/
  helm template ./chart | kubectl pgw lint -f -`,
		Args:              input.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manifests, err := flags.Load(cmd.Context(), a)
			if err != nil {
				return err
			}
			return run(cmd.Context(), a.Terminal, manifests)
		},
	}
	flags.AddTo(cmd)
	return cmd
}

func noCluster(context.Context, string, manifest.ObjectRef) (map[string][]byte, error) {
	return nil, cluster.ErrNone
}

func run(ctx context.Context, t *terminal.Terminal, manifests *input.Manifests) error {
	if len(manifests.Writers)+len(manifests.Connections)+len(manifests.Problems) == 0 {
		return input.ErrNoWriters
	}
	mistakes := manifests.Problems
	var warnings input.Problems
	for _, w := range manifests.Writers {
		declaration, err := w.Declare(ctx, noCluster, manifest.Unrestricted())
		if problems, ok := errors.AsType[input.Problems](err); ok {
			mistakes = append(mistakes, problems...)
			continue
		}
		if err != nil {
			return err
		}
		for _, absent := range declaration.Absent {
			t.Notef("%s: not checked: %s", absent.Problem.Position, absent.Problem.Message)
		}
		warnings = append(warnings, w.DefaultConnectionWarnings()...)
		if declaration.Request != nil && declaration.Request.Document != nil {
			warnings = append(warnings, w.Warnings(declaration.Request.Document.Notices)...)
		}
	}
	for i := range warnings {
		warnings[i].Message = "warning: " + warnings[i].Message
	}
	// Several writers may read one file.
	mistakes.Sort()
	warnings.Sort()
	mistakes, warnings = slices.Compact(mistakes), slices.Compact(warnings)
	for _, problem := range slices.Concat(mistakes, warnings) {
		if _, err := fmt.Fprintln(t.Out, terminal.Safe(problem.String())); err != nil {
			return err
		}
	}
	t.Notef("Checked %s: %s, %s.",
		terminal.Count(len(manifests.Writers), "writer"), terminal.Count(len(mistakes), "mistake"), terminal.Count(len(warnings), "warning"))
	if len(mistakes) > 0 {
		return app.ExitError(app.ExitFound)
	}
	return nil
}
