package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func TestClaimsFollowARenamedTableAndNotItsNamesake(t *testing.T) {
	t.Parallel()
	for move, name := range map[string]string{
		"ALTER TABLE plans RENAME TO offers":                          "offers",
		"CREATE SCHEMA billing; ALTER TABLE plans SET SCHEMA billing": "billing.plans",
	} {
		db := newDatabase(t, plansDDL)
		w, deleted := db.plansWriter("plans", "[{code: free}]"), db.plansWriter("deleted", "[{code: pro}]")
		w.sync()
		deleted.sync()
		db.exec(move)
		w.fails(v1.ReasonTableNotFound)

		db.exec(plansDDL + "INSERT INTO plans (code) VALUES ('free'), ('pro')")
		w.fails(v1.ReasonRowExists)
		require.Equal(t, 1, deleted.cleanup().Deleted)
		require.Zero(t, counts(w.table(name).sync()))
		db.requireRows("SELECT code FROM "+name, "(free)")
		db.requireRows(storedCodes, "(free)", "(pro)")
	}
}

func TestClaimsLapseWithADroppedTable(t *testing.T) {
	t.Parallel()
	const recreate = "DROP TABLE plans;" + plansDDL + "INSERT INTO plans (code) VALUES ('free')"
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.exec("DROP TABLE plans")
	require.Zero(t, w.cleanup().Deleted)
	db.requireEmptyLedger()

	for how, part := range partings {
		db.exec("DROP TABLE IF EXISTS plans;" + plansDDL)
		w.yaml("[{code: free}]").sync()
		db.exec(recreate)
		require.Zero(t, part(w).Deleted, how)
		db.requireRows(storedCodes, "(free)")
	}

	db.exec("TRUNCATE plans RESTART IDENTITY")
	w.yaml("[{code: free}]").sync()
	db.exec(recreate)
	w.Observe = true
	w.fails(v1.ReasonRowExists)
	w.Observe = false
	w.fails(v1.ReasonRowExists)

	restored := newDatabase(t, "").restore(db.dump())
	w.movedTo(restored).fails(v1.ReasonRowExists)
	w.movedTo(restored).cleanup()
	restored.requireRows(storedCodes, "(free)")
}

func TestClaimsOutliveChangesToColumnsAndKeys(t *testing.T) {
	t.Parallel()
	for _, scenario := range []struct{ migration, key string }{
		{"ALTER TABLE plans RENAME code TO slug; ALTER TABLE plans RENAME id TO plan_id", "slug"},
		{"ALTER TABLE plans RENAME code TO slug; ALTER TABLE plans ADD code text DEFAULT 'free'", "slug"},
		{"ALTER TABLE plans ALTER id TYPE bigint, ALTER code TYPE varchar(20), DROP price", "code"},
		{"ALTER TABLE plans ALTER id DROP DEFAULT, ALTER id TYPE text", "code"},
		{"ALTER TABLE plans DROP CONSTRAINT plans_pkey, ADD PRIMARY KEY (code)", "code"},
		{"ALTER TABLE plans DROP CONSTRAINT plans_pkey, ADD uid uuid PRIMARY KEY DEFAULT gen_random_uuid()", "code"},
		{`ALTER TABLE plans ADD wide bigint; UPDATE plans SET wide = id; ALTER TABLE plans DROP id;
			ALTER TABLE plans RENAME wide TO id; ALTER TABLE plans ADD PRIMARY KEY (id)`, "code"},
		{"CLUSTER plans USING plans_pkey; CLUSTER postgreswriter.format USING format_pkey", "code"},
	} {
		t.Run(scenario.migration, func(t *testing.T) {
			db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('theirs')")
			w, deleted := db.plansWriter("plans", "[{code: free}]"), db.plansWriter("deleted", "[{code: pro}]")
			w.sync()
			deleted.sync()
			db.exec(scenario.migration)

			free := "[{" + scenario.key + ": free}]"
			db.writer("rival", "plans").key(scenario.key).yaml(free).adopting(postgres.AdoptTakeOver).fails(v1.ReasonRowConflict)
			require.Equal(t, 1, deleted.cleanup().Deleted)
			require.Zero(t, counts(w.key(scenario.key).yaml(free).sync()))
			require.Equal(t, 1, w.cleanup().Deleted)
			db.requireRows("SELECT "+scenario.key+" FROM plans", "(theirs)")
			db.requireEmptyLedger()
		})
	}
}

