package postgres_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

var dayLong = history.Retention{Connection: "default/db", Period: 24 * time.Hour}

func (w *writer) recording() *writer {
	w.History.Retention = dayLong
	return w
}

// recorded syncs and keeps the columns, as the controller does. It returns the entries that it finds, and removes them.
func (w *writer) recorded() []string {
	w.db.tb.Helper()
	w.History.Columns = w.sync().Columns
	return w.db.takeHistory()
}

func (db *database) takeHistory() []string {
	db.tb.Helper()
	return db.texts(`WITH taken AS (DELETE FROM postgreswriter.history RETURNING *)
		SELECT replace(format('%s %s %s %s %s: %s > %s', cause, action, row_key, key, columns, old_values, new_values), '"', '')
		FROM taken ORDER BY 1`)
}

func secretColumn(name, text string) declared.Column {
	return declared.Column{Name: name, Value: rows.Value{Text: text}, Secret: true}
}

func TestHistoryHasEachChangeWithItsCause(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"ALTER TABLE plans ADD note text, ADD theirs text DEFAULT 'x'")
	w := db.plansWriter("plans", "[{code: free}, {code: pro, price: 9, note: a}]").recording()
	w.History.Generation = 7
	w.sync()
	db.requireRows("SELECT DISTINCT cluster, namespace, name, generation, table_schema, table_name, connection, kept_for, "+
		"xmin::text = (SELECT min(xmin::text) FROM plans) FROM postgreswriter.history",
		"(here,default,plans,7,public,plans,here/default/db,24:00:00,t)")
	require.Equal(t, []string{
		"Declaration Insert {1} {code: free} {code}:  > {code: free}",
		"Declaration Insert {2} {code: pro} {code,price,note}:  > {code: pro, note: a, price: 9}",
	}, w.recorded())

	require.Equal(t, []string{
		"Declaration Update {1} {code: free} {price}: {price: null} > {price: 0}",
		"Declaration Update {2} {code: pro} {note}: {note: a} > {note: null}",
	}, w.yaml("[{code: free, price: 0}, {code: pro, price: 9, note: null}]").recorded())

	w.History.Unchanged = true
	db.exec("UPDATE plans SET price = 1 WHERE code = 'pro'")
	require.Equal(t, []string{"Drift Update {2} {code: pro} {price}: {price: 1} > {price: 9}"}, w.recorded())

	w.History.Unchanged = false
	require.Equal(t, []string{"Declaration Delete {2} {code: pro} {code,price,note}: {code: pro, note: null, price: 9} > "},
		w.yaml("[{code: free}]").recorded())
	// A retry takes another way to the old values.
	w.Retrying = true
	w.cleanup()
	require.Equal(t, []string{"Deletion Delete {1} {code: free} {code}: {code: free} > "}, db.takeHistory())
}

func TestHistoryHasRenamesRetirementsAndUndeclaredPrunes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: a}, {code: b}]").recording()
	w.Columns = []declared.Column{textColumn("price", "1")}
	w.retiring(textColumn("price", "0")).recorded()
	db.exec("INSERT INTO plans (code, price) VALUES ('theirs', 5)")
	require.Equal(t, []string{
		"Declaration Rename {1} {code: c} {code}: {code: a} > {code: c}",
		"Declaration Retire {2} {code: b} {price}: {price: 1} > {price: 0}",
		"Declaration Retire {3} {code: theirs} {price}: {price: 5} > {price: 0}",
	}, w.yaml("[{code: c}]").renaming("a", "c").minding(postgres.PruneUndeclared).limitedTo(9, false).recorded())
	w.cleanup()
	require.Equal(t, []string{"Deletion Retire {1} {code: c} {price}: {price: 1} > {price: 0}"}, db.takeHistory())

	db.exec("DELETE FROM plans WHERE code <> 'theirs'")
	w.Renames, w.History.Columns = nil, history.Columns{}
	require.Equal(t, []string{
		"Declaration Delete {3} {code: theirs} {code,price}: {code: theirs, price: 0} > ",
		"Declaration Insert {4} {code: c} {code,price}:  > {code: c, price: 1}",
	}, w.deleting(postgres.Delete).recorded())
}

