package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

const ddl = `CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL UNIQUE, price numeric(8,2), note text, token text,
	settings jsonb,
		password text, active boolean, retired_at timestamptz);
	CREATE TABLE limits (id serial PRIMARY KEY, plan_id int NOT NULL REFERENCES plans, feature text, quota int, UNIQUE (plan_id, feature));`

// plans is the writer of that table. more are further fields of its spec.
func plans(more string, rows ...string) string {
	return clitest.Writer("plans", "table: plans\nkey: [code]"+clitest.Rows(rows...)+more)
}

func limits(rows ...string) string {
	return clitest.Writer("limits", "table: limits\nkey: [plan_id, feature]\nlookups: [{column: plan_id, by: code}]"+clitest.Rows(rows...))
}

func secret(data string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {" + data + "}}"
}

// synced is a database as the operator of cluster prod would have left it.
func synced(t *testing.T, documents ...string) *clitest.Database {
	t.Helper()
	db := clitest.NewDatabase(t, ddl)
	db.Run(t, "apply", "--yes", "-f", clitest.Manifest(t, documents...)).Require(t, 0)
	db.Exec(t, "UPDATE postgreswriter.holders SET cluster = 'prod', uid = gen_random_uuid()")
	return db
}

func plan(t *testing.T, db *clitest.Database, documents ...string) clitest.Result {
	t.Helper()
	return db.Run(t, "plan", "-f", clitest.Manifest(t, documents...))
}

func requireLines(t *testing.T, text string, want ...string) {
	t.Helper()
	require.Equal(t, strings.Join(want, "\n")+"\n", text)
}