func TestClaimsEndWhenTheirAddressesLoseTheirMeaning(t *testing.T) {
	t.Parallel()
	for _, migration := range []string{
		"ALTER TABLE plans DROP code",
		"ALTER TABLE plans DROP id, ADD PRIMARY KEY (code)",
		"ALTER TABLE plans ALTER id DROP DEFAULT, ALTER id TYPE uuid USING gen_random_uuid()",
		"ALTER TABLE plans ALTER code TYPE int USING length(code)",
	} {
		db := newDatabase(t, plansDDL)
		w := db.plansWriter("plans", "[{code: free}]")
		w.sync()
		db.exec(migration)
		require.Zero(t, w.cleanup().Deleted, migration)
		db.requireRows("SELECT count(*) FROM plans", "(1)")
		db.requireEmptyLedger()
	}
}

func TestWithoutAPrimaryKeyOnlyUnmistakableRowsAreCleanedUp(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}, {code: pro}]")
	w.sync()
	db.exec("ALTER TABLE plans DROP CONSTRAINT plans_pkey; INSERT INTO plans VALUES (1, 'free', 9)")
	w.fails(v1.ReasonUnsupportedTable, "no primary key")
	require.Equal(t, 1, w.cleanup().Deleted)
	db.requireRows(storedCodes, "(free)", "(free)")
}

func TestAWiderPrimaryKeyMixesUpNoRows(t *testing.T) {
	t.Parallel()
	const widen = "ALTER TABLE plans ADD tenant int NOT NULL DEFAULT 1, DROP CONSTRAINT plans_pkey, ADD PRIMARY KEY (id, tenant);"
	t.Run("a neighbour with the same old id leaves the claim alone", func(t *testing.T) {
		db := newDatabase(t, plansDDL)
		w := db.plansWriter("plans", "[{id: 1, code: free}]")
		w.sync()
		db.exec(widen)
		db.plansWriter("neighbour", "[{id: 1, tenant: 2, code: pro}]").sync()
		require.Zero(t, counts(w.sync()))
		require.Equal(t, 1, w.cleanup().Deleted)
		db.requireRows(storedCodes, "(pro)")
	})
	t.Run("an old address that fits two rows gives a right to neither", func(t *testing.T) {
		db := newDatabase(t, plansDDL)
		w := db.writer("plans", "plans").yaml("[{id: 1, code: free}]")
		w.sync()
		db.exec(widen + "INSERT INTO plans (id, tenant, code) VALUES (1, 2, 'theirs')")
		w.yaml("[{id: 1, tenant: 2, code: free}]").fails(v1.ReasonRowExists)
		w.yaml("[{id: 1, tenant: 1, code: free}]").adopting(postgres.AdoptTakeOver).sync()
		require.Equal(t, 1, w.cleanup().Deleted)
		db.requireRows(storedCodes, "(theirs)")
	})
}

const (
	detachEU = "ALTER TABLE plans DETACH PARTITION plans_eu"
	attachEU = "ALTER TABLE plans ATTACH PARTITION plans_eu FOR VALUES IN ('eu')"
)

func TestClaimsOnATableStayWhenItIsAttachedOrDetached(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalPlansDDL+detachEU)
	w := db.writer("leaf", "plans_eu").yaml(freeInEU)
	w.sync()
	db.exec(attachEU)
	db.plansWriter("rival", freeInEU).adopting(postgres.AdoptTakeOver).fails(v1.ReasonRowConflict, "default/leaf")
	require.Zero(t, counts(w.sync()))
	db.exec(detachEU)
	require.Zero(t, counts(w.sync()))
	require.Equal(t, 1, w.cleanup().Deleted)
}

func TestRowsDetachedFromTheDeclaredTableAreLetGo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalPlansDDL)
	w := db.plansWriter("root", freeInEU)
	w.sync()
	db.exec(detachEU)
	require.Zero(t, w.cleanup().Deleted)
	db.requireRows("SELECT code FROM plans_eu", "(free)")
}

