package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// usePlugin has kubectl run the plugin in bin, away from the checkout: it copies a row to another database.
func usePlugin(t *testing.T, s *sandbox.Sandbox, bin, commit string) {
	t.Helper()
	dir := t.TempDir()
	pgw := func(args ...string) string {
		cmd := s.Cluster.KubectlCommand(t.Context(), append([]string{"pgw"}, args...)...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	assert.Contains(t, pgw("--version"), commit[:12])

	twin, err := s.Postgres.NewDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, twin.Exec(t.Context(), sandbox.StudentsTable))
	pgw("import", "students", "--out", "db", "--database-url", s.Database.URL())
	pgw("apply", "-k", "db", "--yes", "--database-url", twin.URL())
	row, err := student(t.Context(), twin.URL(), "sample-student")
	require.NoError(t, err)
	assert.Equal(t, "alex 23 canada", row)
}
