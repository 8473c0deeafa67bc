package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

var server *sandbox.Postgres

func TestMain(m *testing.M) {
	var err error
	if server, err = sandbox.StartPostgres(context.Background(), sandbox.PostgresOptions{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := server.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// database is a fresh database, seen as the application that owns it.
type database struct {
	tb    testing.TB
	login sandbox.Database
	app   *pgx.Conn
	pools postgres.Pools
	// gone holds the UIDs of writers that were removed without a cleanup.
	gone sync.Map
}

func newDatabase(tb testing.TB, ddl string) *database {
	tb.Helper()
	login, err := server.NewDatabase(tb.Context())
	require.NoError(tb, err)
	db := openDatabase(tb, login)
	db.exec(ddl)
	return db
}

func openDatabase(tb testing.TB, login sandbox.Database) *database {
	tb.Helper()
	app, err := login.Connect(tb.Context())
	require.NoError(tb, err)
	db := &database{tb: tb, login: login, app: app}
	tb.Cleanup(func() {
		db.pools.CloseAll()
		_ = app.Close(context.Background())
	})
	db.exec("SET TimeZone = 'UTC'")
	return db
}

func (db *database) exec(sql string, args ...any) {
	db.tb.Helper()
	_, err := db.app.Exec(db.tb.Context(), sql, args...)
	require.NoError(db.tb, err)
}

// query returns each row as PostgreSQL prints a record, such as (1,free).
func (db *database) query(sql string) []string {
	db.tb.Helper()
	result, err := db.app.Query(db.tb.Context(), "SELECT q::text FROM ("+sql+") AS q", pgx.QueryExecModeExec)
	require.NoError(db.tb, err)
	lines, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(db.tb, err)
	return lines
}

func (db *database) requireRows(sql string, want ...string) {
	db.tb.Helper()
	require.Equal(db.tb, append([]string{}, want...), db.query(sql))
}

func endpointOf(tb testing.TB, login sandbox.Database) endpoint.Endpoint {
	tb.Helper()
	to, err := endpoint.Resolve(endpoint.Source{Secret: map[string][]byte{
		"host": []byte(login.Host), "port": []byte(strconv.Itoa(login.Port)), "dbname": []byte(login.Name),
		"user": []byte(login.User), "password": []byte(login.Password), "sslmode": []byte(login.SSLMode),
	}})
	require.NoError(tb, err)
	return to
}

func (db *database) lease(login sandbox.Database) (*postgres.Lease, error) {
	for {
		lease, err := db.pools.Acquire(db.tb.Context(), login.User, endpointOf(db.tb, login), 8, postgres.Awaited)
		if !errors.Is(err, postgres.ErrBusy) {
			return lease, err
		}
	}
}

// writer plays the controller's part for one resource.
type writer struct {
	postgres.SyncRequest
	db    *database
	login sandbox.Database
	// writes counts the passes that asked for leave to write.
	writes int
}

func (db *database) writer(name, table string) *writer {
	db.tb.Helper()
	w := &writer{db: db, login: db.login}
	w.Owner = postgres.Owner{Cluster: "here", Namespace: "default", Name: name, UID: name + "-1"}
	w.Tables = postgres.AllTables()
	w.BeforeWrite = func(context.Context, bool) error {
		w.writes++
		return nil
	}
	w.Living = func(_ context.Context, other postgres.Owner) (bool, error) {
		_, gone := db.gone.Load(other.UID)
		return !gone, nil
	}
	return w.table(table)
}

func (w *writer) table(name string) *writer {
	w.db.tb.Helper()
	var err error
	w.Table, err = postgres.ParseTableName(name)
	require.NoError(w.db.tb, err)
	return w
}

func (w *writer) key(columns ...string) *writer {
	w.Key = columns
	return w
}

func (w *writer) yaml(text string) *writer { return w.parse(rows.YAML, text) }

func (w *writer) parse(format rows.Format, text string) *writer {
	w.db.tb.Helper()
	parsed, err := rows.Parse([]byte(text), rows.Options{Format: format})
	require.NoError(w.db.tb, err)
	w.Document = &postgres.Document{Rows: parsed}
	return w
}

func (w *writer) trySync() (postgres.Outcome, error) {
	lease, err := w.db.lease(w.login)
	if err != nil {
		return postgres.Outcome{}, err
	}
	defer lease.Release()
	outcome, err := lease.Sync(w.db.tb.Context(), w.SyncRequest)
	if err == nil {
		w.Rewrites = outcome.Rewrites
	}
	return outcome, err
}

func (w *writer) tryCleanup() (postgres.Outcome, error) {
	lease, err := w.db.lease(w.login)
	if err != nil {
		return postgres.Outcome{}, err
	}
	defer lease.Release()
	return lease.Cleanup(w.db.tb.Context(), w.Terms)
}

// sync runs a pass that must succeed, and shows that the next one has nothing to write.
func (w *writer) sync() postgres.Outcome {
	w.db.tb.Helper()
	outcome, err := w.trySync()
	require.NoError(w.db.tb, err)
	writes := w.writes
	_, err = w.trySync()
	require.NoError(w.db.tb, err)
	require.Equal(w.db.tb, writes, w.writes, "the second pass wanted to write")
	return outcome
}

func (w *writer) cleanup() postgres.Outcome {
	w.db.tb.Helper()
	outcome, err := w.tryCleanup()
	require.NoError(w.db.tb, err)
	return outcome
}

// fails runs a pass that must fail for the reason, with a message that has all the parts.
func (w *writer) fails(reason postgres.Reason, parts ...string) postgres.Error {
	w.db.tb.Helper()
	_, err := w.trySync()
	return requireFailure(w.db.tb, err, reason, parts...)
}

func requireFailure(tb testing.TB, err error, reason postgres.Reason, parts ...string) postgres.Error {
	tb.Helper()
	var failure *postgres.Error
	require.ErrorAs(tb, err, &failure)
	require.Equal(tb, reason, failure.Reason, failure.Message)
	for _, part := range parts {
		require.Contains(tb, failure.Message, part)
	}
	return *failure
}

// counts is an outcome's inserts, updates and deletes.
func counts(o postgres.Outcome) [3]int { return [3]int{o.Inserted, o.Updated, o.Deleted} }
