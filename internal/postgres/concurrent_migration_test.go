package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// underMigration has a sync read the catalog before a migration commits, and the rows after.
func (db *database) underMigration(ddl string, attempt func() (postgres.Outcome, error)) error {
	db.tb.Helper()
	migration := db.begin(ddl)
	done := make(chan error, 1)
	go func() { done <- whileLocked(attempt) }()
	db.waitUntil(blockedOperator)
	require.NoError(db.tb, migration.Commit(db.tb.Context()))
	return <-done
}

func TestAReferencedColumnThatIsAddedUnderASyncIsHeeded(t *testing.T) {
	t.Parallel()
	const migration = `ALTER TABLE plans ADD slug text UNIQUE; UPDATE plans SET slug = code;
		CREATE TABLE users (plan text REFERENCES plans (slug) ON UPDATE CASCADE ON DELETE CASCADE); INSERT INTO users VALUES ('free')`
	for rows, want := range map[string]v1.Reason{"[{code: free, price: 1}]": "", "[{code: pro}]": v1.ReasonRowReferenced} {
		db := newDatabase(t, plansDDL+"CREATE TABLE invoices (plan int REFERENCES plans)")
		w := db.plansWriter("plans", "[{code: free}]")
		w.sync()
		err := db.underMigration(migration, w.yaml(rows).trySync)
		require.Equal(t, want, reasonOf(err))
		require.Equal(t, want == "", err == nil, "%v", err)
		db.requireRows("TABLE users", "(free)")
	}
}

func TestALookupOutlivesAMigrationOfItsForeignKey(t *testing.T) {
	t.Parallel()
	const tables = plansDDL + `INSERT INTO plans (code) VALUES ('free'); CREATE TABLE users (name text PRIMARY KEY, plan int REFERENCES plans)`
	// The sync has described its table when it gets to the ledger.
	const stop = "LOCK postgreswriter.holders;"
	for _, migration := range []string{
		`ALTER TABLE plans ADD tenant int DEFAULT 1, ADD UNIQUE (tenant, id);
		ALTER TABLE users ADD tenant int DEFAULT 1, DROP CONSTRAINT users_plan_fkey,
			ADD FOREIGN KEY (tenant, plan) REFERENCES plans (tenant, id)`,
		"ALTER TABLE plans RENAME id TO plan_id",
	} {
		db := newDatabase(t, tables)
		w := db.writer("users", "users").lookingUp("plan", "code").yaml("[{name: ann, plan: free}]")
		w.sync()
		require.NoError(t, db.underMigration(stop+migration, w.yaml("[{name: bob, plan: free}]").trySync))
		db.requireRows("SELECT name, plan FROM users", "(bob,1)")
	}

	db := newDatabase(t, "CREATE TABLE nodes (id serial PRIMARY KEY, name text, parent int REFERENCES nodes)")
	w := db.writer("nodes", "nodes").key("name").lookingUp("parent", "name").yaml("[{name: a}]")
	w.sync()
	const repoint = `ALTER TABLE nodes ADD ref int GENERATED ALWAYS AS (id + 10) STORED UNIQUE;
		ALTER TABLE nodes DROP CONSTRAINT nodes_parent_fkey, ADD FOREIGN KEY (parent) REFERENCES nodes (ref)`
	require.NoError(t, db.underMigration(stop+repoint, w.yaml("[{name: a}, {name: b, parent: a}]").trySync))
	db.requireRows("SELECT parent FROM nodes WHERE name = 'b'", "(11)")
}
