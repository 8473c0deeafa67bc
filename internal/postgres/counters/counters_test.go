package counters_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/counters"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// reader reads versions as the operator does. Each of a test's statements has a session of its own, whose end reports its counts.
type reader struct {
	t     *testing.T
	pools *pool.Pools
	to    endpoint.Endpoint
}

func newReader(t *testing.T, db sandbox.Database) reader {
	t.Helper()
	to, err := endpoint.Resolve(endpoint.Source{Namespace: "default", Secret: map[string][]byte{"uri": []byte(db.URL())}})
	require.NoError(t, err)
	r := reader{t, &pool.Pools{}, to}
	t.Cleanup(r.pools.CloseAll)
	return r
}

func (r reader) read(tables ...uint32) (versions map[uint32]counters.Version) {
	r.t.Helper()
	sandboxtest.Await(r.t, time.Minute, func(ctx context.Context) error {
		lease, err := r.pools.Acquire(ctx, "db", r.to, 1, pool.Awaited)
		if err != nil {
			return err
		}
		defer lease.Release()
		versions, err = counters.Read(ctx, lease, tables)
		return err
	})
	require.Len(r.t, versions, len(tables))
	return versions
}

func (r reader) awaitChange(table uint32, from counters.Version) {
	r.t.Helper()
	sandboxtest.Await(r.t, time.Minute, func(context.Context) error {
		if r.read(table)[table] == from {
			return errors.New("the version is still " + string(from))
		}
		return nil
	})
}

func oidOf(t *testing.T, db sandbox.Database, table string) (oid uint32) {
	t.Helper()
	conn, err := db.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT $1::text::regclass::oid", table).Scan(&oid))
	return oid
}

// withRows fills the table t, and waits until those rows have been counted.
func withRows(t *testing.T, server *sandbox.Postgres, ddl string) sandbox.Database {
	t.Helper()
	db, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, db.Exec(t.Context(), ddl+"; CREATE TABLE quiet (id int); INSERT INTO t VALUES (1)"))
	sandboxtest.Await(t, time.Minute, func(ctx context.Context) error {
		return db.Exec(ctx, "SELECT 1 / sum(n_tup_ins) FROM pg_stat_user_tables")
	})
	return db
}

const (
	plain       = "CREATE TABLE t (id int)"
	partitioned = `CREATE TABLE t (id int) PARTITION BY RANGE (id);
		CREATE TABLE middle PARTITION OF t FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
		CREATE TABLE leaf PARTITION OF middle DEFAULT`
)

func TestVersions(t *testing.T) {
	server := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{})
	for name, c := range map[string]struct{ ddl, change string }{
		"an insert":             {plain, "INSERT INTO t VALUES (2)"},
		"an update":             {plain, "UPDATE t SET id = 2"},
		"a delete":              {plain, "DELETE FROM t"},
		"a truncation":          {plain, "TRUNCATE t"},
		"a rewrite":             {plain, "ALTER TABLE t ALTER id TYPE int USING id + 1"},
		"a new table":           {plain, "DROP TABLE t; " + plain},
		"a swap":                {plain, "ALTER TABLE t RENAME TO old; " + plain},
		"a partition's update":  {partitioned, "UPDATE leaf SET id = 2"},
		"a truncated partition": {partitioned, "TRUNCATE leaf"},
		"a detached partition":  {partitioned, "ALTER TABLE middle DETACH PARTITION leaf"},
	} {
		t.Run("show "+name+" to a role without grants, in that table alone", func(t *testing.T) {
			db := withRows(t, server, c.ddl)
			stranger, err := server.NewRole(t.Context(), db)
			require.NoError(t, err)
			r, table, quiet := newReader(t, stranger), oidOf(t, db, "t"), oidOf(t, db, "quiet")
			before := r.read(table, quiet)
			require.NoError(t, db.Exec(t.Context(), "SELECT * FROM t; ANALYZE t"))
			require.Equal(t, before, r.read(table, quiet))

			require.NoError(t, db.Exec(t.Context(), c.change))
			r.awaitChange(table, before[table])
			require.Equal(t, before[quiet], r.read(quiet)[quiet])
		})
	}

	t.Run("are read while a migration holds its locks", func(t *testing.T) {
		db := withRows(t, server, partitioned)
		table := oidOf(t, db, "t")
		migration, err := db.Connect(t.Context())
		require.NoError(t, err)
		defer migration.Close(t.Context())
		_, err = migration.Exec(t.Context(), "BEGIN; LOCK t")
		require.NoError(t, err)
		require.NotEmpty(t, newReader(t, db).read(table)[table])
	})

	t.Run("are read at the first try after the server has ended the idle session", func(t *testing.T) {
		db := withRows(t, server, plain)
		r, table := newReader(t, db), oidOf(t, db, "t")
		before := r.read(table)
		// While a lease is out, the pool does not probe the server, which would take the session first.
		var lease *pool.Lease
		sandboxtest.Await(t, time.Minute, func(ctx context.Context) (err error) {
			lease, err = r.pools.Acquire(ctx, "db", r.to, 1, pool.Awaited)
			return err
		})
		defer lease.Release()
		sandboxtest.Await(t, time.Minute, func(ctx context.Context) error {
			return db.Exec(ctx, `SELECT 1 / (count(pg_terminate_backend(pid)) = 0)::int FROM pg_stat_activity
				WHERE datname = current_database() AND application_name = 'postgres-writer-operator'`)
		})
		after, err := counters.Read(t.Context(), lease, []uint32{table})
		require.NoError(t, err)
		require.Equal(t, before, after)
	})

	t.Run("change with a reset, even of counters that were at zero", func(t *testing.T) {
		db := withRows(t, server, plain)
		r, quiet := newReader(t, db), oidOf(t, db, "quiet")
		before := r.read(quiet)[quiet]
		require.NoError(t, server.AdminOf(db).Exec(t.Context(), "SELECT pg_stat_reset()"))
		r.awaitChange(quiet, before)
	})

	t.Run("change without track_counts", func(t *testing.T) {
		db := withRows(t, server, plain)
		require.NoError(t, server.AdminOf(db).Exec(t.Context(), "ALTER DATABASE "+db.Name+" SET track_counts = off"))
		r, table := newReader(t, db), oidOf(t, db, "t")
		before := r.read(table)[table]
		require.NoError(t, db.Exec(t.Context(), "UPDATE t SET id = 2"))
		r.awaitChange(table, before)
	})

	t.Run("differ on another server, and follow replay on a standby", func(t *testing.T) {
		db := withRows(t, server, plain)
		standby, err := server.StartStandby(t.Context())
		require.NoError(t, err)
		defer func() { require.NoError(t, standby.Close()) }()
		replica := db
		replica.Port = standby.Admin.Port
		r, quiet := newReader(t, replica), oidOf(t, db, "quiet")
		before := r.read(quiet)[quiet]
		require.NotEqual(t, newReader(t, db).read(quiet)[quiet], before)
		require.NoError(t, db.Exec(t.Context(), "INSERT INTO quiet VALUES (1)"))
		r.awaitChange(quiet, before)
	})
}
