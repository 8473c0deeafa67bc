package apply_test

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

const (
	ddl = `CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL UNIQUE, price int CHECK (price >= 0));
		CREATE TABLE users (id serial PRIMARY KEY, name text UNIQUE, plan_id int NOT NULL REFERENCES plans);`
	storedPlans = "SELECT code FROM plans ORDER BY 1"
	storedUsers = "SELECT name, code FROM users JOIN plans ON plans.id = plan_id ORDER BY 1"
)

func plans(more string, rows ...string) string {
	return clitest.Writer("plans", "table: plans\nkey: [code]"+clitest.Rows(rows...)+more)
}

func users(rows ...string) string {
	return clitest.Writer("users", "table: users\nkey: [name]\nlookups: [{column: plan_id, by: code}]"+clitest.Rows(rows...))
}

func apply(t *testing.T, db *clitest.Database, documents ...string) clitest.Result {
	t.Helper()
	return db.Run(t, "apply", "--yes", "-f", clitest.Manifest(t, documents...))
}

func TestApplyShowsTheTargetAndThePlanAndAsks(t *testing.T) {
	t.Parallel()
	db, file := clitest.NewDatabase(t, ddl), clitest.Manifest(t, plans("", "{code: a}"))
	target := "database " + db.Login.Name + " at " + db.Login.Address()
	shown := "Target: " + target + "\n\n+ plans code=a\n\nPlan: 1 to insert.\n"
	for answer, want := range map[string]string{"": "pass --yes", "\n": "the answer was not yes", "yellow\n": "the answer was not yes"} {
		db.Stdin = answer
		result := db.Run(t, "apply", "-f", file).Require(t, 2)
		require.Equal(t, shown, result.Out)
		require.Contains(t, result.Err, "Write this to "+target+"? [y/N]")
		require.Contains(t, result.Err, want)
	}
	db.Stdin = plans("", "{code: a}")
	require.Contains(t, db.Run(t, "apply", "-f", "-").Require(t, 2).Err, "pass --yes")
	require.Equal(t, []string{"(,0)"}, db.Query(t, "SELECT to_regnamespace('postgreswriter'), count(*) FROM plans"))

	db.Stdin = "Y\r\n"
	require.Equal(t, shown+"Applied 1 of 1 writer: 0 deleted, 0 retired, 0 updated, 1 inserted.\n",
		db.Run(t, "apply", "-f", file).Require(t, 0).Out)
	require.Equal(t, []string{"(local,default,plans)"}, db.Query(t, "SELECT cluster, namespace, name FROM postgreswriter.holders"))
	db.Stdin = ""
	require.Equal(t, clitest.Result{Out: "Target: " + target + "\n\nNo changes.\n"}, db.Run(t, "apply", "-f", file))
	db.Run(t, "plan", "-f", file).Require(t, 0)
}

func TestWritersSettleWhicheverWayAPruneWaits(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	apply(t, db, users("{name: ann, plan_id: old}", "{name: bob, plan_id: old}"), plans("", "{code: old}")).Require(t, 0)

	// The child waits for the new parent, and the old parent for the child.
	out := apply(t, db, users("{name: ann, plan_id: new}"), plans("", "{code: new}")).Require(t, 0).Out
	require.Contains(t, out, "Applied 2 of 2 writers: 2 deleted, 0 retired, 1 updated, 1 inserted.")
	require.Equal(t, []string{"(ann,new)"}, db.Query(t, storedUsers))
	require.Equal(t, []string{"(2,new)"}, db.Query(t, "SELECT id, code FROM plans"))

	// Without a lookup nothing says which is the parent.
	byID := clitest.Writer("users", "table: users\nkey: [name]"+clitest.Rows("{name: ann, plan_id: 70}"))
	apply(t, db, byID, plans("", "{code: last, id: 70}")).Require(t, 0)
	require.Equal(t, []string{"(ann,last)"}, db.Query(t, storedUsers))

	apply(t, db, plans(""), users()).Require(t, 0)
	require.Empty(t, db.Query(t, storedPlans))
}

func TestAFailureIsReportedAndTheOtherWritersAreWritten(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	result := apply(t, db, plans("", "{code: a}"), users("{name: ann, plan_id: nobody}")).Require(t, 2)
	require.Contains(t, result.Err, "Nothing was written.")
	require.Empty(t, db.Query(t, storedPlans), "a failed plan stops all writers")

	other := strings.Replace(plans("", "{code: b}"), "name: plans", "name: other", 1)
	result = apply(t, db, plans("", "{code: a}", "{code: c, price: -1}"), other).Require(t, 2)
	require.Contains(t, result.Out, "Applied 1 of 2 writers")
	require.Contains(t, result.Err, "db.yaml:12: row 2 (line 12)")
	require.Equal(t, []string{"(b)"}, db.Query(t, storedPlans))

	secretless := plans("columns: [{name: price, valueFrom: {secretKeyRef: {name: s, key: k}}}]", "{code: a}")
	require.Contains(t, apply(t, db, secretless).Require(t, 2).Err, "Secret s is not in the input; add it")
}

