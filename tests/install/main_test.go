// Package install_test tries the ways to install without OLM. Those that need pods have the build tag cluster, and are
// run by make test-install.
package install_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const patience = 5 * time.Minute

func projectPath(t *testing.T, relative string) string {
	t.Helper()
	path, err := sandbox.ProjectPath(relative)
	require.NoError(t, err)
	return path
}

// run runs a program in an empty folder outside the checkout, and returns its output.
func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %s\n%s%s", program, args[0], out, &stderr)
	return strings.TrimSpace(string(out))
}

// publish commits the work tree to a new git repository. The same files give the same commit.
func publish(t *testing.T) (repository, commit string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "operator.git")
	const date = "2020-01-01T00:00:00Z"
	env := []string{"GIT_DIR=" + dir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}
	run(t, env, "git", "init", "--bare", "--initial-branch=main")
	tree := []string{"-C", projectPath(t, "."), "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	run(t, env, "git", append(tree, "add", "--all")...)
	run(t, env, "git", append(tree, "commit", "--message=Publish")...)
	return "file://" + dir, run(t, env, "git", "rev-parse", "HEAD")
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// student is the row that the sample of that name writes from the namespace default.
func student(ctx context.Context, databaseURL, writer string) (row string, err error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	const query = "SELECT concat_ws(' ', name, age, country) FROM students WHERE id = $1"
	if err := conn.QueryRow(ctx, query, "default/"+writer).Scan(&row); err != nil {
		return "", fmt.Errorf("the row of %s: %w", writer, err)
	}
	return row, nil
}

func webhookPort(t *testing.T, s *sandbox.Sandbox) string {
	t.Helper()
	address, err := url.Parse(s.Operator.WebhookURL)
	require.NoError(t, err)
	return address.Port()
}
