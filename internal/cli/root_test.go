package cli_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func run(t *testing.T, args ...string) string {
	t.Helper()
	var out, complaints strings.Builder
	require.Zero(t, cli.Run(t.Context(), cli.Process{Args: args, Out: &out, Err: &complaints, Version: "1.2.3"}), complaints.String())
	return out.String()
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	require.Contains(t, run(t, "kubectl-pgw", "--version"), "kubectl-pgw 1.2.3 go")
	for _, command := range []string{"import", "lint", "plan", "apply", "why", "sync", "approve"} {
		help := run(t, "kubectl-pgw", command, "--help")
		require.Contains(t, help, "Usage:\n  kubectl pgw "+command)
		require.Contains(t, help, "Examples:")
		require.NotContains(t, help, "--as-group")
	}
	require.Contains(t, run(t, "kubectl-pgw", "options"), "--as-group")
	require.Contains(t, run(t, "kubectl-pgw", "completion", "bash"), "__start_kubectl-pgw kubectl-pgw")

	// kubectl runs this program with the words that follow pgw.
	const helper = "/usr/bin/kubectl_complete-pgw"
	require.Contains(t, run(t, helper, "pl"), "plan\tShow what")
	require.Equal(t, "text\nmarkdown\njson\n:4\n", run(t, helper, "plan", "-o", ""))
	kubeconfig := filepath.Join(clitest.Files(t, map[string]string{"k": "{apiVersion: v1, kind: Config, contexts: [{name: blue}]}"}), "k")
	require.Equal(t, "blue\n:4\n", run(t, helper, "plan", "--kubeconfig", kubeconfig, "--context", ""))
}

func TestTheEnvironmentNamesTheDatabaseUnlessTheFlagDoes(t *testing.T) {
	const ddl = "CREATE TABLE t (id int PRIMARY KEY)"
	flagged, inURL, inParts := clitest.NewDatabase(t, ddl), clitest.NewDatabase(t, ddl), clitest.NewDatabase(t, ddl)
	file := clitest.Manifest(t, clitest.Writer("w", "table: t"+clitest.Rows()))
	requireTarget := func(command clitest.Command, want *clitest.Database) {
		require.Contains(t, command.Run(t, "apply", "-f", file).Require(t, 0).Out, "Target: database "+want.Login.Name+" at ")
	}
	for _, variable := range inParts.Login.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	requireTarget(clitest.Command{}, inParts)
	t.Setenv("DATABASE_URL", inURL.Login.URL())
	requireTarget(clitest.Command{}, inURL)
	requireTarget(flagged.Command, flagged)
}

func TestThePluginHasNoManager(t *testing.T) {
	t.Parallel()
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/kubectl-pgw").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "controller-runtime/pkg/client\n")
	require.NotContains(t, string(packages), "controller-runtime/pkg/manager")
}
