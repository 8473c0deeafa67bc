package postgres_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

func TestThePoliciesInForceDecideWhichRowsAreDeleted(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	for _, adoptedWith := range []postgres.Adoption{postgres.AdoptManage, postgres.AdoptTakeOver} {
		for adoption, adoptionName := range adoptionNames {
			for deletion, deletionName := range deletionNames {
				for how, part := range partings {
					scenario := fmt.Sprintf("adopted with %s, then %s with %s and %s", adoptionNames[adoptedWith], how, adoptionName, deletionName)
					db.exec("DELETE FROM plans; INSERT INTO plans (code, price) VALUES ('adopted', 1), ('theirs', 1)")
					w := db.plansWriter("plans", "[{code: adopted, price: 2}, {code: inserted, price: 2}]").adopting(adoptedWith)
					require.Equal(t, [3]int{1, 1, 0}, counts(w.sync()), scenario)

					want := []string{"(theirs,1)"}
					switch {
					case deletion == postgres.Retain:
						want = []string{"(adopted,2)", "(inserted,2)", "(theirs,1)"}
					case adoption == postgres.AdoptManage, adoption == postgres.AdoptNever && adoptedWith == postgres.AdoptManage:
						want = []string{"(adopted,2)", "(theirs,1)"}
					}
					outcome := part(w.adopting(adoption).deleting(deletion))
					require.Equal(t, want, db.query("SELECT code, price FROM plans ORDER BY code"), scenario)
					require.Equal(t, 3-len(want), outcome.Deleted, scenario)
					db.requireEmptyLedger()
				}
			}
		}
	}
}

func TestARowThatWasThereIsLeftAloneWithoutAdoption(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code, price) VALUES ('free', 1)")
	for deletion := range deletionNames {
		w := db.plansWriter("plans", "[{code: new}, {code: free, price: 2}]").deleting(deletion)
		w.fails(v1.ReasonRowExists, "code=free", "adoptionPolicy")
		require.Zero(t, w.cleanup().Deleted)
		require.Zero(t, w.writes)
		db.requireRows("TABLE plans", "(1,free,1)")
	}
}

func TestAChangeOfAdoptionPolicyIsRecordedWithoutTouchingTheRow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('free')")
	version := db.query("SELECT xmin FROM plans")
	w := db.plansWriter("plans", "[{code: free}]")
	for _, step := range []struct {
		policy postgres.Adoption
		origin string
	}{
		{postgres.AdoptManage, "managed"}, {postgres.AdoptNever, "managed"}, {postgres.AdoptTakeOver, "taken"},
		{postgres.AdoptNever, "taken"}, {postgres.AdoptManage, "managed"},
	} {
		require.Zero(t, counts(w.adopting(step.policy).sync()))
		db.requireRows(heldRows, "(plans,plans,"+step.origin+")")
	}
	db.requireRows("SELECT xmin FROM plans", version...)
}

func TestAManagedRowThatHadToBeInsertedAgainIsTheWritersOwn(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('free')")
	w := db.plansWriter("plans", "[{code: free}]").adopting(postgres.AdoptManage)
	w.sync()
	db.exec("DELETE FROM plans")
	require.Equal(t, [3]int{1, 0, 0}, counts(w.sync()))
	db.requireRows(heldRows, "(plans,plans,inserted)")
}

func TestAWriterIsRenamedWithRetainAndTakeOver(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	old := db.plansWriter("old", "[{code: free}]")
	old.sync()
	old.deleting(postgres.Retain).cleanup()
	renamed := db.plansWriter("new", "[{code: free}]").adopting(postgres.AdoptTakeOver)
	require.Zero(t, counts(renamed.sync()))
	require.Equal(t, 1, renamed.cleanup().Deleted)
}

func TestARestrictedConnectionAdoptsOnlyByTheGivenKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('default/plans')")
	w := db.writer("plans", "plans").yaml("[{id: 1, code: default/plans}]").adopting(postgres.AdoptTakeOver)
	w.AdoptOnlyBy = []string{"code"}
	w.fails(v1.ReasonNotAllowed, "the key is id")
	w.key("code", "id").fails(v1.ReasonNotAllowed)
	w.key("code").sync()
	db.requireRows(heldRows, "(plans,plans,taken)")
}