func TestHistoryHasEveryGenerationOfRowsAndNoHash(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, usersDDL)
	w := db.usersWriter("[{name: bob, password: hush, boss_id: ann}, {name: ann, password: hush}]").lookingUp("boss_id", "name").recording()
	w.History.Columns = w.requireHashing(2, [3]int{2, 0, 0}).Columns
	w.cleanup()
	require.Equal(t, []string{
		"Declaration Insert {1} {name: ann} {name,password}:  > {name: ann}",
		"Declaration Insert {2} {name: bob} {name,password,boss_id}:  > {name: bob, boss_id: 1}",
		"Deletion Delete {1} {name: ann} {name,boss_id}: {name: ann, boss_id: null} > ",
		"Deletion Delete {2} {name: bob} {name,boss_id}: {name: bob, boss_id: 1} > ",
	}, db.takeHistory())
}

func TestNoHistoryIsWrittenWithoutAWrite(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"ALTER TABLE plans ADD CHECK (price > 0); INSERT INTO plans (code) VALUES ('theirs')")
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	w.recording().adopting(postgres.AdoptManage).yaml("[{code: free}, {code: theirs}]").sync()
	db.requireRows("SELECT to_regclass('postgreswriter.history')", "()")

	w.yaml("[{code: free, price: 0}, {code: new}]").refuses(v1.ReasonConstraintViolation)
	w.Retrying = true
	w.yaml("[{code: new, price: 0}]").refuses(v1.ReasonConstraintViolation)
	w.Observe = true
	w.sync()
	db.requireRows("SELECT pg_relation_size('postgreswriter.history'), is_called FROM postgreswriter.history_id_seq", "(0,f)")
}

func TestHistoryLeavesOutWhatCameFromASecret(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE users (id serial PRIMARY KEY, login text UNIQUE, token text,
		digest text GENERATED ALWAYS AS (md5(token)) STORED)`)
	w := db.writer("users", "users").key("login").yaml("[{login: ann}, {login: bob}]")
	// It is written before there is a history.
	w.Columns = []declared.Column{secretColumn("token", "hush-1")}
	w.History.Columns = w.sync().Columns

	w.recording().Columns = []declared.Column{secretColumn("token", "hush-2")}
	require.Equal(t, []string{
		"Declaration Insert {3} {login: cy} {login,token}:  > {login: cy}",
		"Declaration Update {1} {login: ann} {token}: {} > {}",
		"Declaration Update {2} {login: bob} {token}: {} > {}",
	}, w.yaml("[{login: ann}, {login: bob}, {login: cy}]").recorded())

	w.Columns = nil
	require.Equal(t, []string{
		"Declaration Delete {3} {login: cy} {login}: {login: cy} > ", "Declaration Update {1} {login: ann} {token}: {} > {}",
	}, w.yaml("[{login: ann, token: inline}, {login: bob}]").recorded())

	w = w.vanish().recording()
	require.Equal(t, []string{"Declaration Update {2} {login: bob} {token}:  > {token: new}"}, w.yaml("[{login: bob, token: new}]").recorded())
	// The status is lost.
	w.History.Columns = history.Columns{}
	w.cleanup()
	require.Equal(t, []string{"Deletion Delete {2} {login: bob} {}: {} > "}, db.takeHistory())
}

func TestHistoryLeavesOutKeysFromASecret(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE tokens (token text PRIMARY KEY, scope text)")
	w := db.writer("tokens", "tokens").recording()
	w.Columns = []declared.Column{secretColumn("token", "hush"), textColumn("scope", "read")}
	require.Equal(t, []string{"Declaration Insert   {token,scope}:  > {scope: read}"}, w.recorded())
	w.History.Columns = history.Columns{}
	w.cleanup()
	require.Equal(t, []string{"Deletion Delete   {}: {} > "}, db.takeHistory())

	w.yaml("[{token: hush, scope: hush}]").Columns = nil
	w.Document.Secret = true
	require.Equal(t, []string{"Declaration Insert   {token,scope}:  > {}"}, w.recorded())
	require.Equal(t, []string{"Declaration Delete   {}: {} > "}, w.yaml("[]").recorded())
}

func TestHistoryLeavesOutOldValuesThatCameWithACopy(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	db.plansWriter("plans", "[{code: free, price: 1}]").sync()
	db.plansWriter("other", "[{code: pro, price: 1}]").sync()
	w := db.plansWriter("plans", "[{code: free, price: 2}, {code: pro, price: 2}]").recording().adopting(postgres.AdoptManage)
	w.inNamespace("staging", ledger.CopyOf{Namespace: "default"}).History.Unchanged = true
	require.Equal(t, []string{
		"Declaration Update {1} {code: free} {price}:  > {price: 2}", "Declaration Update {2} {code: pro} {price}:  > {price: 2}",
	}, w.recorded())
}

func TestHistoryHasWhatTheTableStoresOfAnyShape(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE "odd %s" (region text, id int, parent int, "a,""b" text, doc json, PRIMARY KEY (region, id))
			PARTITION BY LIST (region);
		CREATE TABLE eu PARTITION OF "odd %s" DEFAULT;
		CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW."a,""b" = upper(NEW."a,""b"); RETURN NEW; END $$;
		CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON "odd %s" FOR EACH ROW EXECUTE FUNCTION shout()`)
	w := db.writer("odd", `"odd %s"`).recording().yaml(`[{region: eu, id: 1, 'a,"b': x, doc: [1]}]`)
	w.sync()
	w.yaml(`[{region: eu, id: 1, 'a,"b': 'y"\', doc: [2]}]`).sync()
	require.Equal(t, []string{`{"doc": "[1]", "a,\"b": "X"} {"doc": "[2]", "a,\"b": "Y\"\\"}`},
		db.texts("SELECT format('%s %s', old_values, new_values) FROM postgreswriter.history WHERE action = 'Update'"))
}

