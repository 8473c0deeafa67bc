package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	serialPlans = "CREATE TABLE plans (id serial PRIMARY KEY, code text);"
	twoPlans    = "table: $SCHEMA.plans\nkey: [code]\nrows: {yaml: '[{code: free}, {code: pro}]'}"
)

func TestADeletionThatLeavesRowsBehindAfterAMigrationSaysSo(t *testing.T) {
	t.Parallel()
	const swap = `CREATE TABLE copy (id int PRIMARY KEY, code text); INSERT INTO copy TABLE plans;
		ALTER TABLE plans RENAME TO old; ALTER TABLE copy RENAME TO plans;`
	for migration, says := range map[string]string{
		swap:                    "renamed to $SCHEMA.old; there it deleted 2 of its 2 rows",
		swap + "DROP TABLE old": "dropped or replaced",
		"ALTER TABLE plans ALTER id DROP DEFAULT, ALTER id TYPE uuid USING gen_random_uuid()": "2 rows that it held",
	} {
		s := newScene(t, serialPlans)
		w := s.writer("plans", twoPlans)
		w.synced()
		s.exec(migration)
		w.delete().gone()
		s.awaitEvent("plans", v1.ReasonRowsAbandoned, says, "$SCHEMA.plans", "TakeOver")
		s.requireRows("SELECT count(*) FROM plans", "(2)")
	}
}

func TestOrdinaryChangesRaiseNoWarningOfLostClaims(t *testing.T) {
	t.Parallel()
	s := newScene(t, serialPlans+"CREATE TABLE offers (LIKE plans INCLUDING ALL)")
	w := s.writer("plans", twoPlans)
	w.synced()
	s.exec("DELETE FROM plans WHERE code = 'free'")
	w.requestSync()
	s.awaitEvent("plans", v1.ReasonDriftRepaired, "inserted 1")
	w.patch("spec: {table: $SCHEMA.offers}").synced()
	s.exec("ALTER TABLE offers RENAME TO deals")
	w.patch("spec: {table: $SCHEMA.deals}").synced()
	w.delete().gone()
	s.requireRows("TABLE plans UNION ALL TABLE deals")
	require.NotContains(t, box(t).Operator.LogsAbout(`"`+s.namespace+`"`), v1.ReasonRowsAbandoned)
}

func TestEachTableWithAbandonedRowsGetsAnEvent(t *testing.T) {
	t.Parallel()
	s := newScene(t, serialPlans+"CREATE TABLE offers (LIKE plans INCLUDING ALL); CREATE TABLE deals (LIKE plans INCLUDING ALL)")
	for _, table := range []string{"plans", "offers"} {
		w := s.writer("w", rowIn("$SCHEMA."+table, "1"))
		w.synced()
		w.patch("spec: {mode: Observe}").delete().gone()
	}
	s.writer("w", rowIn("$SCHEMA.deals", "1")).synced()
	s.awaitEvent("w", v1.ReasonRowsAbandoned, "$SCHEMA.plans, from an earlier writer")
	s.awaitEvent("w", v1.ReasonRowsAbandoned, "$SCHEMA.offers, from an earlier writer")
}
