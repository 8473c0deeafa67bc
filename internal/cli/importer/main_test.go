package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// imported is a folder that import has written, and what it said.
type imported struct{ dir, said string }

func runImport(t *testing.T, db *clitest.Database, args ...string) imported {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "db")
	return imported{dir, db.Run(t, append([]string{"import", "--out", dir}, args...)...).Require(t, 0).Out}
}

func (i imported) file(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(i.dir, name))
	require.NoError(t, err)
	return string(content)
}

// rows are those of a writer, without their indentation.
func (i imported) rows(t *testing.T, name string) []string {
	t.Helper()
	_, rows, found := strings.Cut(i.file(t, name), "    yaml: |\n      ")
	require.True(t, found)
	return strings.Split(strings.TrimSuffix(rows, "\n"), "\n      ")
}

// roundTrip requires that the files change nothing in the source. It returns an empty twin with other ids, to which it has applied them.
func (i imported) roundTrip(t *testing.T, source *clitest.Database, ddl string) *clitest.Database {
	t.Helper()
	source.Run(t, "plan", "-k", i.dir).Require(t, 0)
	twin := clitest.NewDatabase(t, ddl+";"+shiftIDs)
	twin.Run(t, "apply", "--yes", "-k", i.dir).Require(t, 0)
	twin.Run(t, "plan", "-k", i.dir).Require(t, 0)
	return twin
}

const shiftIDs = `SELECT setval(oid, 1000) FROM pg_class WHERE relkind = 'S' AND relnamespace::regnamespace::text <> 'postgreswriter'`

func requireSame(t *testing.T, source, twin *clitest.Database, query string) {
	t.Helper()
	want := source.Query(t, query)
	require.NotEmpty(t, want)
	require.ElementsMatch(t, want, twin.Query(t, query))
}
