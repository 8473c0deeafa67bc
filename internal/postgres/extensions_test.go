package postgres_test

import (
	"testing"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// The sandbox has neither extension, so this makes the one catalog table of each that the operator reads.
func TestTablesThatTimescaleOrCitusManagesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for name, takeOver := range map[string]string{
		"TimescaleDB": `CREATE SCHEMA _timescaledb_catalog;
			CREATE TABLE _timescaledb_catalog.hypertable AS SELECT 'public'::name AS schema_name, 'plans'::name AS table_name;
			GRANT USAGE ON SCHEMA _timescaledb_catalog TO PUBLIC; GRANT SELECT ON _timescaledb_catalog.hypertable TO PUBLIC`,
		"Citus": `SET allow_system_table_mods = on; CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'plans'::regclass AS logicalrelid;
			GRANT SELECT ON pg_catalog.pg_dist_partition TO PUBLIC`,
	} {
		db := newDatabase(t, plansDDL+"CREATE TABLE users (name text PRIMARY KEY, plan int REFERENCES plans)")
		w := db.plansWriter("plans", "[{code: free}]")
		w.sync()
		db.asSuperuser(takeOver)
		w.refuses(postgres.ReasonUnsupportedTable, "public.plans", name)
		w.cleanupFails(postgres.ReasonUnsupportedTable, name)
		users := db.writer("users", "users").yaml("[{name: ann}]")
		users.sync()
		users.lookingUp("plan", "code").yaml("[{name: ann, plan: free}]").refuses(postgres.ReasonUnsupportedTable, name)
		w.deleting(postgres.Retain).cleanup()
		db.requireRows(storedCodes, "(free)")
	}
}
