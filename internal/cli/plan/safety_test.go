package plan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var (
	stored = []string{plans("", "{code: a, price: 1}", "{code: b}"), limits("{plan_id: a, feature: f}")}
	// changed has each kind of write, and a held prune.
	changed = []string{plans("maxPrune: '0'\nsequencePolicy: Advance", "{code: a, price: 2}", "{code: c, id: 50}"),
		limits("{plan_id: c, feature: f}")}
)

const changedSummary = "Plan: 2 to delete, 1 to update, 2 to insert."

func TestARoleThatMayOnlySelectCanPlan(t *testing.T) {
	t.Parallel()
	db := synced(t, stored...)
	role, err := clitest.Server(t).NewRole(t.Context(), db.Login)
	require.NoError(t, err)
	reader := clitest.OpenDatabase(t, role)

	_, advice, _ := strings.Cut(plan(t, reader, changed...).Require(t, 2).Err, "run: ")
	require.NotContains(t, advice, "INSERT")
	db.Exec(t, strings.ReplaceAll(advice, "<role>", role.User))
	require.Contains(t, plan(t, reader, changed...).Require(t, 2).Err, "the role needs SELECT on the table")
	db.Exec(t, "GRANT SELECT ON plans, limits TO "+role.User)
	require.Contains(t, plan(t, reader, changed...).Require(t, 1).Out, changedSummary)
}

func TestAStandbyCanBePlannedAgainst(t *testing.T) {
	t.Parallel()
	primary := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{})
	db := clitest.OpenDatabase(t, primary.Admin)
	db.Exec(t, ddl)
	db.Run(t, "apply", "--yes", "-f", clitest.Manifest(t, stored...)).Require(t, 0)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, standby.Close()) })

	replica := clitest.OpenDatabase(t, standby.Admin)
	require.Equal(t, []string{"(t)"}, replica.Query(t, "SELECT pg_is_in_recovery()"))
	require.Contains(t, plan(t, replica, changed...).Require(t, 1).Out, changedSummary)
	base := clitest.Manifest(t, stored...)
	require.Contains(t, replica.Run(t, "plan", "-f", clitest.Manifest(t), "--base", base).Require(t, 1).Out, "Plan: 3 to delete.")
}

// A row lock would be left in xmax, and would have to wait for the application's.
func TestAPlanLocksNoRowAndDrawsNoSequenceValue(t *testing.T) {
	t.Parallel()
	db := synced(t, stored...)
	const everything = `SELECT xmin, xmax, p::text FROM plans p UNION ALL SELECT xmin, xmax, l::text FROM limits l
		UNION ALL SELECT xmin, xmax, c::text FROM postgreswriter.claims c UNION ALL SELECT xmin, xmax, h::text FROM postgreswriter.holders h
		UNION ALL SELECT NULL, NULL, concat(sequencename, ' ', last_value) FROM pg_sequences ORDER BY 3`
	before := db.Query(t, everything)
	require.Contains(t, plan(t, db, changed...).Require(t, 1).Out, changedSummary)
	require.Equal(t, before, db.Query(t, everything))

	db.Exec(t, "BEGIN; SELECT FROM plans, limits, postgreswriter.claims FOR UPDATE; LOCK plans, limits IN EXCLUSIVE MODE")
	require.Contains(t, plan(t, db, changed...).Require(t, 1).Out, changedSummary)

	fresh := clitest.NewDatabase(t, ddl)
	plan(t, fresh, stored...).Require(t, 1)
	require.Equal(t, []string{"(,)"}, fresh.Query(t, "SELECT to_regnamespace('postgreswriter'), max(last_value) FROM pg_sequences"))
}

const (
	fromSecret = "columns: [{name: token, valueFrom: {secretKeyRef: {name: s, key: token}}}]\n"
	hashing    = "hashed: [{column: note, algorithm: Bcrypt, cost: 4}]\n"
)

// planInEachFormat returns the text, and fails if any format has a word that starts with hush, or a hash.
func planInEachFormat(t *testing.T, db *clitest.Database, code int, args ...string) (text string) {
	t.Helper()
	for _, format := range []string{"json", "markdown", "text"} {
		result := db.Run(t, append([]string{"plan", "-o", format}, args...)...).Require(t, code)
		for _, hidden := range []string{"hush", "$2a$", db.Login.Password} {
			require.NotContains(t, result.Out+result.Err, hidden)
		}
		text = result.Out
	}
	return text
}

func TestNoValueFromASecretAndNoPasswordIsPrinted(t *testing.T) {
	t.Parallel()
	before := []string{plans(fromSecret+hashing, "{code: a, note: hush1, password: hush2}"), secret("token: hush3")}
	db := synced(t, before...)
	after := clitest.Manifest(t,
		plans(fromSecret+hashing, "{code: a, note: hush4, password: hush5}", "{code: b, note: hush6, password: hush7}"), secret("token: hush8"))
	require.Contains(t, planInEachFormat(t, db, 1, "-f", after),
		"~ plans code=a  note: (hidden), token: (hidden), password: (hidden)\n"+
			"+ plans code=b  note: (hidden), token: (hidden), password: (hidden)\n")

	plain := clitest.Manifest(t, plans("", "{code: a, token: public, note: public}"))
	require.Contains(t, planInEachFormat(t, db, 1, "-f", plain, "--base", clitest.Manifest(t, before...)),
		"note: (hidden) -> public, token: (hidden) -> public")

	secretRows := func(rows string) []string {
		writer := clitest.Writer("plans", "table: plans\nkey: [code]\nrows: {secretKeyRef: {name: s, key: r.yaml}}")
		return []string{writer, secret("r.yaml: '" + rows + "'")}
	}
	db = synced(t, secretRows("[{code: hush1, note: hush2}, {code: hush3}]")...)
	planInEachFormat(t, db, 1, "-f", clitest.Manifest(t, secretRows("[{code: hush1, note: hush4}, {code: hush5}]")...))
	planInEachFormat(t, db, 2, "-f", clitest.Manifest(t, secretRows("[{code: hush1, price: hush6}]")...))
	planInEachFormat(t, db, 2, "-f", clitest.Manifest(t, secretRows("[{hush7: hush1")...))
}

