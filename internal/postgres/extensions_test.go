package postgres_test

import (
	"testing"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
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
		w.refuses(v1.ReasonUnsupportedTable, "public.plans", name)
		w.cleanupFails(v1.ReasonUnsupportedTable, name)
		users := db.writer("users", "users").yaml("[{name: ann}]")
		users.sync()
		users.lookingUp("plan", "code").yaml("[{name: ann, plan: free}]").refuses(v1.ReasonUnsupportedTable, name)
		w.deleting(postgres.Retain).cleanup()
		db.requireRows(storedCodes, "(free)")
	}
}
