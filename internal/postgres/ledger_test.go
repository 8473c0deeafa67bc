package postgres_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// liveAWholeLife uses every statement that the operator has for the ledger.
func liveAWholeLife(db *database, role sandbox.Database) {
	db.tb.Helper()
	w := db.plansWriter("limited", "[{code: a, price: 1}, {code: b}]")
	w.login = role
	require.Equal(db.tb, [3]int{2, 0, 0}, counts(w.sync()))
	db.exec("ALTER TABLE plans RENAME TO offers")
	require.Equal(db.tb, [3]int{0, 1, 1}, counts(w.table("offers").yaml("[{code: a, price: 2}]").sync()))
	require.Equal(db.tb, 1, w.cleanup().Deleted)
}

func TestTheStatementsInLedgerUnavailableAreAllItTakes(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*database){
		"no schema":             func(*database) {},
		"an empty schema":       func(db *database) { db.exec("CREATE SCHEMA postgreswriter") },
		"another role's ledger": func(db *database) { db.plansWriter("first", "[{code: first}]").sync() },
		"a ledger only to read": func(db *database) {
			db.plansWriter("first", "[{code: first}]").sync()
			db.exec("GRANT USAGE ON SCHEMA postgreswriter TO PUBLIC; GRANT SELECT ON ALL TABLES IN SCHEMA postgreswriter TO PUBLIC")
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, plansDDL)
			prepare(db)
			w := db.plansWriter("limited", "[{code: a}]")
			w.login = db.newRole(mayWritePlans)
			failure := w.fails(v1.ReasonLedgerUnavailable)
			requireDiscreet(t, failure, w.login)
			db.requireRows("SELECT FROM plans WHERE code = 'a'")

			_, statements, found := strings.Cut(failure.Message, "have an administrator run: ")
			require.True(t, found, failure.Message)
			db.runClient("psql", []byte(statements), "--no-psqlrc", "--set=ON_ERROR_STOP=1")
			liveAWholeLife(db, w.login)
		})
	}
}

func TestTheSQLOnTheLedgersPageWorks(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/ledger.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.Len(t, blocks, 8, "the set-up, two sets of grants, the history and four queries")

	db := newDatabase(t, plansDDL)
	role, err := server.NewRole(t.Context(), db.login)
	require.NoError(t, err)
	db.exec(blocks[0][1])
	db.exec(strings.ReplaceAll(blocks[1][1], "writer_role", role.User))

	automatic := newDatabase(t, plansDDL)
	automatic.plansWriter("plans", "[{code: free}]").sync()
	structure := func(of *database) string {
		dump := of.runClient("pg_dump", nil, "--schema=postgreswriter", "--schema-only", "--no-owner", "--no-privileges")
		return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(string(dump), "")
	}
	require.Equal(t, structure(automatic), structure(db))
	liveAWholeLife(db, role)

	query := func(block int) string { return strings.TrimSuffix(strings.TrimSpace(blocks[block][1]), ";") }
	automatic.requireRows(query(4), "(here,default,plans,public,plans,inserted,1)")
	automatic.exec("SELECT pg_advisory_lock(1346852610, 'plans'::regclass::int)")
	require.Len(t, automatic.query(query(7)), 1)
	automatic.plansWriter("waiting", "[{code: pro}]").fails(v1.ReasonTableLocked, "another sync")
}

func TestALedgerOfANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.exec("UPDATE postgreswriter.format SET version = 2; ALTER TABLE postgreswriter.claims RENAME TO claims_v2")
	w.yaml("[]").fails(v1.ReasonLedgerUnavailable, "format 2", "upgrade the operator")
	w.cleanupFails(v1.ReasonLedgerUnavailable, "format 2")
	db.requireRows(storedCodes, "(free)")
}

func TestADamagedLedgerIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"format", "targets", "holders", "claims"} {
		db := newDatabase(t, plansDDL)
		w := db.plansWriter("plans", "[{code: free}]")
		w.sync()
		db.exec("DROP TABLE postgreswriter." + table)
		w.fails(v1.ReasonLedgerUnavailable)
		w.cleanupFails(v1.ReasonLedgerUnavailable)
	}
}

func TestTheLedgerWorksWhereTheServersIdentifierIsHidden(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.asSuperuser("REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC")
	require.Zero(t, counts(w.sync()))
	require.Equal(t, 1, w.cleanup().Deleted)
}

func TestARevokedGrantIsNamedAndCostsNoClaim(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.exec("REVOKE DELETE ON plans FROM " + db.login.User)
	requireDiscreet(t, w.yaml("[]").fails(v1.ReasonPermissionDenied, "plans", "DELETE"), db.login)
	w.cleanupFails(v1.ReasonPermissionDenied)
	db.exec("GRANT DELETE ON plans TO " + db.login.User)
	require.Equal(t, 1, w.cleanup().Deleted)
}
