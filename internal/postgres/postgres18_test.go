//go:build postgres18

package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// TestPostgreSQL18 has its own server, so that it runs whichever version the other tests use.
func TestPostgreSQL18(t *testing.T) {
	t.Setenv("POSTGRES_VERSION", "18")
	pg := ownServer(t, nil)
	for name, test := range map[string]func(*testing.T, *sandbox.Postgres){
		"an unvalidated NOT NULL tells no rows apart": unvalidatedNotNull,
		"an unenforced foreign key guards nothing":    unenforcedForeignKey,
		"a lookup follows a PERIOD key":               periodLookup,
		"a PERIOD key may refer to its own table":     ownPeriodLookup,
	} {
		t.Run(name, func(t *testing.T) { test(t, pg) })
	}
}

func unvalidatedNotNull(t *testing.T, pg *sandbox.Postgres) {
	t.Helper()
	db := newDatabaseOn(t, pg, `CREATE TABLE plans (id int UNIQUE, code text); INSERT INTO plans VALUES (NULL, 'free');
		ALTER TABLE plans ADD CONSTRAINT has_id NOT NULL id NOT VALID`)
	w := db.plansWriter("plans", "[{code: free}]").adopting(postgres.AdoptTakeOver)
	w.refuses(v1.ReasonUnsupportedTable, "NOT VALID")
	db.exec("UPDATE plans SET id = 1; ALTER TABLE plans VALIDATE CONSTRAINT has_id")
	w.sync()
	require.Equal(t, 1, w.cleanup().Deleted)
}

func unenforcedForeignKey(t *testing.T, pg *sandbox.Postgres) {
	t.Helper()
	db := newDatabaseOn(t, pg, plansDDL+`CREATE TABLE users (name text PRIMARY KEY, plan int REFERENCES plans ON DELETE CASCADE NOT ENFORCED);
		CREATE TABLE invoices (plan int REFERENCES plans ON DELETE CASCADE)`)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.writer("users", "users").lookingUp("plan", "code").yaml("[{name: ann, plan: free}]").sync()
	db.exec("INSERT INTO invoices VALUES (1)")
	w.cleanupFails(v1.ReasonRowReferenced, "public.invoices")
	db.exec("DELETE FROM invoices")
	require.Equal(t, 1, w.cleanup().Deleted)
	db.requireRows("TABLE users", "(ann,1)")
}

func periodLookup(t *testing.T, pg *sandbox.Postgres) {
	t.Helper()
	db := newDatabaseOn(t, pg, `CREATE EXTENSION btree_gist;
		CREATE TABLE plans (id int, code text, valid int4range, PRIMARY KEY (id, valid WITHOUT OVERLAPS));
		INSERT INTO plans VALUES (1, 'pro', '[0,10)'), (1, 'pro', '[10,20)'), (2, 'pro', '[20,30)'), (3, 'free', '[0,)');
		CREATE TABLE users (name text PRIMARY KEY, plan int, during int4range, FOREIGN KEY (plan, PERIOD during) REFERENCES plans)`)
	w := db.writer("users", "users").lookingUp("plan", "code")
	w.yaml(`[{name: a, plan: pro, during: "[5,15)"}, {name: b, plan: pro, during: "[22,23)"}, {name: c, plan: free}]`).sync()
	db.requireRows("SELECT name, plan FROM users ORDER BY name", "(a,1)", "(b,2)", "(c,3)")
	w.yaml(`[{name: a, plan: pro, during: "[15,25)"}]`).refuses(v1.ReasonLookupFailed, "several rows")
	w.yaml(`[{name: a, plan: pro, during: "[40,50)"}]`).refuses(v1.ReasonLookupFailed, "no row", "overlapping valid")
	w.yaml(`[{name: a, plan: pro, during: "[25,35)"}]`).refuses(v1.ReasonConstraintViolation, "foreign key")
	w.yaml(`[{name: a, plan: pro, during: "soon"}]`).refuses(v1.ReasonInvalidValue, "soon")
	require.Equal(t, 3, w.cleanup().Deleted)
}

func ownPeriodLookup(t *testing.T, pg *sandbox.Postgres) {
	t.Helper()
	db := newDatabaseOn(t, pg, `CREATE EXTENSION btree_gist; CREATE TABLE teams (id serial, name text, parent int, valid int4range,
		PRIMARY KEY (id, valid WITHOUT OVERLAPS), FOREIGN KEY (parent, PERIOD valid) REFERENCES teams)`)
	w := db.writer("teams", "teams").key("name").lookingUp("parent", "name")
	w.yaml(`[{name: child, parent: top, valid: "[2,3)"}, {name: top, valid: "[0,9)"}]`).sync()
	db.requireRows("SELECT name, parent FROM teams ORDER BY id", "(top,)", "(child,1)")
	require.Equal(t, 2, w.cleanup().Deleted)
}
