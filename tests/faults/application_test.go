package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// Nothing keeps plans.code unique, so a row written twice would show. Table history has every write that committed.
// Each write passes two gates, at which a test can hold it: one at once, the other inside COMMIT.
const schema = `
CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL, price int, token text);
INSERT INTO plans (code, price) VALUES ('theirs', 7);
CREATE TABLE history (operation text, code text);

CREATE FUNCTION pass(gate int) RETURNS void LANGUAGE sql SET lock_timeout = 0 AS 'SELECT pg_advisory_xact_lock_shared(gate)';
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	INSERT INTO history VALUES (TG_OP, coalesce(NEW.code, OLD.code));
	INSERT INTO pending DEFAULT VALUES;
	PERFORM pass(1);
	RETURN NULL;
END $$;
CREATE TRIGGER record AFTER INSERT OR UPDATE OR DELETE ON plans FOR EACH ROW EXECUTE FUNCTION record();

-- The operator checks deferred constraints before it commits, so this one defers itself again.
CREATE TABLE pending ();
CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF current_query() ILIKE 'SET CONSTRAINTS%' THEN
		SET CONSTRAINTS at_commit DEFERRED;
		INSERT INTO pending DEFAULT VALUES;
	ELSE
		PERFORM pass(2);
	END IF;
	RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON pending INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit();`

const (
	operatorSessions = "pg_stat_activity WHERE datname = current_database() AND application_name = 'postgres-writer-operator'"
	storedPlans      = "SELECT code, price FROM plans ORDER BY code"
	history          = "SELECT operation, code FROM history ORDER BY 1, 2"
)

// application is a database, seen directly and as the superuser, whatever happens to the operator's way to it.
type application struct {
	t *testing.T
	// ctx outlasts the test's own, which ends before its cleanups.
	ctx      context.Context
	owner    sandbox.Database
	admin    sandbox.Database
	sessions *pgxpool.Pool
}

func newApplication(t *testing.T, server *sandbox.Postgres) *application {
	t.Helper()
	owner, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, owner.Exec(t.Context(), schema))
	return openApplication(t, server, owner)
}

func openApplication(t *testing.T, server *sandbox.Postgres, owner sandbox.Database) *application {
	t.Helper()
	owner.Port = server.Admin.Port
	a := &application{t: t, ctx: context.WithoutCancel(t.Context()), owner: owner, admin: server.AdminOf(owner)}
	var err error
	a.sessions, err = pgxpool.New(a.ctx, a.admin.URL()+"&pool_max_conns=4&default_query_exec_mode=exec")
	require.NoError(t, err)
	t.Cleanup(a.sessions.Close)
	return a
}

func (a *application) exec(sql string) {
	a.t.Helper()
	_, err := a.sessions.Exec(a.ctx, sql)
	require.NoError(a.t, err)
}

// session runs sql in a session that stays open until it is closed or the test ends.
func (a *application) session(sql string) *pgx.Conn {
	a.t.Helper()
	conn, err := a.admin.Connect(a.ctx)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = conn.Close(a.ctx) })
	_, err = conn.Exec(a.ctx, sql)
	require.NoError(a.t, err)
	return conn
}

// rows returns each row as PostgreSQL prints a record, such as (free,0).
func (a *application) rows(sql string) []string {
	a.t.Helper()
	result, err := a.sessions.Query(a.ctx, "SELECT q::text FROM ("+sql+") AS q")
	require.NoError(a.t, err)
	lines, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(a.t, err)
	return lines
}

func (a *application) compareRows(sql string, want []string) error {
	a.t.Helper()
	if got := a.rows(sql); !slices.Equal(got, want) {
		return fmt.Errorf("%s\n  gave %q\n  want %q", sql, got, want)
	}
	return nil
}

func (a *application) requireRows(sql string, want ...string) {
	a.t.Helper()
	require.NoError(a.t, a.compareRows(sql, want))
}

func (a *application) awaitRows(sql string, want ...string) {
	a.t.Helper()
	a.await(func() error { return a.compareRows(sql, want) })
}

// place is where in a transaction a gate stands.
type place int

const (
	inTransaction place = iota + 1
	inCommit
)

// gate holds every write to table plans until it is opened.
type gate struct {
	app    *application
	place  place
	holder *pgx.Conn
}

func (a *application) closeGate(at place) gate {
	a.t.Helper()
	return gate{a, at, a.session(fmt.Sprintf("SELECT pg_advisory_lock(%d)", at))}
}

func (g gate) awaitOperator() {
	g.app.t.Helper()
	g.app.awaitRows(fmt.Sprintf("SELECT DISTINCT query = 'COMMIT' FROM %s AND pid IN "+
		"(SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objsubid = 1)", operatorSessions),
		map[place]string{inTransaction: "(f)", inCommit: "(t)"}[g.place])
}

func (g gate) open() {
	g.app.t.Helper()
	_, err := g.holder.Exec(g.app.ctx, "SELECT pg_advisory_unlock_all()")
	require.NoError(g.app.t, err)
}

// await calls check until it has no complaint. It pauses more than the sandbox does, as many tests poll at once.
func (a *application) await(check func() error) {
	a.t.Helper()
	require.NoError(a.t, sandbox.AwaitWithin(a.ctx, patience, func(context.Context) error {
		err := check()
		if err != nil {
			time.Sleep(200 * time.Millisecond)
		}
		return err
	}))
}
