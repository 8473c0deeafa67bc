package cli

import (
	"github.com/spf13/cobra"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/apply"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/importer"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/lint"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/live"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/plan"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/why"
)

func commands(a *app.App) []*cobra.Command {
	return []*cobra.Command{
		// From a database to manifests.
		importer.Command(a),

		// From manifests to a database.
		lint.Command(a),
		plan.Command(a),
		apply.Command(a),

		// On live writers and their rows.
		why.Command(a),
		live.SyncCommand(a),
		live.ApproveCommand(a),
	}
}