func TestTheDatabasesPasswordIsNotPrinted(t *testing.T) {
	t.Parallel()
	db, file := clitest.NewDatabase(t, ddl), clitest.Manifest(t, stored...)
	wrong := db.Login
	wrong.Password = "hush"
	for want, args := range map[string][]string{
		"refused the user name or password":      {"plan", "-f", file, "--database-url", wrong.URL()},
		"--database-url is not a well-formed":    {"plan", "-f", file, "--database-url", strings.Replace(wrong.URL(), "hush", "hush/hush", 1)},
		"--database-url is not a PostgreSQL URI": {"plan", "-f", file, "--database-url", "password=hush"},
		"--database-url is empty":                {"plan", "-f", file, "--database-url", ""},
		"takes no arguments":                     {"plan", "-f", file, wrong.URL()},
		"does not exist":                         {"plan", "-f", wrong.URL()},
		"no database is given":                   {"plan", "-f", file},
	} {
		result := clitest.Command{}.Run(t, args...).Require(t, 2)
		require.Contains(t, result.Err, want)
		require.NotContains(t, result.Out+result.Err, "hush")
	}
}

func TestASecretThatIsNowhereIsShownAsNotChecked(t *testing.T) {
	t.Parallel()
	db := synced(t, plans(fromSecret, "{code: a}"), secret("token: hush"))
	db.Exec(t, "ALTER TABLE plans ALTER token SET NOT NULL")
	out := plan(t, db, plans(fromSecret, "{code: a}")).Require(t, 0).Out
	require.Contains(t, out, "db.yaml:12: Secret s is not in the input\nNo changes. 1 writer not checked in full.\n")
	edited := plans(fromSecret+"hashed: [{column: token, algorithm: SHA256}]", "{code: a, price: 1}", "{code: b}")
	require.Contains(t, plan(t, db, edited).Require(t, 1).Out,
		"~ plans code=a  price: NULL -> 1.00\n+ plans code=b  token: (not checked)\n")

	for _, spec := range []string{"key: [token]\n" + fromSecret, "rows: {secretKeyRef: {name: s, key: r.csv}}"} {
		file := clitest.Manifest(t, clitest.Writer("plans", "table: plans\n"+spec))
		planned := db.Run(t, "plan", "-f", file, "-o", "json").Require(t, 0).Writers(t)[0]
		require.Empty(t, planned.Changes)
		require.Len(t, planned.NotChecked, 2)
	}
}

func TestCtrlCEndsAPlan(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE DOMAIN slow AS text CHECK (pg_sleep(600)::text = '');
		CREATE TABLE plans (code text PRIMARY KEY, note slow)`)
	ctx, interrupt := context.WithCancel(t.Context())
	done := make(chan clitest.Result)
	go func() {
		done <- db.RunContext(ctx, t, "plan", "-f", clitest.Manifest(t, plans("", "{code: a, note: b}")))
	}()
	sandboxtest.Await(t, time.Minute, func(context.Context) error {
		sleeping := db.Query(t, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
		if len(sleeping) != 1 {
			return fmt.Errorf("%d sessions sleep", len(sleeping))
		}
		return nil
	})
	interrupt()
	require.Equal(t, clitest.Result{Code: 130, Err: "Interrupted.\n"}, <-done)
}

func TestStoredSecretsThatTheSpecDoesNotMarkStayHidden(t *testing.T) {
	t.Parallel()
	db := synced(t, plans(fromSecret, "{code: a}"), secret("token: hush"))
	db.Exec(t, `UPDATE plans SET settings = jsonb_build_object('a', 'hush',
		'smtp', '{"key": "hush", "port": 1}'::jsonb, 'z', repeat('z', 5000))`)
	file := clitest.Manifest(t, plans("mergeJSON: [settings]", "{code: a, token: ~, settings: {smtp: {port: 2}}}"))
	require.Contains(t, planInEachFormat(t, db, 1, "-f", file),
		`token: (hidden) -> NULL, settings: {"smtp": {"port": 1}} -> {"smtp": {"port": 2}}`)
}

func TestANewWriterThatAdoptsARowDoesNotShowWhatLooksLikeASecret(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl+"INSERT INTO plans (code, token) VALUES ('a', 'hush')")
	file := clitest.Manifest(t, plans("adoptionPolicy: Manage", "{code: a, token: ~}"))
	for _, base := range []string{"", plans("tabel: plans", "{code: a}")} {
		require.Contains(t, planInEachFormat(t, db, 1, "-f", file, "--base", clitest.Manifest(t, base)), "token: (hidden) -> NULL")
	}
}
