package postgres_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var server *sandbox.Postgres

func TestMain(m *testing.M) {
	// Some tests wait out the engine's timeouts, so more run at once than there are cores. The command line overrides this.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		server, err = sandbox.StartPostgres(context.Background(), sandbox.PostgresOptions{})
	}
	if err != nil {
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

func ownServer(t *testing.T, settings map[string]string) *sandbox.Postgres {
	t.Helper()
	return sandboxtest.StartPostgres(t, sandbox.PostgresOptions{Settings: settings})
}

const (
	plansDDL    = "CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL, price int);"
	storedCodes = "SELECT code FROM plans ORDER BY code"
	// heldRows lists the ledger's claims as (owner,table,origin).
	heldRows = `SELECT h.name, g.table_name, c.origin FROM postgreswriter.claims c JOIN postgreswriter.holders h ON h.id = c.holder_id
		JOIN postgreswriter.targets g ON g.id = c.target_id ORDER BY 1, 2, 3`
	// longWait only ends a test that would otherwise hang.
	longWait = 2 * time.Minute
)

const regionalPlansDDL = `CREATE TABLE plans (region text, id int, code text, PRIMARY KEY (region, id)) PARTITION BY LIST (region);
	CREATE TABLE plans_eu (code text, id int NOT NULL, region text NOT NULL);
	ALTER TABLE plans ATTACH PARTITION plans_eu FOR VALUES IN ('eu');
	CREATE TABLE plans_us PARTITION OF plans FOR VALUES IN ('us');`

const freeInEU = "[{region: eu, id: 1, code: free}]"

const operatorSessions = `SELECT pid FROM pg_stat_activity
	WHERE datname = current_database() AND application_name = 'postgres-writer-operator'`

// blockedOperator has a row while a sync waits for a lock.
const blockedOperator = operatorSessions + " AND wait_event_type = 'Lock'"

// database is a fresh database, seen as the application that owns it.
type database struct {
	tb    testing.TB
	login sandbox.Database
	app   *pgx.Conn
	pools pool.Pools
	// gone holds the UIDs of writers that were removed without a cleanup.
	gone sync.Map
}

func newDatabase(tb testing.TB, ddl string) *database {
	tb.Helper()
	return newDatabaseOn(tb, server, ddl)
}

func newDatabaseOn(tb testing.TB, pg *sandbox.Postgres, ddl string) *database {
	tb.Helper()
	login, err := pg.NewDatabase(tb.Context())
	require.NoError(tb, err)
	if pg == server {
		// Hundreds of databases would fill gigabytes, and keep autovacuum busy.
		tb.Cleanup(func() {
			require.NoError(tb, server.Admin.Exec(context.Background(), "DROP DATABASE IF EXISTS "+login.Name+" WITH (FORCE)"))
		})
	}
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

func (db *database) asSuperuser(sql string) {
	db.tb.Helper()
	require.NoError(db.tb, server.AdminOf(db.login).Exec(db.tb.Context(), sql))
}

// query returns each row as PostgreSQL prints a record, such as (1,free).
func (db *database) query(sql string) []string {
	db.tb.Helper()
	return db.texts("SELECT q::text FROM (" + sql + ") AS q")
}

// texts returns a query's one column, without the quoting of a record.
func (db *database) texts(sql string) []string {
	db.tb.Helper()
	result, err := db.app.Query(db.tb.Context(), sql, pgx.QueryExecModeExec)
	require.NoError(db.tb, err)
	texts, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(db.tb, err)
	return texts
}

func (db *database) requireRows(sql string, want ...string) {
	db.tb.Helper()
	require.Equal(db.tb, append([]string{}, want...), db.query(sql))
}

func (db *database) requireEmptyLedger() {
	db.tb.Helper()
	db.requireRows(`SELECT 'target' FROM postgreswriter.targets UNION ALL SELECT 'holder' FROM postgreswriter.holders
		UNION ALL SELECT 'claim' FROM postgreswriter.claims`)
}

// begin opens a transaction of the application's, in a session of its own, and runs sql in it.
func (db *database) begin(sql string) pgx.Tx {
	db.tb.Helper()
	conn, err := db.login.Connect(db.tb.Context())
	require.NoError(db.tb, err)
	db.tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	tx, err := conn.Begin(db.tb.Context())
	require.NoError(db.tb, err)
	_, err = tx.Exec(db.tb.Context(), sql)
	require.NoError(db.tb, err)
	return tx
}

// waitUntil polls for a query to return a row.
func (db *database) waitUntil(sql string) {
	db.tb.Helper()
	for deadline := time.Now().Add(longWait); len(db.query(sql)) == 0; time.Sleep(5 * time.Millisecond) {
		require.True(db.tb, time.Now().Before(deadline), "still no row from %s", sql)
	}
}

const (
	mayKeepALedger = "GRANT CREATE ON DATABASE <database> TO <role>"
	mayWritePlans  = "GRANT SELECT, INSERT, UPDATE, DELETE ON plans TO <role>; GRANT USAGE ON plans_id_seq TO <role>"
)

// newRole is a role with the grants and nothing else. In them, <role> and <database> stand for the names.
func (db *database) newRole(grants ...string) sandbox.Database {
	db.tb.Helper()
	login, err := server.NewRole(db.tb.Context(), db.login)
	require.NoError(db.tb, err)
	db.exec(strings.NewReplacer("<role>", login.User, "<database>", login.Name).Replace(strings.Join(grants, "; ")))
	return login
}

// followAdvice runs the SQL that ends a message.
func (db *database) followAdvice(message string, role sandbox.Database) {
	db.tb.Helper()
	_, sql, found := strings.Cut(message, "run: ")
	require.True(db.tb, found, message)
	db.exec(strings.ReplaceAll(sql, "<role>", role.User))
}

func (db *database) runClient(program string, input []byte, args ...string) []byte {
	db.tb.Helper()
	cmd := exec.CommandContext(db.tb.Context(), server.Program(program), args...)
	var complaints bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stderr = append(sandbox.ClientEnv(), db.login.Env()...), bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	require.NoError(db.tb, err, complaints.String())
	return output
}

func (db *database) dump() []byte {
	db.tb.Helper()
	return db.runClient("pg_dump", nil, "--format=custom")
}

func (db *database) restore(dump []byte, options ...string) *database {
	db.tb.Helper()
	db.runClient("pg_restore", dump, append(options, "--no-owner", "--single-transaction", "--dbname", db.login.Name)...)
	return db
}
