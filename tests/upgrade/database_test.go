//go:build upgrade

package upgrade

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A database is the application's, with a role for the operator that owns none of its tables.
type database struct {
	t                      *testing.T
	admin, owner, operator sandbox.Database
}

// newDatabase lets the operator create the ledger.
func newDatabase(t *testing.T, server *sandbox.Postgres) database {
	t.Helper()
	owner, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	operator, err := server.NewRole(t.Context(), owner)
	require.NoError(t, err)
	canary.Plant(operator.Password)
	tables, err := os.ReadFile("testdata/tables.sql")
	require.NoError(t, err)
	require.NoError(t, owner.Exec(t.Context(), string(tables)))

	d := database{t: t, admin: server.AdminOf(owner), owner: owner, operator: operator}
	d.exec(fmt.Sprintf(`
		GRANT CREATE ON DATABASE %[2]s TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %[1]s;
		GRANT USAGE ON SEQUENCE plans_id_seq TO %[1]s`, operator.User, owner.Name))
	return d
}

// forbidDDL leaves the operator the least grants that the last release's manual lists.
func (d database) forbidDDL() {
	d.t.Helper()
	d.exec(fmt.Sprintf(`
		REASSIGN OWNED BY %[1]s TO %[3]s;
		REVOKE CREATE, TEMPORARY ON DATABASE %[2]s FROM %[1]s, PUBLIC;
		REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		GRANT USAGE ON SCHEMA postgreswriter TO %[1]s;
		GRANT SELECT ON postgreswriter.format TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON postgreswriter.targets, postgreswriter.holders, postgreswriter.claims TO %[1]s`,
		d.operator.User, d.owner.Name, d.owner.User))
	for _, ddl := range []string{
		"CREATE SCHEMA more", "CREATE TABLE more ()", "CREATE TEMPORARY TABLE more ()", "CREATE TABLE postgreswriter.more ()",
		"ALTER TABLE postgreswriter.claims ADD more int", "CREATE INDEX ON postgreswriter.holders (uid)",
	} {
		var refusal *pgconn.PgError
		require.ErrorAs(d.t, d.operator.Exec(d.t.Context(), ddl), &refusal, ddl)
		require.Equal(d.t, pgerrcode.InsufficientPrivilege, refusal.Code, ddl)
	}
}

func (d database) exec(sql string) {
	d.t.Helper()
	require.NoError(d.t, d.admin.Exec(d.t.Context(), sql))
}

// query returns the one column of a query, in order.
func (d database) query(sql string) []string {
	d.t.Helper()
	session, err := d.admin.Connect(d.t.Context())
	require.NoError(d.t, err)
	defer session.Close(d.t.Context())
	result, err := session.Query(d.t.Context(), sql)
	require.NoError(d.t, err)
	values, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(d.t, err)
	slices.Sort(values)
	return values
}

// eachTable runs a query, in which %s is the table, on the application's tables and the ledger's.
func (d database) eachTable(sql string) []string {
	d.t.Helper()
	var all []string
	for _, table := range d.query(`SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname IN ('public', 'postgreswriter')`) {
		for _, value := range d.query(fmt.Sprintf(sql, table)) {
			all = append(all, table+" "+value)
		}
	}
	return all
}

// versions are all rows, each with the transaction that wrote it, and the sequences' positions.
func (d database) versions() []string {
	d.t.Helper()
	return slices.Concat(d.eachTable(`SELECT concat(t, ' by ', xmin) FROM %s t`),
		d.query(`SELECT concat('sequence ', sequencename, ' at ', last_value) FROM pg_sequences`))
}

// differences are the lines that only one of the two has.
func differences(want, got []string) []string {
	var lines []string
	for _, line := range want {
		if !slices.Contains(got, line) {
			lines = append(lines, "missing: "+line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			lines = append(lines, "unexpected: "+line)
		}
	}
	return lines
}
