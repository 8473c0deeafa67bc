package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// relatedWriters has plan team, with one limit. reference ends the foreign key's definition.
func relatedWriters(t *testing.T, reference string) (db *database, parent, child *writer) {
	t.Helper()
	db = newDatabase(t, plansDDL+"CREATE TABLE limits (id serial PRIMARY KEY, plan_id int REFERENCES plans "+reference+", seats int)")
	parent = db.plansWriter("plans", "[{code: team, price: 1}]")
	parent.sync()
	child = db.writer("limits", "limits").key("plan_id").lookingUp("plan_id", "code").yaml("[{plan_id: team}]")
	child.sync()
	return db, parent, child
}

func TestAParentIsReplacedInBothWritersWhicheverGoesFirst(t *testing.T) {
	t.Parallel()
	for _, reference := range []string{"", "ON DELETE CASCADE", "ON DELETE RESTRICT", "DEFERRABLE INITIALLY DEFERRED"} {
		db, parent, child := relatedWriters(t, reference)
		lacking, err := child.yaml("[{plan_id: business}]").trySync()
		requireFailure(t, err, v1.ReasonLookupFailed)

		partial, err := parent.yaml("[{code: business, price: 1}]").trySync()
		requireFailure(t, err, v1.ReasonRowReferenced, "code=team", "public.limits", "all other changes are written")
		assert.True(t, partial.PruneWaits)
		assert.Equal(t, postgres.Counts{Inserted: 1}, partial.Counts)
		require.Len(t, lacking.Awaited, 1)
		assert.Subset(t, partial.Changed, lacking.Awaited)
		parent.refuses(v1.ReasonRowReferenced, "all other changes are written")
		db.requireRows(storedCodes, "(business)", "(team)")

		require.Len(t, partial.Awaited, 1)
		assert.Subset(t, child.sync().Changed, partial.Awaited)
		assert.Equal(t, postgres.Counts{Deleted: 1}, parent.sync().Counts)
		db.requireRows("SELECT code FROM plans p LEFT JOIN limits ON plan_id = p.id", "(business)")
	}
}

func TestTheApplicationsRowsStopTheWholeSyncWhicheverTableIsNamedFirst(t *testing.T) {
	t.Parallel()
	db, parent, child := relatedWriters(t, "")
	db.exec("CREATE TABLE users (plan_id int REFERENCES plans); INSERT INTO users VALUES (1)")
	parent.yaml("[{code: business}]").refuses(v1.ReasonRowReferenced, "public.users", "Retire")
	child.cleanup()
	parent.refuses(v1.ReasonRowReferenced, "public.users", "code=team")
	db.requireRows(storedCodes, "(team)")
}

func TestAReplacementThatClashesWithTheWaitingRowSaysSoAndDrawsNoMoreIDs(t *testing.T) {
	t.Parallel()
	db, parent, child := relatedWriters(t, "")
	db.exec("CREATE UNIQUE INDEX ON plans (price)")
	parent.yaml("[{code: business, price: 1}]").fails(v1.ReasonRowReferenced, "cannot be written before it", "spec.renames")
	drawn := db.query("SELECT last_value FROM plans_id_seq")
	for range 3 {
		parent.fails(v1.ReasonRowReferenced, "spec.renames")
	}
	db.requireRows("SELECT last_value FROM plans_id_seq", drawn...)
	child.cleanup()
	parent.sync()
	db.requireRows(storedCodes, "(business)")
}

func TestAnApprovalOutlastsTheWaitForTheChildren(t *testing.T) {
	t.Parallel()
	db, parent, child := relatedWriters(t, "")
	parent.Approvals = []string{parent.limitedTo(0, false).yaml("[{code: business}]").heldPrune().Approval}
	parent.fails(v1.ReasonRowReferenced)
	child.yaml("[{plan_id: business}]").sync()
	parent.sync()
	db.requireRows(storedCodes, "(business)")
}

func TestABlockedCleanupAwaitsItsChildren(t *testing.T) {
	t.Parallel()
	_, parent, child := relatedWriters(t, "")
	blocked, err := parent.tryCleanup()
	requireFailure(t, err, v1.ReasonRowReferenced)
	assert.Equal(t, child.cleanup().Changed, blocked.Awaited)
}
