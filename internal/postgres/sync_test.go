package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

func TestRowsAreInsertedUpdatedRepairedPrunedAndCleanedUp(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `
		CREATE TABLE products (id serial PRIMARY KEY, slug text NOT NULL UNIQUE);
		CREATE TABLE plans (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code text NOT NULL, price numeric(8,2),
			product_id int REFERENCES products ON DELETE CASCADE, limits jsonb, regions text[]);
		CREATE TABLE subscriptions (plan_id int REFERENCES plans ON DELETE CASCADE);
		INSERT INTO products (slug) VALUES ('hosting');
		INSERT INTO plans (code) VALUES ('theirs')`)
	const stored = "SELECT id, code, price, product_id, limits->>'seats', regions[2] FROM plans ORDER BY id"
	w := db.writer("plans", "plans").key("code").yaml(`
- {code: free, price: 0, product_id: hosting, limits: {seats: 1}}
- {code: pro, price: 9.9, product_id: hosting, limits: {seats: 25}, regions: [eu, us]}`)
	w.Lookups = []declared.Lookup{{Column: "product_id", By: "slug"}}
	w.Output = &declared.Output{Columns: []string{"id"}}

	outcome := w.sync()
	require.Equal(t, [3]int{2, 0, 0}, counts(outcome))
	require.Equal(t, "3", outcome.Output[1][0].Text)
	db.requireRows(stored, "(1,theirs,,,,)", "(2,free,0.00,1,1,)", "(3,pro,9.90,1,25,us)")

	db.exec("UPDATE plans SET price = 1 WHERE code = 'pro'")
	require.Equal(t, [3]int{0, 1, 0}, counts(w.sync()))

	w.yaml(`[{code: pro, price: "9,9"}, {code: team, price: 1}]`).fails(v1.ReasonInvalidValue, "row 1", "price", "decimal comma")
	w.yaml(`[{code: theirs}]`).fails(v1.ReasonRowExists, "code=theirs")
	db.writer("rival", "plans").yaml(`[{id: "03"}]`).fails(v1.ReasonRowConflict, "default/plans")

	db.exec("INSERT INTO subscriptions VALUES (2)")
	w.yaml(`[{code: pro, price: 12}]`).fails(v1.ReasonRowReferenced, "code=free", "public.subscriptions")
	db.exec("DELETE FROM subscriptions")
	require.Equal(t, [3]int{0, 1, 1}, counts(w.sync()))
	db.requireRows(stored, "(1,theirs,,,,)", "(3,pro,12.00,1,25,us)")

	require.Equal(t, 1, w.cleanup().Deleted)
	db.requireRows(stored, "(1,theirs,,,,)")
	db.requireEmptyLedger()
}