func TestMaxPruneHoldsEverythingUntilTheTokenIsGiven(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	apply(t, db, plans("", "{code: a}", "{code: b}", "{code: c}")).Require(t, 0)
	smaller := plans("maxPrune: 50%", "{code: a}")
	result := apply(t, db, smaller, users("{name: ann, plan_id: a}")).Require(t, 2)
	require.Contains(t, result.Err, "maxPrune holds a prune, so nothing was written")
	require.Len(t, db.Query(t, storedPlans), 3)
	require.Empty(t, db.Query(t, storedUsers))

	annotation := regexp.MustCompile(`annotation (.*)`).FindStringSubmatch(result.Out)[1]
	apply(t, db, strings.Replace(smaller, "plans}", "plans, annotations: {"+annotation+"}}", 1)).Require(t, 0)
	require.Equal(t, []string{"(a)"}, db.Query(t, storedPlans))
}

func TestApplyNeverTakesAClustersRowsAndSkipsIdleWriters(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	apply(t, db, plans("", "{code: a}")).Require(t, 0)
	db.Exec(t, "UPDATE postgreswriter.holders SET cluster = 'prod'")
	copied := "---\n{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: app}, " +
		"spec: {secretRef: {name: app}, copyOf: {cluster: prod}}}"
	takeOver := clitest.Manifest(t, plans("adoptionPolicy: TakeOver", "{code: a, price: 1}"), copied)
	require.Contains(t, db.Run(t, "apply", "--yes", "-f", takeOver).Require(t, 2).Err, "of cluster prod")
	preview := db.Run(t, "plan", "--cluster-id", "local", "-f", takeOver)
	require.Contains(t, preview.Require(t, 2).Err, "of cluster prod", "the preview of apply ignores copyOf too")
	apply(t, db, plans("")).Require(t, 0)
	apply(t, db, plans("mode: Observe", "{code: b}"), users("{name: ann, plan_id: a}")).Require(t, 0)
	apply(t, db, plans("suspend: true", "{code: b}")).Require(t, 0)
	unplannable := plans("mode: Observe\ncolumns: [{name: price, valueFrom: {secretKeyRef: {name: gone, key: k}}}]", "{code: b}")
	require.Contains(t, apply(t, db, unplannable).Require(t, 0).Out, "is in mode Observe")
	require.Equal(t, []string{"(a,)"}, db.Query(t, "SELECT code, price FROM plans"))
}

func TestCtrlCRollsTheWriterBack(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl+`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN PERFORM pg_sleep(600); RETURN NULL; END';
		CREATE TRIGGER slow AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION slow()`)
	awaitSessions := func(want int, condition string) {
		sandboxtest.Await(t, time.Minute, func(context.Context) error {
			found := db.Query(t, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'kubectl-pgw' "+condition)
			if len(found) != want {
				return fmt.Errorf("%d sessions, not %d", len(found), want)
			}
			return nil
		})
	}
	ctx, interrupt := context.WithCancel(t.Context())
	file, done := clitest.Manifest(t, plans("", "{code: a}"), users("{name: ann, plan_id: a}")), make(chan clitest.Result)
	go func() { done <- db.RunContext(ctx, t, "apply", "--yes", "-f", file) }()
	awaitSessions(1, "AND wait_event = 'PgSleep'")
	interrupt()
	result := (<-done).Require(t, 130)
	require.Contains(t, result.Out, "Applied 1 of 2 writers")
	require.Contains(t, result.Err, "rolled back")
	awaitSessions(0, "")
	require.Empty(t, db.Query(t, storedUsers))
	require.Equal(t, []string{"(plans)"}, db.Query(t, "SELECT name FROM postgreswriter.holders"))
}

// slowAnswer lets the application act while the question is open.
type slowAnswer func()

func (meanwhile slowAnswer) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "y\n"), io.EOF
}

func TestApplyRemovesNoRowThatItDidNotShow(t *testing.T) {
	t.Parallel()
	for _, stored := range []string{"SELECT", "INSERT INTO plans (code) VALUES ('shown')"} {
		db := clitest.NewDatabase(t, ddl+stored)
		db.In = slowAnswer(func() { db.Exec(t, "INSERT INTO plans (code) VALUES ('unseen')") })
		file := clitest.Manifest(t, plans("maxPrune: '9'\nundeclared: {policy: Prune}", "{code: a}"))
		require.Contains(t, db.Run(t, "apply", "-f", file).Require(t, 2).Err, "would now remove rows that were not shown")
		require.Contains(t, db.Query(t, storedPlans), "(unseen)")
	}
}
