package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

const raceRounds = 200

// raceOf starts the runners at random moments within spread, and returns their errors.
func raceOf(random *rand.Rand, spread time.Duration, runners ...func() error) []error {
	results := make([]error, len(runners))
	var all sync.WaitGroup
	for i, run := range runners {
		delay := time.Duration(random.Int64N(int64(spread)))
		all.Go(func() {
			time.Sleep(delay)
			results[i] = run()
		})
	}
	all.Wait()
	return results
}

func TestOfTwoWritersRacingForARowOneGetsIt(t *testing.T) {
	t.Parallel()
	db, random := newDatabase(t, regionalPlansDDL), rand.New(rand.NewPCG(1, 1))
	for round := range raceRounds {
		// No index stands between the two: half of the rows are there to be adopted, and the ledger has a target for each writer.
		row := fmt.Sprintf("[{region: eu, id: %d, code: c%[1]d}]", round)
		if round%2 == 0 {
			db.exec("INSERT INTO plans VALUES ('eu', $1, $2)", round, fmt.Sprint("c", round))
		}
		rivals := []*writer{
			db.plansWriter("by-code", row).adopting(postgres.AdoptTakeOver),
			db.writer("by-id", []string{"plans", "plans_eu"}[random.IntN(2)]).yaml(row).adopting(postgres.AdoptTakeOver),
		}
		results := raceOf(random, 3*time.Millisecond, rivals[0].syncPatiently, rivals[1].syncPatiently)
		winner := 0
		if results[0] != nil {
			winner = 1
		}
		require.NoError(t, results[winner], "round %d", round)
		_ = requireFailure(t, results[1-winner], v1.ReasonRowConflict, rivals[winner].Owner.Name)
		require.Len(t, db.query(heldRows), 1, "round %d", round)
		require.Zero(t, rivals[1-winner].cleanup().Deleted)
		require.Equal(t, 1, rivals[winner].cleanup().Deleted)
	}
	db.requireEmptyLedger()
}

func TestADeleteRacingANewChildNeverLosesTheChild(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE users (plan_id int REFERENCES plans ON DELETE CASCADE)")
	random, spread := rand.New(rand.NewPCG(2, 2)), 10*time.Millisecond
	for round := range raceRounds {
		w := db.writer("plans", "plans").yaml("[{id: 1, code: free}]")
		require.NoError(t, w.syncPatiently())
		results := raceOf(random, spread, func() error { return whileLocked(w.tryCleanup) }, func() error {
			// The delay is to land inside the cleanup, so it follows how long that takes on this machine.
			time.Sleep(spread)
			_, err := db.app.Exec(t.Context(), "INSERT INTO users VALUES (1)")
			return err
		})
		if results[1] == nil {
			_ = requireFailure(t, results[0], v1.ReasonRowReferenced)
			require.Len(t, db.query("TABLE users"), 1, "round %d", round)
			db.exec("DELETE FROM users")
			spread = min(spread+spread/10, 100*time.Millisecond)
			continue
		}
		var refused *pgconn.PgError
		require.ErrorAs(t, results[1], &refused)
		require.Equal(t, pgerrcode.ForeignKeyViolation, refused.Code)
		require.NoError(t, results[0])
		spread = max(spread-spread/10, time.Millisecond)
	}
}

func TestAChildThatCommitsWhileTheDeleteWaitsIsKept(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE users (plan_id int REFERENCES plans ON DELETE CASCADE)")
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	app := db.begin("INSERT INTO users VALUES (1)")
	done := w.yaml("[]").syncInBackground()
	db.waitUntil(blockedOperator)
	require.NoError(t, app.Commit(t.Context()))
	_ = requireFailure(t, <-done, v1.ReasonRowReferenced)
	db.requireRows("TABLE users", "(1)")
}

func TestWritersRacingToCreateTheLedgerAllSucceed(t *testing.T) {
	t.Parallel()
	db, random := newDatabase(t, plansDDL+"CREATE TABLE offers (LIKE plans INCLUDING ALL)"), rand.New(rand.NewPCG(3, 3))
	for round := range raceRounds {
		db.exec("DROP SCHEMA IF EXISTS postgreswriter CASCADE; DELETE FROM plans; DELETE FROM offers")
		results := raceOf(random, 3*time.Millisecond,
			db.plansWriter("a", "[{code: a}]").syncPatiently, db.plansWriter("b", "[{code: b}]").table("offers").syncPatiently)
		require.Equal(t, []error{nil, nil}, results, "round %d", round)
		db.requireRows(heldRows, "(a,plans,inserted)", "(b,offers,inserted)")
	}
}

func TestWritersThatSwapTablesDoNotDeadlockOrLoseClaims(t *testing.T) {
	t.Parallel()
	db, random := newDatabase(t, plansDDL+"CREATE TABLE offers (LIKE plans INCLUDING ALL)"), rand.New(rand.NewPCG(4, 4))
	a, b, tables := db.plansWriter("a", "[{code: a}]"), db.plansWriter("b", "[{code: b}]"), []string{"plans", "offers"}
	for round := range raceRounds / 10 {
		here, there := tables[round%2], tables[1-round%2]
		require.Equal(t, []error{nil, nil}, raceOf(random, time.Millisecond, a.table(here).syncPatiently, b.table(there).syncPatiently))
		db.requireRows(heldRows, "(a,"+here+",inserted)", "(b,"+there+",inserted)")
		db.requireRows("SELECT code FROM plans UNION ALL SELECT code FROM offers ORDER BY 1", "(a)", "(b)")
	}
}
