package postgres_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func TestAWiderKeyKeepsHeldRowsAmongAnyNumberWithTheFormerKey(t *testing.T) {
	t.Parallel()
	// Each of these changes the order in which the server's join meets the rows.
	for _, layout := range []string{
		"", "CREATE INDEX ON plans (code)", "UPDATE plans SET price = price WHERE tenant IS NULL", "CREATE INDEX ON plans (code); ANALYZE plans",
	} {
		for _, others := range []int{1, 2, 500} {
			db := newDatabase(t, `CREATE TABLE plans (id serial PRIMARY KEY, code text, tenant int, price int);
				CREATE TABLE users (plan int REFERENCES plans ON DELETE CASCADE)`)
			w := db.plansWriter("plans", "[{code: a}, {code: b}, {code: c}]").deleting(postgres.Cascade)
			w.sync()
			db.exec(fmt.Sprintf(`INSERT INTO users SELECT id FROM plans;
				INSERT INTO plans (code, tenant) SELECT code, n FROM plans, generate_series(1, %d) AS n; %s`, others, layout))

			w.key("code", "tenant").yaml("[{code: a, tenant: 0}, {code: b, tenant: 0}, {code: c, tenant: 0}]")
			require.Equal(t, [3]int{0, 3, 0}, counts(w.sync()), "%d others, %s", others, layout)
			db.requireRows("SELECT id, code FROM plans JOIN users ON plan = id WHERE tenant = 0 ORDER BY id", "(1,a)", "(2,b)", "(3,c)")
			db.requireRows("SELECT count(*) FROM plans WHERE tenant > 0", fmt.Sprintf("(%d)", 3*others))
		}
	}
}

func TestOfSeveralRowsWithOneFormerKeyTheFirstDeclaredKeepsTheStoredOne(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE plans (id serial PRIMARY KEY, code text, tenant int, price int)")
	w := db.plansWriter("plans", "[{code: a}, {code: b}]")
	w.sync()
	w.key("code", "tenant").yaml("[{code: b, tenant: 1}, {code: a, tenant: 1, price: 5}, {code: a, tenant: 2}, {code: b, tenant: 2}]")
	require.Equal(t, [3]int{2, 2, 0}, counts(w.sync()))
	db.requireRows("SELECT id, code FROM plans WHERE tenant = 1 ORDER BY id", "(1,a)", "(2,b)")
}
