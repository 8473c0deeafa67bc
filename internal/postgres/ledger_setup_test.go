package postgres_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestTheDatabasesOwnerCanDumpALedgerThatAnotherRoleMade(t *testing.T) {
	t.Parallel()
	for _, grant := range []string{mayKeepALedger, "CREATE SCHEMA postgreswriter; GRANT USAGE, CREATE ON SCHEMA postgreswriter TO <role>"} {
		db := newDatabase(t, plansDDL)
		w := db.plansWriter("plans", "[{code: free}]")
		w.login = db.newRole(mayWritePlans, grant)
		w.sync()
		restored := newDatabase(t, "").restore(db.dump(), "--no-privileges")
		require.Equal(t, 1, w.movedTo(restored).cleanup().Deleted)
		db.requireRows("SELECT has_table_privilege('postgreswriter.claims', 'INSERT, UPDATE, DELETE')", "(f)")
	}
}

func TestTheManualsGrantsLetTheOwnerDumpAnOlderLedger(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.login = db.newRole(mayWritePlans, mayKeepALedger)
	w.sync()
	asWriter := openDatabase(t, w.login)
	asWriter.exec(strings.ReplaceAll(`REVOKE ALL ON ALL TABLES IN SCHEMA postgreswriter FROM owner;
		REVOKE ALL ON ALL SEQUENCES IN SCHEMA postgreswriter FROM owner; REVOKE ALL ON SCHEMA postgreswriter FROM owner`,
		"FROM owner", "FROM "+db.login.User))
	db.requireRows("SELECT has_schema_privilege('postgreswriter', 'USAGE')", "(f)")

	page, err := os.ReadFile("../../docs/ledger.md")
	require.NoError(t, err)
	grants := regexp.MustCompile("(?s)## Backups.*?```sql\n(.*?)```").FindStringSubmatch(string(page))[1]
	asWriter.exec(strings.ReplaceAll(grants, "backup_role", db.login.User))
	require.NotEmpty(t, db.dump())
}

func TestASchemaOnlyCopyJustWorks(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	original := w.sync().LedgerID
	copied := newDatabase(t, "").restore(db.dump(), "--schema-only")
	w = w.movedTo(copied)

	require.Zero(t, w.cleanup().Deleted)
	require.Empty(t, copied.abandonedRows())
	w.Observe = true
	require.Equal(t, 1, w.sync().Inserted)
	copied.requireRows("TABLE postgreswriter.format")
	w.Observe = false
	require.NotContains(t, []string{"", original}, w.sync().LedgerID)
	require.Equal(t, 1, w.cleanup().Deleted)

	copied.exec("TRUNCATE postgreswriter.format")
	w.login = copied.newRole(mayWritePlans,
		"GRANT USAGE ON SCHEMA postgreswriter TO <role>; GRANT SELECT ON ALL TABLES IN SCHEMA postgreswriter TO <role>")
	copied.followAdvice(w.fails(v1.ReasonLedgerUnavailable).Message, w.login)
	w.sync()
}

func TestALedgerWithClaimsAndNoFormatIsNotTakenForACopy(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.exec("TRUNCATE postgreswriter.format")
	w.fails(v1.ReasonLedgerUnavailable, "incomplete")
	w.cleanupFails(v1.ReasonLedgerUnavailable, "incomplete")
}