func TestHistoryTakesManyRowsAndLongValuesInPages(t *testing.T) {
	t.Parallel()
	const many = 21_000
	db := newDatabase(t, "CREATE TABLE notes (id int PRIMARY KEY, body text)")
	var csv strings.Builder
	for n := range many {
		fmt.Fprintf(&csv, "\n%d,%d", n, n)
	}
	w := db.writer("notes", "notes").recording().parse(rows.CSV, "id,body"+csv.String())
	w.History.Columns = w.sync().Columns
	db.exec("UPDATE notes SET body = id || repeat('x', CASE WHEN id < 100 THEN 100000 ELSE 1 END) WHERE id < 1000")
	w.sync()
	w.Retrying = true
	w.cleanup()
	db.requireRows(`SELECT action, count(*), count(DISTINCT row_key), max(length(old_values ->> 'body')),
			bool_and(rtrim(coalesce(old_values, new_values) ->> 'body', 'x.') = key ->> 'id')
		FROM postgreswriter.history GROUP BY 1 ORDER BY 1`, "(Delete,21000,21000,5,t)", "(Insert,21000,21000,,t)", "(Update,1000,1000,65539,t)")
}

func (db *database) trim(r history.Retention) (more bool, err error) {
	lease, err := db.leaseAs(db.login)
	require.NoError(db.tb, err)
	defer lease.Release()
	return history.Trim(db.tb.Context(), lease, "here", r)
}

func TestHistoryIsTrimmedInStepsByEachConnectionsPeriod(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	trim := func(period time.Duration, wantMore bool, left ...string) {
		t.Helper()
		more, err := db.trim(history.Retention{Connection: "a", Period: period})
		require.NoError(t, err)
		require.Equal(t, wantMore, more)
		db.requireRows("SELECT connection, count(*) FROM postgreswriter.history GROUP BY 1 ORDER BY 1", left...)
	}
	_, err := db.trim(dayLong)
	require.NoError(t, err, "there is no table yet")
	db.plansWriter("plans", "[{code: free}]").recording().recorded()
	add := func(connection string, ageHours, keptHours, n int) {
		db.exec(`INSERT INTO postgreswriter.history (changed_at, connection, kept_for, cluster, namespace, name, generation, cause, action,
				table_schema, table_name, columns)
			SELECT now() - make_interval(hours => $2), $1, make_interval(hours => $3), '', '', '', 1, '', '', '', '', '{}'
			FROM generate_series(1, $4)`, connection, ageHours, keptHours, n)
	}
	add("here/a", 5, 1, 1)
	add("here/b", 5, 9, 1)
	add("here/b", 10, 99, 1)
	add("there/a", 5, 2, 1)
	trim(6*time.Hour, false, "(here/a,1)", "(here/b,1)")
	add("here/a", 5, 9, 100_002)
	trim(time.Hour, true, "(here/a,3)", "(here/b,1)")
	trim(time.Hour, false, "(here/b,1)")
}

