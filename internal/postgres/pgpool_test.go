//go:build pgbouncer

package postgres_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// behindPgpool stops the standby at the database's present state, and from then on logs the writers in through Pgpool.
func (db *database) behindPgpool(t *testing.T, standby *sandbox.Postgres, settings map[string]string) {
	t.Helper()
	replica := openDatabase(t, standby.Admin)
	replica.exec("SELECT pg_wal_replay_resume()")
	replica.waitUntil("SELECT WHERE pg_last_wal_replay_lsn() >= '" + db.texts("SELECT pg_current_wal_flush_lsn()::text")[0] + "'")
	replica.exec("SELECT pg_wal_replay_pause()")
	pgpool, err := sandbox.StartPgpool(t.Context(), db.login, standby, settings)
	require.NoError(t, err)
	t.Cleanup(func() {
		db.pools.CloseAll()
		if t.Failed() {
			t.Log("Pgpool's log:\n" + sandbox.Tail(pgpool.Logs(), 10))
		}
		assert.NoError(t, pgpool.Close())
	})
	db.login = pgpool.Database
}

func TestBehindPgpoolNoAnswerComesFromALaggingStandby(t *testing.T) {
	t.Parallel()
	primary := ownServer(t, nil)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Close()) })

	for name, settings := range map[string]map[string]string{
		"its defaults":                  nil,
		"a list of functions":           {"write_function_list": "nextval,setval"},
		"balancing after a write":       {"disable_load_balance_on_write": "off"},
		"balancing of unwritten tables": {"disable_load_balance_on_write": "dml_adaptive"},
		"a query cache":                 {"memory_cache_enabled": "on", "disable_load_balance_on_write": "off"},
		"all the balancing that it has": {
			"write_function_list": "nextval", "disable_load_balance_on_write": "off", "allow_sql_comments": "on",
			"statement_level_load_balance": "on",
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabaseOn(t, primary, plansDDL+"CREATE TABLE seats (id int PRIMARY KEY, plan int REFERENCES plans ON DELETE CASCADE)")
			// The standby has a ledger, with none of the claims to come.
			first := db.plansWriter("first", "[{code: first}]")
			first.sync()
			first.cleanup()
			db.behindPgpool(t, standby, settings)

			// It still has the direct login, as if the standby had fallen behind only now.
			first.sync()
			first.login = db.login
			first.cleanup()
			db.requireRows(storedCodes)

			db.exec("INSERT INTO plans (code) VALUES ('theirs')")
			require.Empty(t, openDatabase(t, db.login).texts("SELECT code FROM plans"), "Pgpool sends no read to the standby")
			db.plansWriter("rival", "[{code: theirs}]").fails(v1.ReasonRowExists)

			w := db.plansWriter("plans", "[{code: free}, {code: pro}]")
			require.Equal(t, [3]int{2, 0, 0}, counts(w.sync()))
			require.Equal(t, [3]int{0, 1, 1}, counts(w.yaml("[{code: free, price: 1}]").sync()))
			db.exec("UPDATE plans SET price = 2")
			w.Observe = true
			require.Equal(t, [3]int{0, 1, 0}, counts(w.sync()))
			w.Observe = false
			require.Equal(t, [3]int{0, 1, 0}, counts(w.sync()))
			w.yaml("[{code: free}, {code: pro, price: much}]").refuses(v1.ReasonInvalidValue, "price")
			require.Equal(t, plansLeftBy("plans", 1), db.abandonedRows())

			db.exec("INSERT INTO seats SELECT 1, id FROM plans WHERE code = 'free'")
			w.cleanupFails(v1.ReasonRowReferenced)
			db.exec("DELETE FROM seats")
			require.Equal(t, 1, w.cleanup().Deleted)
			db.requireRows(storedCodes, "(theirs)")
			db.requireEmptyLedger()
		})
	}
}

func TestAPgpoolThatHasOnlyAStandbyIsRefused(t *testing.T) {
	t.Parallel()
	primary := ownServer(t, nil)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Close()) })
	db := newDatabaseOn(t, primary, plansDDL)
	direct := db.login
	db.login.Port = standby.Admin.Port
	db.behindPgpool(t, standby, map[string]string{"backend_clustering_mode": "raw"})

	w := db.plansWriter("plans", "[{code: free}]")
	pooled := w.login
	w.login = direct
	w.sync()
	w.login = pooled
	w.fails(v1.ReasonDatabaseUnavailable, "point the connection at the primary")
	w.cleanupFails(v1.ReasonDatabaseUnavailable, "point the connection at the primary")
}

// Pgpool greets with the process id of its last backend. If that is the primary, the session caches statements.
func TestBehindPgpoolCachedStatementsExpireWithoutAFailure(t *testing.T) {
	t.Parallel()
	primary := ownServer(t, nil)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Close()) })
	db := newDatabaseOn(t, primary, spyDDL+plansDDL)
	db.behindPgpool(t, standby, map[string]string{
		"backend_port0": strconv.Itoa(standby.Admin.Port), "backend_weight0": "1",
		"backend_port1": strconv.Itoa(primary.Admin.Port), "backend_weight1": "0",
	})
	db.cachePlansStatements()
	for deadline := time.Now().Add(longWait); db.preparedLike(onPlans) > 0; time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the session keeps the statements")
	}
}
