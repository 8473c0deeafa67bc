package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
)

func (w *writer) limitedTo(n int, percent bool) *writer {
	w.MaxPrune = &prune.Limit{N: n, Percent: percent}
	return w
}

// heldPrune runs a sync that must wait for an approval.
func (w *writer) heldPrune() postgres.Outcome {
	w.db.tb.Helper()
	writes := w.writes
	outcome, err := w.trySync()
	require.True(w.db.tb, requireFailure(w.db.tb, err, v1.ReasonPruneHeld, "approve-prune="+outcome.Approval).Permanent)
	require.NotEmpty(w.db.tb, outcome.Approval)
	require.Equal(w.db.tb, writes, w.writes, "it asked for leave to write")
	return outcome
}

func numberedPlans(from, to, price int) string {
	var document strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&document, "- {code: p%02d, price: %d}\n", n, price)
	}
	return document.String()
}

func TestALargePruneWritesNothingUntilExactlyThoseRowsAreApproved(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("w", numberedPlans(1, 50, 1)).limitedTo(20, true)
	w.sync()
	assert.Equal(t, 10, w.yaml(numberedPlans(1, 40, 1)).sync().Deleted)

	held := w.yaml(numberedPlans(10, 41, 2)).heldPrune()
	assert.Equal(t, postgres.Counts{Inserted: 1, Updated: 31, Deleted: 9}, held.Counts)
	assert.Equal(t, postgres.Change{Action: postgres.ActionDelete, Key: "code=p01"}, held.Changes[0])
	w.refuses(v1.ReasonPruneHeld, "delete 9 of 40 rows in public.plans (code=p01; code=p02;", "and 4 more", "maxPrune is 20%")
	db.requireRows("SELECT count(*), max(price), (SELECT last_value FROM plans_id_seq) FROM plans", "(40,1,50)")

	w.Approvals = []string{"other", held.Approval}
	assert.NotEqual(t, held.Approval, w.yaml(numberedPlans(1, 31, 2)).heldPrune().Approval)
	assert.NotEqual(t, held.Approval, w.yaml(numberedPlans(10, 41, 2)).deleting(postgres.Cascade).heldPrune().Approval)
	assert.Equal(t, held.Counts, w.deleting(postgres.Delete).sync().Counts)
	assert.Equal(t, 32, w.cleanup().Deleted, "deleting the writer is not limited")
}

func TestOnlyRowsThatAreDeletedOrRetiredCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+staffDDL+"INSERT INTO plans (code) VALUES ('adopted')")
	w := db.plansWriter("w", "[{code: adopted}, {code: gone}, {code: kept}]").adopting(postgres.AdoptManage).limitedTo(0, false)
	w.sync()
	db.exec("DELETE FROM plans WHERE code = 'gone'")
	w.yaml("[{code: kept}]").sync()
	w.yaml("[]").deleting(postgres.Retain).sync()

	staff := db.staffWriter("[{email: a}, {email: b}, {email: c}, {email: d}]").limitedTo(50, true)
	staff.sync()
	staff.yaml("[{email: a}, {email: b}]").sync()
	staff.yaml("[]").refuses(v1.ReasonPruneHeld, "retire 2 of 2 rows")
}

func TestObservingGivesTheTokenAheadOfTime(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("w", numberedPlans(1, 3, 1)).limitedTo(1, false)
	w.sync()
	w.Observe = true
	w.Approvals = []string{w.yaml("[]").sync().Approval}
	w.Observe = false
	assert.Equal(t, 3, w.sync().Deleted)
}

func TestAChangeHasOneTokenInDatabasesWithOtherIDs(t *testing.T) {
	t.Parallel()
	var tokens []string
	for i, namespace := range []string{"staging", "prod"} {
		db := newDatabase(t, plansDDL+fmt.Sprintf(`SELECT setval('plans_id_seq', %d); INSERT INTO plans (code) VALUES ('free'), ('pro');
			CREATE TABLE limits (id serial PRIMARY KEY, tenant text, plan_id int REFERENCES plans, feature text)`, 1+i*100))
		w := db.writer("w", "limits").key("tenant", "plan_id", "feature").lookingUp("plan_id", "code").limitedTo(0, false)
		w.Owner.Namespace, w.Columns = namespace, []declared.Column{textColumn("tenant", namespace)}
		w.yaml("[{plan_id: free, feature: seats}, {plan_id: pro, feature: seats}]").sync()
		held := w.yaml("[{plan_id: free, feature: seats}]").heldPrune()
		assert.Equal(t, "tenant="+namespace+", plan_id=pro, feature=seats", held.Changes[0].Key)
		assert.NotEqual(t, held.Approval, w.yaml("[{plan_id: pro, feature: seats}]").heldPrune().Approval)
		tokens = append(tokens, held.Approval)
	}
	assert.Equal(t, tokens[0], tokens[1])
}

// Whoever guesses a key could try it in a database of their own, and compare the tokens.
func TestATokenCannotConfirmAGuessAtAKeyFromASecret(t *testing.T) {
	t.Parallel()
	for _, ddl := range []string{plansDDL, "CREATE TABLE plans (code text PRIMARY KEY)"} {
		var tokens []string
		for range 2 {
			db := newDatabase(t, ddl)
			w := db.plansWriter("w", "[]").limitedTo(0, false)
			w.secretly("[{code: hunter1}, {code: hunter2}]").sync()
			other := w.secretly("[{code: hunter2}]").heldPrune()
			held := w.secretly("[{code: hunter1}]").heldPrune()
			assert.NotEqual(t, other.Approval, held.Approval)
			assert.NotContains(t, fmt.Sprint(held, w.fails(v1.ReasonPruneHeld)), "hunter")
			w.Approvals, tokens = []string{held.Approval}, append(tokens, held.Approval)
			w.sync()
			db.requireRows(storedCodes, "(hunter1)")
		}
		assert.NotEqual(t, tokens[0], tokens[1])
	}
}

// secretly declares rows from a Secret.
func (w *writer) secretly(document string) *writer {
	w.yaml(document).Document.Secret = true
	return w
}