func TestClaimsBroughtTogetherByAttachingCostNeitherWriterTheRow(t *testing.T) {
	t.Parallel()
	for how, part := range partings {
		db := newDatabase(t, regionalPlansDDL)
		root := db.plansWriter("root", freeInEU)
		root.sync()
		db.exec(detachEU + "; DELETE FROM plans_eu")
		leaf := db.writer("leaf", "plans_eu").yaml(freeInEU)
		leaf.sync()
		db.exec(attachEU)

		root.fails(v1.ReasonRowConflict, "default/leaf")
		leaf.fails(v1.ReasonRowConflict, "default/root")
		require.Zero(t, part(root).Deleted, how)
		require.Zero(t, counts(leaf.sync()))
		require.Equal(t, 1, leaf.cleanup().Deleted)
	}
}

func TestAPartitionAttachedUnderACleanupKeepsItsWritersRow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalPlansDDL)
	root := db.plansWriter("root", freeInEU)
	root.sync()
	db.exec(detachEU + "; DELETE FROM plans_eu")
	db.writer("leaf", "plans_eu").yaml(freeInEU).sync()

	// The cleanup has read the ledger, and waits to look for its row.
	migration := db.begin("LOCK TABLE plans")
	done := make(chan error, 1)
	go func() { done <- whileLocked(root.tryCleanup) }()
	db.waitUntil(blockedOperator)
	_, err := migration.Exec(t.Context(), attachEU)
	require.NoError(t, err)
	require.NoError(t, migration.Commit(t.Context()))
	require.NoError(t, <-done)
	db.requireRows(storedCodes, "(free)")
}

func TestADumpAndRestoreResumesWithoutRewritingARow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (junk int, id serial PRIMARY KEY, code text, price int); ALTER TABLE plans DROP junk;
		INSERT INTO plans (code) VALUES ('theirs')`)
	w := db.plansWriter("plans", "[{code: free, price: 1}, {code: pro, price: 2}]")
	ledgerID := w.sync().LedgerID
	require.NotEmpty(t, ledgerID)

	restored := newDatabase(t, "").restore(db.dump())
	versions := restored.query("SELECT id, xmin FROM plans ORDER BY id")
	restored.plansWriter("rival", "[{code: pro}]").adopting(postgres.AdoptTakeOver).fails(v1.ReasonRowConflict)
	w = w.movedTo(restored)
	require.Equal(t, ledgerID, w.sync().LedgerID)
	require.Zero(t, w.writes)
	restored.requireRows("SELECT id, xmin FROM plans ORDER BY id", versions...)

	restored.exec("ALTER TABLE plans RENAME TO offers")
	require.Equal(t, 2, w.cleanup().Deleted)
	restored.requireRows("SELECT code FROM offers", "(theirs)")
}

func TestNothingIsDecidedHalfWayThroughARestore(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	dump, restored := db.dump(), newDatabase(t, "")
	w = w.movedTo(restored)

	restored.restore(dump, "--section=pre-data")
	w.cleanupFails(v1.ReasonLedgerUnavailable, "being restored")
	restored.restore(dump, "--section=data", "--schema=postgreswriter")
	w.cleanupFails(v1.ReasonLedgerUnavailable, "being restored")
	restored.restore(dump, "--section=data", "--schema=public").restore(dump, "--section=post-data")
	require.Equal(t, 1, w.cleanup().Deleted)
}

// Fresh servers hand out the same OIDs and transaction ids, so here the OID of plans in one is that of invoices in the next.
func TestRestoresIntoOneFreshServerAfterAnotherAreToldApart(t *testing.T) {
	t.Parallel()
	quiet := map[string]string{"autovacuum": "off"}
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()

	second := newDatabaseOn(t, ownServer(t, quiet), "").restore(db.dump())
	w.movedTo(second).sync()
	second.exec("CREATE TABLE invoices (id serial PRIMARY KEY, code text NOT NULL, price int); INSERT INTO invoices VALUES (1, 'free', 9)")

	third := newDatabaseOn(t, ownServer(t, quiet), "").restore(second.dump())
	third.requireRows("SELECT 'invoices'::regclass::oid", second.query("SELECT 'plans'::regclass::oid")...)
	require.Equal(t, 1, w.movedTo(third).cleanup().Deleted)
	third.requireRows("TABLE invoices", "(1,free,9)")
	third.requireRows("TABLE plans")
}
