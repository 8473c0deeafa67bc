package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// leaveRows adds holders gone-000001 and on beside the only one in the ledger, each with so many rows of plans, from id 1001 on.
func (db *database) leaveRows(holders, each int) {
	db.tb.Helper()
	db.exec(fmt.Sprintf(`INSERT INTO plans (id, code) SELECT 1000 + n, n FROM generate_series(1, %[1]d * %[2]d) AS n;
		WITH gone AS (INSERT INTO postgreswriter.holders (cluster, namespace, name, uid, target_id, secret_key)
			SELECT cluster, namespace, 'gone-' || to_char(n, 'FM000000'), n, target_id, false
			FROM postgreswriter.holders, generate_series(1, %[1]d) AS n RETURNING id, uid::int, target_id)
		INSERT INTO postgreswriter.claims SELECT target_id, format('{"%%s"}', 1000 + n), format('{"%%s"}', n), id, 'inserted'
		FROM gone, generate_series((uid - 1) * %[2]d + 1, uid * %[2]d) AS n`, holders, each))
}

func TestAbandonedRowsAreCountedWithoutLeavingTheServer(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	living := db.plansWriter("living", "[{code: free}]")
	living.sync()
	db.leaveRows(1, 20_000)
	db.exec("DELETE FROM plans WHERE id > 20000")
	through := db.recordTraffic()
	db.login = through.login
	require.Equal(t, plansLeftBy("gone-000001", 19_000), db.abandonedRows(living))
	require.Less(t, len(through.received.take())+len(through.sent.take()), 50<<10)
}

func TestAnAbandonedClaimCountsWhileItsRowIsThere(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change string
		rows   int
	}{
		"untouched":          {"", 3},
		"deleted":            {"DELETE FROM plans WHERE code = 'a'", 2},
		"given another key":  {"UPDATE plans SET code = 'z' WHERE code = 'a'", 2},
		"retyped, same text": {"ALTER TABLE plans ALTER id TYPE text; DELETE FROM plans WHERE code = 'a'", 2},
		"retyped, other text": {
			"ALTER TABLE plans ALTER id DROP DEFAULT, ALTER id TYPE uuid USING gen_random_uuid()", 0,
		},
		"no longer told apart": {
			"ALTER TABLE plans DROP CONSTRAINT plans_pkey, ADD serial serial PRIMARY KEY; INSERT INTO plans (id, code) VALUES (1, 'a')", 2,
		},
		"unreadable": {"DELETE FROM plans; REVOKE SELECT ON plans FROM CURRENT_USER", 3},
		"dropped":    {"DROP TABLE plans", 0},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, plansDDL)
			db.plansWriter("gone", `[{code: a}, {code: 'b"\'}, {code: "NULL"}]`).sync()
			if db.exec(c.change); c.rows == 0 {
				require.Empty(t, db.abandonedRows())
			} else {
				require.Equal(t, plansLeftBy("gone", c.rows), db.abandonedRows())
			}
		})
	}
}

func TestEachCountLooksUpTheOldestLargeHoldersAgainAndAllThatAreNew(t *testing.T) {
	t.Parallel()
	const each = 50_001
	db := newDatabase(t, plansDDL)
	db.plansWriter("small", "[{code: a}, {code: b}]").sync()
	db.leaveRows(2, each)
	through := db.recordTraffic()
	var counter ledger.AbandonedCounter
	count := func() (rows []int) {
		lease, err := db.leaseAs(through.login)
		require.NoError(t, err)
		defer lease.Release()
		found, err := counter.Count(t.Context(), lease, "here", func(ledger.Owner) bool { return false })
		require.NoError(t, err)
		for _, left := range found {
			rows = append(rows, left.Rows)
		}
		return rows
	}
	require.Equal(t, []int{each, each, 2}, count())
	require.Equal(t, 2, strings.Count(through.sent.take(), " d AS MATERIALIZED"), "no statement is to look up more than 100,000 claims")

	db.exec("DELETE FROM plans WHERE code IN ('a', '1', '60000')")
	require.Equal(t, []int{each - 1, each, 1}, count())
	require.Equal(t, []int{each - 1, each - 1, 1}, count())

	// It is the first holder's turn, and the second has lost a claim to an adoption.
	db.exec(`DELETE FROM postgreswriter.claims WHERE match_key = '{"60001"}'`)
	require.Equal(t, []int{each - 1, each - 2, 1}, count())

	// A locked table is tried once, however many statements its claims would take.
	counter = ledger.AbandonedCounter{}
	migration := db.begin("LOCK plans")
	through.received.take()
	require.Equal(t, []int{each, each - 1, 2}, count())
	require.Equal(t, 1, strings.Count(through.received.take(), pgerrcode.LockNotAvailable))
	require.NoError(t, migration.Rollback(t.Context()))
	require.Equal(t, []int{each - 1, each - 2, 1}, count())
}

func TestVeryManyAbandonedOwnersAreAllCountedAndTheFirstAreListed(t *testing.T) {
	t.Parallel()
	const owners = 12_000
	db := newDatabase(t, plansDDL)
	db.plansWriter("a-first", "[{code: a}]").sync()
	db.leaveRows(owners, 1)
	// An owner may have several holders, on any page.
	db.exec("UPDATE postgreswriter.holders SET name = 'a-first' WHERE name = 'gone-012000'; DELETE FROM plans WHERE code = '11000'")
	found := db.abandonedRows()
	require.Len(t, found, ledger.MaxAbandonedListed+1)
	require.Equal(t, plansLeftBy("a-first", 2), found[:1])
	require.Equal(t, "gone-000999", found[ledger.MaxAbandonedListed-1].Owner.Name)
	require.Equal(t, ledger.Abandoned{Rows: owners - 2 - 999}, found[ledger.MaxAbandonedListed])
}

func TestACountHoldsNoLockOnATableThatItIsDoneWith(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE later (id int PRIMARY KEY)")
	db.plansWriter("first", "[{code: a}]").sync()
	db.writer("second", "later").yaml("[{id: 1}]").sync()
	db.begin("LOCK later")
	lease, err := db.leaseAs(db.login)
	require.NoError(t, err)
	defer lease.Release()
	ctx, stop := context.WithCancel(t.Context())
	var counting sync.WaitGroup
	defer counting.Wait()
	defer stop()
	counting.Go(func() {
		for ctx.Err() == nil {
			_, _ = new(ledger.AbandonedCounter).Count(ctx, lease, "here", func(ledger.Owner) bool { return false })
		}
	})
	db.waitUntil(`SELECT FROM pg_locks WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) GROUP BY pid
		HAVING bool_or(relation = 'later'::regclass AND NOT granted) AND NOT bool_or(relation = 'plans'::regclass)`)
}