func TestRowsMoveWithTheTableAndTheKeyValue(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (code text PRIMARY KEY, title text UNIQUE); CREATE TABLE offers (LIKE plans INCLUDING ALL);
		INSERT INTO plans VALUES ('theirs', 'Theirs')`)
	w := db.plansWriter("plans", "[{code: free, title: Free}]")
	w.sync()

	require.Equal(t, [3]int{1, 0, 1}, counts(w.yaml("[{code: basic, title: Free}]").sync()))
	db.requireRows("TABLE plans ORDER BY 1", "(basic,Free)", "(theirs,Theirs)")

	w.yaml("[{code: starter, title: Theirs}]").fails(v1.ReasonConstraintViolation, "title")
	w.yaml("[{code: starter, title: Free}]").deleting(postgres.Retain).fails(v1.ReasonConstraintViolation, "title")
	w.deleting(postgres.Delete).table("missing").fails(v1.ReasonTableNotFound)
	db.requireRows("TABLE plans ORDER BY 1", "(basic,Free)", "(theirs,Theirs)")

	require.Equal(t, [3]int{1, 0, 1}, counts(w.table("offers").sync()))
	db.requireRows("TABLE plans", "(theirs,Theirs)")
	db.requireRows(heldRows, "(plans,offers,inserted)")

	require.Equal(t, [3]int{1, 0, 0}, counts(w.table("plans").deleting(postgres.Retain).sync()))
	db.requireRows("TABLE offers", "(starter,Free)")
	db.requireRows(heldRows, "(plans,plans,inserted)")
}

func TestChangingTheKeyKeepsTheRows(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (id serial PRIMARY KEY, code text, slug text UNIQUE);
		INSERT INTO plans (code, slug) VALUES ('adopted', 'a'), ('theirs', 't')`)
	w := db.plansWriter("plans", "[{code: adopted, slug: a}, {code: free, slug: f}]").adopting(postgres.AdoptManage)
	w.sync()
	w.adopting(postgres.AdoptNever)

	require.Zero(t, counts(w.key("slug").sync()))
	require.Zero(t, counts(w.key("slug", "code").sync()))
	require.Zero(t, counts(w.key().yaml("[{id: 1}, {id: 3}]").sync()))
	require.Zero(t, counts(w.key("code").yaml("[{code: adopted}, {code: free}]").sync()))

	w.key("slug").yaml("[{code: adopted, slug: t}, {code: free, slug: f}]").fails(v1.ReasonRowExists, "slug=t")
	w.yaml("[{code: adopted, slug: x}, {code: free, slug: x}]").fails(v1.ReasonInvalidKey)
	require.Equal(t, [3]int{1, 2, 0}, counts(w.yaml("[{code: adopted, slug: a2}, {code: free, slug: f2}, {code: theirs, slug: t2}]").sync()))
	db.requireRows("TABLE plans ORDER BY id", "(1,adopted,a2)", "(2,theirs,t)", "(3,free,f2)", "(4,theirs,t2)")
	db.requireRows("SELECT count(*) FROM postgreswriter.targets", "(1)")

	w.cleanup()
	db.requireRows("TABLE plans ORDER BY id", "(1,adopted,a2)", "(2,theirs,t)")
}

func TestClaimsOnATableNoLongerAllowedAreAbandoned(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE offers (LIKE plans INCLUDING ALL)")
	onlyOffers, err := catalog.ParseAllowList([]string{"offers"}, "ask its owner")
	require.NoError(t, err)
	moved, deleted := db.plansWriter("moved", "[{code: a}]"), db.plansWriter("deleted", "[{code: b}]")
	for _, w := range []*writer{moved, deleted} {
		w.sync()
		w.Tables = onlyOffers
		w.yaml("[]").fails(v1.ReasonNotAllowed, "ask its owner")
	}

	require.Equal(t, plansLeftBy("deleted", 1), deleted.cleanup().Abandoned)
	require.Equal(t, plansLeftBy("moved", 1), moved.table("offers").yaml("[{code: a}]").sync().Abandoned)
	db.requireRows(storedCodes, "(a)", "(b)")
	require.Len(t, db.abandonedRows(moved, deleted), 2)

	moved.Tables = catalog.AllTables()
	require.Zero(t, counts(moved.sync()), "being allowed again is no order to delete")
	require.Equal(t, [3]int{0, 0, 1}, counts(moved.table("plans").sync()), "declaring the row again resumes it")
	db.requireRows(storedCodes, "(a)", "(b)")
	require.Equal(t, plansLeftBy("deleted", 1), db.abandonedRows(moved))
}
