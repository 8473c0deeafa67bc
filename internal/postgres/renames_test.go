package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

const countriesDDL = `CREATE TABLE countries (id serial PRIMARY KEY, name text NOT NULL UNIQUE, dial int);
	CREATE TABLE cities (id serial PRIMARY KEY, country_id int REFERENCES countries, name text);`

// renaming takes old and new keys of one column in turn.
func (w *writer) renaming(keys ...string) *writer {
	w.Renames = nil
	for i := 0; i+1 < len(keys); i += 2 {
		w.Renames = append(w.Renames, declared.Rename{From: keys[i : i+1], To: keys[i+1 : i+2]})
	}
	return w
}

func TestARenamedRowKeepsItsIDAndChildren(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, countriesDDL)
	w := db.writer("w", "countries").key("name").yaml("[{name: Turkey, dial: 9}, {name: Peru}]").limitedTo(0, false)
	w.sync()
	db.exec("INSERT INTO cities (country_id, name) VALUES (1, 'Izmir')")
	outcome := w.yaml("[{name: Türkiye, dial: 90}, {name: Peru}]").renaming("Turkey", "Türkiye", "Siam", "Thailand").sync()
	assert.Equal(t, postgres.Counts{Updated: 1}, outcome.Counts)
	assert.Equal(t, []postgres.Change{
		{Action: postgres.ActionRename, Key: "name=Türkiye", FormerKey: "name=Turkey", Columns: []string{"name", "dial"}},
	}, outcome.Changes)
	db.requireRows("SELECT * FROM countries ORDER BY id", "(1,Türkiye,90)", "(2,Peru,)")

	db.exec("DELETE FROM cities")
	assert.Equal(t, 2, w.cleanup().Deleted, "the claim followed the row")
	assert.Equal(t, postgres.Counts{Inserted: 2}, w.sync().Counts, "a new database has nothing to rename")
}

func TestADatabaseThatMissedARenameFollowsTheChain(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("w", "[{code: a}]")
	w.sync()
	w.vanish().yaml("[{code: c}]").renaming("b", "c", "a", "b").sync()
	db.requireRows("SELECT id, code FROM plans", "(1,c)")
}

func TestARenameThatIsNotClearIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('app')")
	w := db.plansWriter("w", "[{code: a}, {code: b}]").adopting(postgres.AdoptTakeOver)
	w.sync()
	w.yaml("[{code: a}, {code: c}]").renaming("a", "c").refuses(v1.ReasonInvalidKey, "spec.renames[0]", "still that of row 1")
	w.yaml("[{code: b}]").renaming("a", "b").refuses(v1.ReasonInvalidKey, "has both")
	w.yaml("[{code: c}]").renaming("a", "c", "b", "c").refuses(v1.ReasonInvalidKey, "spec.renames[1]", "has both")
	w.yaml("[{code: c}, {code: d}]").renaming("a", "c", "a", "d").refuses(v1.ReasonInvalidKey, "the same key")
	w.yaml("[{code: c}, {code: b}]").renaming("a", "typo").refuses(v1.ReasonInvalidKey, "no declared row has its new key")
	w.yaml("[{code: b}]").renaming("a", "x", "x", "a").refuses(v1.ReasonInvalidKey, "no declared row has its new key")
	w.yaml("[{code: c}]").renaming("app", "c").refuses(v1.ReasonInvalidKey, "code=app is not this writer's")
	w.Renames = []declared.Rename{{From: []string{"a", "1"}, To: []string{"c", "1"}}}
	w.refuses(v1.ReasonInvalidKey, "spec.renames[0].from", "the key is (code)")
	db.requireRows(storedCodes, "(a)", "(app)", "(b)")
}

func TestRenamesGoByTheKeysOwnOrderLookupsAndEquality(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, countriesDDL+`INSERT INTO countries (name) VALUES ('India'), ('Peru'); CREATE EXTENSION citext;
		CREATE TABLE tags (n int, name citext, PRIMARY KEY (name, n))`)
	cities := db.writer("cities", "cities").key("name", "country_id").lookingUp("country_id", "name")
	cities.yaml("[{name: Bombay, country_id: India}]").sync()
	cities.Renames = []declared.Rename{
		{From: []string{"Saigon", "Gone"}, To: []string{"Hue", "Gone"}},
		{From: []string{"Bombay", "India"}, To: []string{"Mumbai", "Peru"}},
	}
	cities.yaml("[{name: Mumbai, country_id: Peru}]").sync()
	db.requireRows("TABLE cities", "(1,2,Mumbai)")

	tags := db.writer("tags", "tags").yaml("[{name: sql, n: 1}]")
	tags.sync()
	tags.Renames = []declared.Rename{{From: []string{"sql", "1"}, To: []string{"SQL", "1"}}}
	assert.Equal(t, postgres.Counts{Updated: 1}, tags.yaml("[{name: SQL, n: 1}]").sync().Counts)
	db.requireRows("TABLE tags", "(1,SQL)")
	tags.Renames = []declared.Rename{{From: []string{"sql", "01"}, To: []string{"go", "1"}}}
	tags.yaml("[{name: SQL, n: 1}, {name: go, n: 1}]").refuses(v1.ReasonInvalidKey, "still that of row 1")
	tags.Renames[0].From[1] = "one"
	tags.refuses(v1.ReasonInvalidValue, "spec.renames", `"one"`)
}

func TestARetiredRowComesBackUnderANewKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	w := db.staffWriter("[{email: ann}]")
	w.sync()
	w.yaml("[]").sync()
	w.renaming("ann", "anna").refuses(v1.ReasonInvalidKey, "declare the new key")
	require.Zero(t, w.yaml("[{email: anna}]").sync().KeptRetired)
	db.requireRows(storedStaff, "(1,anna,t,f)")
}

func TestRenamingAReferencedKeyDoesNotCascadeUnasked(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE plans (code text PRIMARY KEY); CREATE TABLE users (plan text REFERENCES plans ON UPDATE CASCADE)")
	w := db.plansWriter("w", "[{code: team}]")
	w.sync()
	db.exec("INSERT INTO users VALUES ('team')")
	w.yaml("[{code: business}]").renaming("team", "business").refuses(v1.ReasonRowReferenced, "Cascade")
	w.deleting(postgres.Cascade).sync()
	db.requireRows("TABLE users", "(business)")
}

func TestAnUpdateOnlyWriterInsertsNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) VALUES ('admin')")
	w := db.plansWriter("w", "[{code: admin, price: 1}, {code: admn, price: 1}]").adopting(postgres.AdoptManage)
	w.UpdateOnly = true
	w.refuses(v1.ReasonRowMissing, "row 2 (line 1) with key code=admn", "insertPolicy is Never")
	db.requireRows("SELECT code, price FROM plans", "(admin,)")
	w.yaml("[{code: admin, price: 1}]").sync()
	w.yaml("[{code: root, price: 1}]").renaming("admin", "root").sync()
	db.requireRows("SELECT code, price FROM plans", "(root,1)")
	db.exec("DELETE FROM plans")
	w.refuses(v1.ReasonRowMissing)
}

func TestARenameThatComesBeforeItsParentsWaitsAndPrunesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, countriesDDL+"INSERT INTO countries (name) VALUES ('Turkey'), ('Greece')")
	w := db.writer("cities", "cities").key("country_id", "name").lookingUp("country_id", "name").yaml("[{country_id: Turkey, name: X}]")
	w.sync()
	w.Renames = []declared.Rename{{From: []string{"Türkiye", "X"}, To: []string{"Greece", "X"}}}
	w.yaml("[{country_id: Greece, name: X}]").refuses(v1.ReasonLookupFailed, "spec.renames[0].from", "Türkiye", "no row is pruned")
	db.exec("UPDATE countries SET name = 'Türkiye' WHERE id = 1")
	w.sync()
	db.requireRows("TABLE cities", "(1,2,X)")
}

const nodesDDL = "CREATE TABLE nodes (id serial PRIMARY KEY, parent_id int REFERENCES nodes, name text UNIQUE)"

func TestRenamesInATreeKeyedByParentsPruneNothing(t *testing.T) {
	t.Parallel()
	for _, parent := range []string{"a", "A"} {
		db := newDatabase(t, nodesDDL)
		w := db.writer("w", "nodes").key("parent_id", "name").lookingUp("parent_id", "name").limitedTo(0, false)
		w.yaml(`[{parent_id: null, name: root}, {parent_id: root, name: a}, {parent_id: a, name: b}, {parent_id: b, name: c},
			{parent_id: a, name: d}]`).sync()
		before := db.query("SELECT id, parent_id, lower(name) FROM nodes ORDER BY id")
		w.yaml(`[{parent_id: null, name: root}, {parent_id: root, name: A}, {parent_id: A, name: B}, {parent_id: B, name: c},
			{parent_id: A, name: d}]`)
		w.Renames = []declared.Rename{
			{From: []string{"root", "a"}, To: []string{"root", "A"}}, {From: []string{parent, "b"}, To: []string{"A", "B"}},
		}
		for _, observe := range []bool{true, false} {
			w.Observe = observe
			assert.Equal(t, postgres.Counts{Updated: 2}, w.sync().Counts)
		}
		db.requireRows("SELECT id, parent_id, lower(name) FROM nodes ORDER BY id", before...)
	}
}

func TestAddingARenameEndsTheFailureThatItMends(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, nodesDDL+"; CREATE TABLE notes (node_id int REFERENCES nodes)")
	w := db.writer("w", "nodes").key("name").lookingUp("parent_id", "name").yaml("[{name: a}, {name: b, parent_id: a}]")
	w.sync()
	db.exec("INSERT INTO notes VALUES (1)")
	w.yaml("[{name: A}, {name: b, parent_id: A}]").fails(v1.ReasonRowReferenced)
	require.NotNil(t, w.FailedWrite)
	w.renaming("a", "A").sync()
	db.requireRows("TABLE nodes ORDER BY id", "(1,,A)", "(2,1,b)")
}