func TestARoleThatMayNotKeepTheHistoryGetsTheStatements(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]").recording()
	w.login = db.newRole(mayWritePlans)
	db.followAdvice(w.fails(v1.ReasonLedgerUnavailable, "create the ledger").Message, w.login)
	db.followAdvice(w.refuses(v1.ReasonLedgerUnavailable, "history").Message, w.login)
	w.sync()

	db.exec("REVOKE ALL ON postgreswriter.history FROM " + w.login.User)
	failure := w.yaml("[{code: pro}]").refuses(v1.ReasonLedgerUnavailable, "history")
	requireDiscreet(t, failure, w.login)
	_, err := openDatabase(t, w.login).trim(dayLong)
	require.Equal(t, failure, requireFailure(t, err, v1.ReasonLedgerUnavailable))
	db.followAdvice(failure.Message, w.login)
	w.sync()
	db.requireRows("SELECT id, code FROM plans", "(2,pro)")
}

func TestHistoryLeavesOutAColumnThatTheRoleCannotRead(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free, price: 1}]").recording()
	w.login = db.newRole(mayWritePlans, mayKeepALedger,
		"REVOKE SELECT ON plans FROM <role>; GRANT SELECT (id, code, tableoid) ON plans TO <role>")
	w.InsertOnly = []string{"price"}
	w.sync()
	require.Equal(t, []string{`{"code": "free"}`}, db.texts("SELECT new_values::text FROM postgreswriter.history"))
}

func TestWhoeverCouldDumpTheLedgerCanDumpItsHistory(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.login = db.newRole(mayWritePlans, mayKeepALedger)
	w.sync()
	backup := db.newRole("GRANT SELECT ON plans, plans_id_seq TO <role>")
	openDatabase(t, w.login).exec(strings.ReplaceAll(sqlFromThePage(t, "## Backups"), "backup_role", backup.User))
	w.recording().yaml("[{code: pro}]").sync()
	require.NotEmpty(t, db.dump())
	restored := newDatabase(t, "").restore(openDatabase(t, backup).dump(), "--no-privileges")
	require.Len(t, restored.takeHistory(), 2)
	db.requireRows("SELECT has_table_privilege('"+backup.User+"', 'postgreswriter.history', 'INSERT, DELETE')", "(f)")
}

func TestTheHistoryIsNotCreatedUnderSubscribers(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.asSuperuser("CREATE PUBLICATION everything FOR ALL TABLES")
	message := w.recording().yaml("[{code: pro}]").refuses(v1.ReasonLedgerUnavailable, "publication everything").Message
	db.requireRows("SELECT to_regclass('postgreswriter.history')", "()")
	db.asSuperuser(regexp.MustCompile(`and then here: (.*) Then on each subscriber`).FindStringSubmatch(message)[1])
	require.Len(t, w.recorded(), 2, "a published table can be deleted from")
}

func TestTheManualSetsUpAndQueriesTheHistory(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.exec(strings.NewReplacer("writer_role", db.login.User, "backup_role", db.login.User).Replace(sqlFromThePage(t, "To create it by hand")))
	w.recording().yaml("[{code: free, price: 1}]").sync()
	w.History.Unchanged = true
	db.exec("UPDATE plans SET price = 2")
	w.sync()
	require.Equal(t, []string{"2"}, db.texts("SELECT old_values ->> 'price' FROM ("+sqlFromThePage(t, "The drift that was repaired")+") AS q"))
}

func TestHistoryLeavesOutWhatTheApplicationPutsInPlaceOfAPlaceholder(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"ALTER TABLE plans ADD password text, ADD token text")
	w := db.plansWriter("plans", "[{code: free, password: '!', token: '!'}]").recording()
	w.recorded()
	w.yaml("[{code: free, password: '!'}]").InsertOnly = []string{"password"}
	w.recorded()
	db.exec("UPDATE plans SET password = 'hash', token = 'hash'")
	require.Equal(t, []string{"Declaration Delete {1} {code: free} {code}: {code: free} > "}, w.yaml("[]").recorded())
}
