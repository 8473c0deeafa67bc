package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// rowVersions changes with any write to, or lock on, a row of plans or of the ledger.
const rowVersions = `SELECT tableoid, ctid, xmin::text, xmax::text FROM plans
	UNION ALL SELECT tableoid, ctid, xmin::text, xmax::text FROM postgreswriter.claims
	UNION ALL SELECT tableoid, ctid, xmin::text, xmax::text FROM postgreswriter.holders
	UNION ALL SELECT tableoid, ctid, xmin::text, xmax::text FROM postgreswriter.targets ORDER BY 1, 2`

func TestASyncWritesAllOrNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (id serial PRIMARY KEY, code text, price int CHECK (price >= 0),
		rank int UNIQUE DEFERRABLE INITIALLY DEFERRED)`)
	w := db.plansWriter("plans", "[{code: a, price: 1, rank: 1}, {code: b}]")
	w.sync()
	for _, last := range []string{"{code: d, price: -1}", "{code: d, rank: 1}"} {
		w.yaml("[{code: a, price: 2}, {code: c}, "+last+"]").fails(v1.ReasonConstraintViolation, "code=d")
		db.requireRows("TABLE plans ORDER BY id", "(1,a,1,1)", "(2,b,,)")
		db.requireRows("SELECT match_key::text[] FROM postgreswriter.claims ORDER BY 1", "({a})", "({b})")
	}
}

// The server is the test's own, since transaction ids are shared by all its databases.
func TestAnIdleSyncWritesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabaseOn(t, ownServer(t, map[string]string{"autovacuum": "off"}), plansDDL+"INSERT INTO plans (code) VALUES ('adopted')")
	w := db.plansWriter("plans", "[{code: adopted}, {code: free, price: 1}]").adopting(postgres.AdoptManage)
	w.Output, w.AdvanceSequences = &declared.Output{Columns: []string{"id"}}, true
	w.sync()
	db.exec(`CREATE FUNCTION alarm() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''written''; END';
		CREATE TRIGGER alarm BEFORE INSERT OR UPDATE OR DELETE ON plans EXECUTE FUNCTION alarm()`)
	const traces = "SELECT pg_snapshot_xmax(pg_current_snapshot()), last_value FROM plans_id_seq"
	before, versions := db.query(traces), db.query(rowVersions)

	outcome := w.sync()
	require.Equal(t, 2, outcome.Held)
	require.Len(t, outcome.Output, 2)
	observer := db.plansWriter("observer", "[{code: new}]")
	observer.Observe = true
	require.Equal(t, [3]int{1, 0, 0}, counts(observer.sync()))
	observer.cleanup()
	db.abandonedRows()
	db.requireRows(traces, before...)
	db.requireRows(rowVersions, versions...)

	db.begin("SELECT FROM plans FOR UPDATE; LOCK plans IN EXCLUSIVE MODE")
	require.Zero(t, counts(w.sync()))
}

func TestObserveReportsThePlanAndWritesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id serial PRIMARY KEY, code int, v text); INSERT INTO t (code, v) VALUES (1, 'old'), (2, 'x')")
	const everything = "SELECT xmin, xmax, ctid, (SELECT last_value FROM t_id_seq) FROM t"
	var csv strings.Builder
	for code := range 30 {
		fmt.Fprintf(&csv, "%d,x\n", code)
	}
	w := db.writer("t", "t").key("code").parse(rows.CSV, "code,v\n"+csv.String())
	w.Observe, w.Output = true, &declared.Output{Columns: []string{"id"}}
	before := db.query(everything)
	w.refuses(v1.ReasonRowExists, "code=1")

	w.Adoption = postgres.AdoptTakeOver
	plan := w.sync()
	require.Equal(t, [3]int{28, 1, 0}, counts(plan))
	require.Len(t, plan.Changes, postgres.MaxChanges)
	require.Equal(t, []postgres.Change{
		{Action: postgres.ActionInsert, Key: "code=0", Columns: []string{"code", "v"}},
		{Action: postgres.ActionUpdate, Key: "code=1", Columns: []string{"v"}},
		{Action: postgres.ActionInsert, Key: "code=3", Columns: []string{"code", "v"}},
	}, plan.Changes[:3])
	require.Empty(t, plan.Output)
	require.False(t, plan.Holding)
	require.Zero(t, w.writes)
	require.Equal(t, before, db.query(everything))
	db.requireRows("SELECT nspname FROM pg_namespace WHERE nspname = 'postgreswriter'")

	w.Observe = false
	require.Equal(t, plan.Changes, w.sync().Changes)
	w.Observe, before = true, db.query(everything)
	plan = w.parse(rows.CSV, "code,v\n"+strings.TrimSuffix(csv.String(), "29,x\n")).sync()
	require.Equal(t, []postgres.Change{{Action: postgres.ActionDelete, Key: "code=29"}}, plan.Changes)
	require.True(t, plan.Holding)
	plan = w.yaml("[{code: 0}]").sync()
	require.Equal(t, [3]int{0, 0, 29}, counts(plan))
	require.Equal(t, postgres.ActionDelete, plan.Changes[19].Action)
	require.Equal(t, 1, w.writes)
	require.Equal(t, before, db.query(everything))
	db.requireRows("SELECT count(DISTINCT code), min(code), max(code) FROM t", "(30,0,29)")
}

func TestBeforeWriteComesBeforeEveryWriteAndCanStopIt(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('theirs')")
	db.plansWriter("first", "[{code: first}]").sync()
	w, stale := db.plansWriter("plans", "[]"), errors.New("the writer has changed")
	var asked []bool
	var answer error
	w.BeforeWrite = func(_ context.Context, holding bool) error {
		asked = append(asked, holding)
		return answer
	}
	w.sync()
	w.cleanup()
	w.yaml("[{code: theirs}]").fails(v1.ReasonRowExists)
	w.yaml("[{code: a, price: x}]").fails(v1.ReasonInvalidValue)
	require.Empty(t, asked)

	for i, attempt := range []func() (postgres.Outcome, error){
		func() (postgres.Outcome, error) { return w.yaml("[{code: a}]").trySync() },
		func() (postgres.Outcome, error) { return w.yaml("[{code: a, price: 1}]").trySync() },
		func() (postgres.Outcome, error) { return w.key("price").trySync() },
		func() (postgres.Outcome, error) {
			return w.key("code").yaml("[{code: a}, {code: theirs}]").adopting(postgres.AdoptManage).trySync()
		},
		func() (postgres.Outcome, error) { return w.yaml("[{code: a}]").trySync() },
		w.tryCleanup,
	} {
		versions, sequence := db.query(rowVersions), db.query("SELECT last_value FROM plans_id_seq")
		asked, answer = nil, stale
		outcome, err := attempt()
		require.Same(t, stale, err)
		require.Equal(t, postgres.Outcome{Holding: i > 0}, outcome)
		db.requireRows(rowVersions, versions...)
		db.requireRows("SELECT last_value FROM plans_id_seq", sequence...)

		answer = nil
		_, err = attempt()
		require.NoError(t, err)
		require.Equal(t, []bool{i > 0, i > 0}, asked)
		require.NotEqual(t, versions, db.query(rowVersions))
	}
}

func TestHoldingSaysWhetherThereIsAnythingToCleanUp(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[]")
	holding := func(w *writer) bool {
		outcome, _ := w.trySync()
		return outcome.Holding
	}
	require.False(t, holding(w))
	require.False(t, holding(w.yaml("[{code: free, price: x}]")))
	require.True(t, holding(w.yaml("[{code: free}]")), "after the first write")
	require.True(t, holding(w), "idle")
	require.True(t, holding(w.yaml("[{code: free, price: x}]")), "a bad value")
	require.True(t, holding(w.yaml("[{nonsense: 1}]")), "a missing column")
	require.True(t, holding(w.table("missing")), "a missing table")
	require.False(t, holding(w.vanish()), "a predecessor's rows")
	require.False(t, holding(w.table("plans").yaml("[]")), "after pruning everything")
	require.True(t, holding(w.yaml("[{code: free}]")))
	require.False(t, w.cleanup().Holding)
}

func TestALockedTableStallsOnlyItsOwnWriters(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE flags (name text PRIMARY KEY)")
	w := db.plansWriter("plans", "[{code: free, price: 1}]")
	w.sync()
	for _, lock := range []string{"LOCK plans", "SELECT FROM plans FOR UPDATE"} {
		app := db.begin(lock)
		requireDiscreet(t, w.yaml("[{code: free, price: 2}]").fails(v1.ReasonTableLocked, "pg_locks"), db.login)
		w.cleanupFails(v1.ReasonTableLocked)

		flags := db.writer("flags", "flags").yaml("[{name: beta}]")
		done := w.syncInBackground()
		flags.sync()
		flags.cleanup()
		require.Empty(t, done)
		require.NoError(t, app.Rollback(t.Context()))
		require.NoError(t, <-done)
		db.requireRows("SELECT price FROM plans", "(2)")
		db.exec("UPDATE plans SET price = 1")
	}
}

func TestASyncThatDeadlocksWithTheApplicationStartsOver(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	// However slow the machine, the application is then not the one to notice.
	require.NoError(t, server.Admin.Exec(t.Context(), "ALTER DATABASE "+db.login.Name+" SET deadlock_timeout = '1h'"))
	w := db.plansWriter("plans", "[{code: a}, {code: b, price: 1}]")
	w.sync()

	app := db.begin("UPDATE plans SET price = 9 WHERE code = 'b'")
	done := w.yaml("[{code: b, price: 2}]").syncInBackground()
	db.waitUntil(blockedOperator)
	_, err := app.Exec(t.Context(), "UPDATE plans SET price = 9 WHERE code = 'a'")
	require.NoError(t, err)
	require.NoError(t, app.Commit(t.Context()))
	require.NoError(t, <-done)
	db.requireRows("SELECT code, price FROM plans", "(b,2)")
}

func TestASyncThatTheServerAbortsIsRetriedAFewTimes(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"deadlock_detected", "serialization_failure"} {
		db := newDatabase(t, plansDDL+`CREATE SEQUENCE tries;
			CREATE FUNCTION collide() RETURNS trigger LANGUAGE plpgsql AS
				'BEGIN IF nextval(''tries'') < NEW.price THEN RAISE `+state+`; END IF; RETURN NEW; END';
			CREATE TRIGGER collide BEFORE INSERT ON plans FOR EACH ROW EXECUTE FUNCTION collide()`)
		require.Equal(t, [3]int{1, 0, 0}, counts(db.plansWriter("lucky", "[{code: a, price: 3}]").sync()))
		db.plansWriter("unlucky", "[{code: b, price: 1000}]").fails(v1.ReasonTableLocked, "deadlock")
		db.requireRows(heldRows, "(lucky,plans,inserted)")
	}
}

func TestARowThatIsReplacedUnderASyncIsNotWritten(t *testing.T) {
	t.Parallel()
	const trigger = "CREATE TRIGGER quiet BEFORE UPDATE ON plans FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"
	for _, ddl := range []string{plansDDL, plansDDL + trigger} {
		db := newDatabase(t, ddl)
		for declared, want := range map[string][]string{"[]": {"(theirs,9)"}, "[{code: free, price: 2}]": {"(free,2)", "(theirs,9)"}} {
			db.exec("DELETE FROM plans")
			w := db.plansWriter("plans", "[{code: free, price: 1}]")
			w.sync()
			app := db.begin("UPDATE plans SET code = 'theirs', price = 9")
			done := w.yaml(declared).syncInBackground()
			db.waitUntil(blockedOperator)
			require.NoError(t, app.Commit(t.Context()))
			require.NoError(t, <-done)
			db.requireRows("SELECT code, price FROM plans ORDER BY code", want...)
		}
	}
}

func TestACleanupWaitsForASyncOfTheSameWriter(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w, entered, proceed := db.plansWriter("plans", "[{code: free}]"), make(chan struct{}, 10), make(chan struct{})
	w.BeforeWrite = func(context.Context, bool) error {
		entered <- struct{}{}
		<-proceed
		return nil
	}
	synced, cleaned := w.syncInBackground(), make(chan error, 1)
	<-entered
	go func() {
		cleaned <- whileLocked(db.plansWriter("plans", "[]").tryCleanup)
	}()
	db.waitUntil(blockedOperator)
	close(proceed)
	require.NoError(t, errors.Join(<-synced, <-cleaned))
	db.requireRows(storedCodes)
	db.requireEmptyLedger()
}
