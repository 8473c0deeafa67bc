package postgres_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

const heldByNamespace = `SELECT h.namespace, h.name, c.match_key::text[], c.origin FROM postgreswriter.claims c
	JOIN postgreswriter.holders h ON h.id = c.holder_id ORDER BY 3`

var errSameDatabase = errors.New("the same database")

// clone copies the database as a template, which keeps every identifier.
func (db *database) clone() *database {
	db.tb.Helper()
	db.pools.CloseAll()
	require.NoError(db.tb, db.app.Close(db.tb.Context()))
	login := db.login
	login.Name += "_copy"
	drop := func() {
		require.NoError(db.tb, server.Admin.Exec(context.Background(), "DROP DATABASE IF EXISTS "+login.Name+" WITH (FORCE)"))
	}
	drop()
	db.tb.Cleanup(drop)
	require.NoError(db.tb, server.Admin.Exec(db.tb.Context(), "CREATE DATABASE "+login.Name+" TEMPLATE "+db.login.Name+" OWNER "+login.User))
	db.app = openDatabase(db.tb, db.login).app
	return openDatabase(db.tb, login)
}

// asOriginal is the copyOf that names the database's writers, and verifies as the controller does.
func (db *database) asOriginal() ledger.CopyOf {
	return ledger.CopyOf{Namespace: "default", Verify: func(ctx context.Context, _ ledger.Owner, here session.Mark) error {
		lease, err := db.leaseAs(db.login)
		if err != nil {
			return err
		}
		defer lease.Release()
		same, err := here.IsIn(ctx, lease)
		if err == nil && same {
			return errSameDatabase
		}
		return err
	}}
}

func (w *writer) inNamespace(namespace string, copyOf ledger.CopyOf) *writer {
	w.Owner.Namespace, w.Owner.UID, w.CopyOf = namespace, namespace+"-"+w.Owner.UID, copyOf
	return w
}

func (db *database) abandonedInCopy(copyOf ledger.CopyOf, expected ...ledger.Owner) ([]ledger.Abandoned, error) {
	lease, err := db.leaseAs(db.login)
	require.NoError(db.tb, err)
	defer lease.Release()
	counter := ledger.AbandonedCounter{Copy: ledger.Copy{CopyOf: copyOf, Namespaces: []string{"staging", "qa"}, Expected: expected}}
	return counter.Count(db.tb.Context(), lease, "here", func(ledger.Owner) bool { return true })
}

func TestAWriterTakesOverItsNamesakesClaimsAfterEveryRefresh(t *testing.T) {
	t.Parallel()
	prod := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('adopted')")
	prod.plansWriter("plans", "[{code: adopted}, {code: free, price: 1}, {code: old}]").adopting(postgres.AdoptManage).sync()
	const rows = "[{code: adopted}, {code: free, price: 2}, {code: new}]"

	for _, refresh := range []func() *database{prod.clone, prod.clone, func() *database { return newDatabase(t, "").restore(prod.dump()) }} {
		staging := refresh()
		w := staging.plansWriter("plans", rows).inNamespace("staging", prod.asOriginal())
		left, err := staging.abandonedInCopy(w.CopyOf, w.Owner)
		require.NoError(t, err)
		require.Empty(t, left, "the writer is about to take them")

		w.Observe = true
		require.Equal(t, [3]int{1, 1, 0}, counts(w.sync()))
		w.Observe = false
		outcome := w.sync()
		require.Equal(t, [3]int{1, 1, 0}, counts(outcome))
		require.True(t, outcome.FreshCopy)
		require.Len(t, outcome.Abandoned, 1)
		require.False(t, w.sync().FreshCopy)
		staging.requireRows(heldByNamespace, "(staging,plans,{adopted},managed)", "(staging,plans,{free},inserted)",
			"(staging,plans,{new},inserted)", "(default,plans,{old},inserted)")
		left, err = staging.abandonedInCopy(w.CopyOf, w.Owner)
		require.NoError(t, err)
		require.Equal(t, plansLeftBy("plans", 1), left)

		require.Equal(t, 2, w.cleanup().Deleted)
		staging.requireRows(storedCodes, "(adopted)", "(old)")
	}
	prod.requireRows("TABLE plans ORDER BY id", "(1,adopted,)", "(2,free,1)", "(3,old,)")
}

func TestAWriterThatIsDeletedRightAfterARefreshDeletesNothing(t *testing.T) {
	t.Parallel()
	prod := newDatabase(t, plansDDL)
	prod.plansWriter("plans", "[{code: free}, {code: pro}]").sync()
	staging := prod.clone()
	outcome := staging.plansWriter("plans", "[{code: free}]").inNamespace("staging", prod.asOriginal()).cleanup()
	require.Equal(t, 2, outcome.Abandoned[0].Rows)
	staging.requireRows(storedCodes, "(free)", "(pro)")
}

