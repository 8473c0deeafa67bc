// Package clitest runs the command line in tests, against a real PostgreSQL. It never lets the command see the developer's
// own kubeconfig or database.
package clitest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

var (
	server    *sandbox.Postgres
	startOnce sync.Once
	errStart  error
)

// As in the command's main, which the tests do not run.
func init() { log.SetLogger(logr.Discard()) }

// Main is the body of a TestMain. It calls HideDatabaseVariables, and stops the server at the end.
func Main(m *testing.M) {
	HideDatabaseVariables()
	m.Run()
	if server == nil {
		return
	}
	if err := server.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// HideDatabaseVariables unsets those by which the command would find the developer's own database.
func HideDatabaseVariables() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "PG") || name == "DATABASE_URL" {
			_ = os.Unsetenv(name) // It takes any name that is set.
		}
	}
}

// Server is the PostgreSQL that a package's tests share. It starts when the first one needs it.
func Server(tb testing.TB) *sandbox.Postgres {
	tb.Helper()
	startOnce.Do(func() { server, errStart = sandbox.StartPostgres(context.Background(), sandbox.PostgresOptions{}) })
	require.NoError(tb, errStart)
	return server
}

// Result is how a command ended.
type Result struct {
	Code     int
	Out, Err string
}

// Require fails the test unless the exit code is the wanted one.
func (r Result) Require(tb testing.TB, code int) Result {
	tb.Helper()
	require.Equal(tb, code, r.Code, "standard output:\n%s\nstandard error:\n%s", r.Out, r.Err)
	return r
}

// Command is the surroundings of a command. The zero value has neither a cluster nor a database.
type Command struct {
	Kubeconfig  string
	DatabaseURL string
	Stdin       string
	// In, if set, takes the place of Stdin.
	In io.Reader
}

// Run runs a command in this process. args begin with its name, such as plan.
func (c Command) Run(tb testing.TB, args ...string) Result {
	tb.Helper()
	return c.RunContext(tb.Context(), tb, args...)
}

// RunContext is Run with a context, whose end stands for Ctrl-C.
func (c Command) RunContext(ctx context.Context, tb testing.TB, args ...string) Result {
	tb.Helper()
	if c.Kubeconfig == "" {
		c.Kubeconfig = filepath.Join(Files(tb, map[string]string{"kubeconfig": "{apiVersion: v1, kind: Config}"}), "kubeconfig")
	}
	all := []string{"kubectl-pgw", args[0], "--kubeconfig=" + c.Kubeconfig}
	if c.DatabaseURL != "" {
		all = append(all, "--database-url="+c.DatabaseURL)
	}
	if c.In == nil {
		c.In = strings.NewReader(c.Stdin)
	}
	var out, complaints bytes.Buffer
	code := cli.Run(ctx, cli.Process{
		Args: append(all, args[1:]...), In: c.In, Out: &out, Err: &complaints,
		Version: "test",
	})
	return Result{code, out.String(), complaints.String()}
}

// Files writes files, whose names may have folders, to a new folder and returns it.
func Files(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Database is a fresh database, seen as the application that owns it. Its Run has --database-url set.
type Database struct {
	Command
	Login sandbox.Database
	App   *pgx.Conn
}

// NewDatabase creates a database on the shared Server, and runs ddl in it. It is dropped when the test ends.
func NewDatabase(tb testing.TB, ddl string) *Database {
	tb.Helper()
	login, err := Server(tb).NewDatabase(tb.Context())
	require.NoError(tb, err)
	tb.Cleanup(func() {
		require.NoError(tb, server.Admin.Exec(context.Background(), "DROP DATABASE IF EXISTS "+login.Name+" WITH (FORCE)"))
	})
	db := OpenDatabase(tb, login)
	db.Exec(tb, ddl)
	return db
}

// OpenDatabase is a Database for a login that the test has made itself.
func OpenDatabase(tb testing.TB, login sandbox.Database) *Database {
	tb.Helper()
	app, err := login.Connect(tb.Context())
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = app.Close(context.Background()) })
	db := &Database{Command: Command{DatabaseURL: login.URL()}, Login: login, App: app}
	db.Exec(tb, "SET TimeZone = 'UTC'")
	return db
}

// Exec runs SQL. Without args it may hold several statements.
func (db *Database) Exec(tb testing.TB, sql string, args ...any) {
	tb.Helper()
	_, err := db.App.Exec(tb.Context(), sql, args...)
	require.NoError(tb, err)
}

// Query returns each row as PostgreSQL prints a record, such as (1,free).
func (db *Database) Query(tb testing.TB, sql string) []string {
	tb.Helper()
	result, err := db.App.Query(tb.Context(), "SELECT q::text FROM ("+sql+") AS q", pgx.QueryExecModeExec)
	require.NoError(tb, err)
	rows, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(tb, err)
	return rows
}