func TestTheOriginalsOtherClaimsAreAbandonedInACopy(t *testing.T) {
	t.Parallel()
	prod := newDatabase(t, plansDDL)
	prod.plansWriter("gone", "[{code: gone}]").sync()
	prod.plansWriter("other", "[{code: free}]").sync()
	prod.plansWriter("plans", "[{code: theirs}]").inNamespace("billing", ledger.CopyOf{}).sync()
	staging := prod.clone()
	left, err := staging.abandonedInCopy(prod.asOriginal())
	require.NoError(t, err)
	require.Equal(t, append(plansLeftBy("gone", 1), plansLeftBy("other", 1)...), left)

	w := staging.plansWriter("plans", "[{code: free}]").inNamespace("staging", prod.asOriginal())
	w.fails(v1.ReasonRowExists, "came with the copy from writer default/other", "adoptionPolicy")
	w.adopting(postgres.AdoptTakeOver).sync()
	w.yaml("[{code: theirs}]").fails(v1.ReasonRowConflict, "billing/plans")
}

func TestNoClaimIsTakenInTheOriginalDatabaseItself(t *testing.T) {
	t.Parallel()
	prod := newDatabase(t, plansDDL)
	prod.plansWriter("plans", "[{code: free, price: 1}]").sync()
	for _, name := range []string{"plans", "other"} {
		w := prod.plansWriter(name, "[{code: free, price: 2}, {code: new}]").inNamespace("staging", prod.asOriginal())
		_, err := w.adopting(postgres.AdoptTakeOver).trySync()
		require.ErrorIs(t, err, errSameDatabase)
		require.Zero(t, w.cleanup().Deleted)
	}
	_, err := prod.plansWriter("plans", "[{code: new}]").renaming("free", "new").inNamespace("staging", prod.asOriginal()).trySync()
	require.ErrorIs(t, err, errSameDatabase)
	_, err = prod.abandonedInCopy(prod.asOriginal())
	require.ErrorIs(t, err, errSameDatabase)

	for _, own := range []ledger.CopyOf{{Namespace: "default"}, {Cluster: "here"}, {Namespace: "default", Cluster: "here"}} {
		w := prod.plansWriter("other", "[{code: free}]").adopting(postgres.AdoptTakeOver)
		w.CopyOf = own
		w.fails(v1.ReasonInvalidConnection, "copyOf", "own namespace and cluster")
	}
	prod.requireRows("TABLE plans", "(1,free,1)")
	prod.requireRows(heldByNamespace, "(default,plans,{free},inserted)")
}

func TestACopyFromAnotherClusterGoesByEachWritersOwnNamespace(t *testing.T) {
	t.Parallel()
	db, there := newDatabase(t, plansDDL), ledger.CopyOf{Cluster: "there"}
	for _, namespace := range []string{"staging", "qa", "unserved"} {
		original := db.plansWriter("plans", "[{code: "+namespace+"}]").inNamespace(namespace, ledger.CopyOf{})
		original.Owner.Cluster = "there"
		original.sync()
	}
	w := db.plansWriter("plans", "[{code: staging}]").inNamespace("staging", there)
	require.Zero(t, counts(w.sync()))
	w.yaml("[{code: qa}]").adopting(postgres.AdoptTakeOver).fails(v1.ReasonRowConflict, "qa/plans of cluster there")
	left, err := db.abandonedInCopy(there)
	require.NoError(t, err)
	original := ledger.Owner{Cluster: "there", Namespace: "qa", Name: "plans"}
	require.Equal(t, []ledger.Abandoned{{Owner: original, Table: "public.plans", Rows: 1}}, left)
}

func TestOnlyOneOfTwoNamesakesGetsARow(t *testing.T) {
	t.Parallel()
	db, copyOf := newDatabase(t, plansDDL), ledger.CopyOf{Namespace: "default"}
	db.plansWriter("plans", "[{code: free}]").sync()
	first := db.plansWriter("plans", "[{code: free}]").inNamespace("staging", copyOf)
	second := db.plansWriter("plans", "[{code: free}]").inNamespace("qa", copyOf)
	// The first overtakes the second between its plan and its write.
	second.BeforeWrite = func(context.Context, bool) error { return first.syncPatiently() }
	second.fails(v1.ReasonRowConflict, "staging/plans")
}

func TestARowConflictNamesCopyOfAndAdvisesNoPrune(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	db.plansWriter("plans", "[{code: free}]").sync()
	for owner, advice := range map[ledger.Owner]string{
		{Cluster: "here", Namespace: "staging", Name: "plans"}:  "spec.copyOf of the PostgresConnection to {namespace: default}",
		{Cluster: "there", Namespace: "default", Name: "plans"}: `spec.copyOf of the PostgresConnection to {namespace: default, cluster: "here"}`,
		{Cluster: "here", Namespace: "default", Name: "other"}:  "from another namespace, through a PostgresConnection with spec.copyOf",
	} {
		w := db.plansWriter(owner.Name, "[{code: free}]")
		w.Owner, w.Owner.UID = owner, "rival"
		require.NotContains(t, w.fails(v1.ReasonRowConflict, advice).Message, "remove")
	}
}
