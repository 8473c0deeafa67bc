package importer_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

func TestTheKeyIsTheSteadiestThatTellsRowsApart(t *testing.T) {
	t.Parallel()
	const id = "id serial PRIMARY KEY, "
	db := clitest.NewDatabase(t, "CREATE TABLE parents ("+id+"code text NOT NULL UNIQUE); INSERT INTO parents (code) VALUES ('a'), ('b')")
	for reason, c := range map[string]struct{ columns, rest, key, note string }{
		"a natural primary key": {columns: "iso text PRIMARY KEY, code text NOT NULL UNIQUE", key: "iso"},
		"a code before a name":  {columns: id + "name text NOT NULL UNIQUE, code text NOT NULL UNIQUE", key: "code"},
		"not a random uuid":     {columns: id + "u uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(), a int NOT NULL UNIQUE", key: "a"},
		"not a secret":          {columns: id + "token text NOT NULL UNIQUE, a int NOT NULL UNIQUE", key: "a"},
		"a nullable index":      {columns: id + "a text UNIQUE", rest: "INSERT INTO t VALUES (1, 'x')", key: "a"},
		"unless it has a NULL":  {columns: id + "a text UNIQUE", rest: "INSERT INTO t VALUES (1)", key: "id", note: "No natural key"},
		"an expression":         {columns: id + "a text", rest: "CREATE UNIQUE INDEX ON t (lower(a))", key: "a"},
		"a time in an index":    {columns: id + "a int, since date DEFAULT now(), UNIQUE (a, since)", key: "a, since"},
		"an application's id":   {columns: "id uuid PRIMARY KEY, name text", key: "id"},
		"or its index":          {columns: "id uuid PRIMARY KEY, name text NOT NULL UNIQUE", key: "name"},
		"a name": {columns: id + "code text, name text", rest: "INSERT INTO t VALUES (1, 'x', 'a'), (2, 'x', 'b')",
			key: "name", note: "The key is a guess"},
		"a name in its parent": {columns: id + "name text, p int REFERENCES parents", rest: "INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 2)",
			key: "p, name", note: "The key is a guess"},
		"links alone": {columns: id + "a int REFERENCES parents, b int REFERENCES parents", key: "a, b", note: "The key is a guess"},
		"not a partial index that others repeat": {columns: id + "a int, live bool",
			rest: "CREATE UNIQUE INDEX ON t (a) WHERE live; INSERT INTO t VALUES (1, 1, true), (2, 1, false)", key: "id", note: "No natural key"},
	} {
		db.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t ("+c.columns+");"+c.rest)
		files := runImport(t, db, "t")
		assert.Contains(t, files.file(t, "t.yaml"), "key: ["+c.key+"]\n", reason)
		if c.note == "" {
			assert.NotContains(t, files.said, "--key", reason)
		}
		assert.Contains(t, files.said, c.note, reason)
	}
}

func TestForeignKeysWorkInATwinWithOtherIDs(t *testing.T) {
	t.Parallel()
	const (
		id    = "id serial PRIMARY KEY, "
		named = id + "name text NOT NULL"
	)
	for name, c := range map[string]struct {
		ddl, rows string
		args      []string
		// child is in c.yaml, and said in the output. same is a query that must have the same result in the twin.
		child, said, same string
	}{
		"a path through the parent's parent": {
			ddl: "CREATE TABLE a (" + named + " UNIQUE); CREATE TABLE b (" + named + ", a_id int NOT NULL REFERENCES a, UNIQUE (name, a_id));" +
				"CREATE TABLE c (n int PRIMARY KEY, b_id int REFERENCES b)",
			rows:  "INSERT INTO a (name) VALUES ('x'), ('z'); INSERT INTO b VALUES (1, 'b', 1), (2, 'b', 2); INSERT INTO c VALUES (1, 2), (2, NULL)",
			args:  []string{"a", "b", "c"},
			child: "{column: b_id, byColumns: [name, a_id.name]}",
			same:  "SELECT n, a.name FROM c LEFT JOIN b ON b.id = b_id LEFT JOIN a ON a.id = a_id",
		},
		"a primary key that is a foreign key": {
			ddl: "CREATE TABLE a (" + named + " UNIQUE); CREATE TABLE b (id int PRIMARY KEY REFERENCES a);" +
				"CREATE TABLE c (b int PRIMARY KEY REFERENCES b)",
			rows:  "INSERT INTO a (name) VALUES ('x'), ('z'); INSERT INTO b VALUES (2); INSERT INTO c VALUES (2)",
			args:  []string{"a", "b", "c"},
			child: "byColumns: [id.name]",
			same:  "SELECT name FROM c JOIN a ON a.id = c.b",
		},
		"a composite key within a tenant": {
			ddl: "CREATE TABLE a (" + named + " UNIQUE); CREATE TABLE b (" + named + ", a_id int NOT NULL REFERENCES a, UNIQUE (a_id, name), " +
				"UNIQUE (a_id, id)); CREATE TABLE c (n int PRIMARY KEY, a_id int REFERENCES a, b_id int," +
				"FOREIGN KEY (a_id, b_id) REFERENCES b (a_id, id))",
			rows: "INSERT INTO a (name) VALUES ('x'), ('z'); INSERT INTO b VALUES (1, 'b', 1), (2, 'b', 2);" +
				"INSERT INTO c VALUES (1, 2, 2), (2, 1, 1)",
			args:  []string{"a", "b", "c"},
			child: "{column: b_id, by: name}",
			same:  "SELECT n, a.name FROM c JOIN b ON b.id = b_id JOIN a ON a.id = b.a_id",
		},
		"a composite key alone": {
			ddl: "CREATE TABLE a (" + named + " UNIQUE); CREATE TABLE b (" + named + ", a_id int NOT NULL REFERENCES a, UNIQUE (a_id, name), " +
				"UNIQUE (a_id, id)); CREATE TABLE c (n int PRIMARY KEY, a_id int, b_id int, FOREIGN KEY (a_id, b_id) REFERENCES b (a_id, id))",
			rows: "INSERT INTO a (name) VALUES ('x'), ('z'); INSERT INTO b VALUES (1, 'b', 1), (2, 'b', 2);" +
				"INSERT INTO c VALUES (1, 2, 2), (2, 1, 1)",
			args: []string{"a", "b", "c"},
			same: "SELECT n, a.name FROM c JOIN b ON b.id = b_id JOIN a ON a.id = b.a_id",
		},
		"a natural key needs no lookup": {
			ddl:   "CREATE TABLE z (iso text PRIMARY KEY); CREATE TABLE c (" + named + " UNIQUE, iso text REFERENCES z)",
			rows:  "INSERT INTO z VALUES ('fr'); INSERT INTO c VALUES (1, 'Paris', 'fr')",
			args:  []string{"c", "z"},
			child: "20%\n  rows:",
			same:  "SELECT name, iso FROM c",
		},
		"a table that refers to itself": {
			ddl:   "CREATE TABLE c (" + named + " UNIQUE, boss int REFERENCES c)",
			rows:  "INSERT INTO c VALUES (1, 'z', NULL), (2, 'm', 1), (3, 'a', 2)",
			args:  []string{"c"},
			child: "- {name: a, boss: m}",
			same:  "SELECT c.name, p.name FROM c LEFT JOIN c p ON p.id = c.boss",
		},
		"a tree whose names repeat keeps its ids": {
			ddl:   "CREATE TABLE c (" + named + ", parent int REFERENCES c, UNIQUE (parent, name))",
			rows:  "INSERT INTO c VALUES (3, 'x', NULL), (2, 'x', 3), (1, 'x', 2)",
			args:  []string{"c"},
			child: "insertOnly: [id]",
			said:  "parent cannot be a lookup: the parent's key leads through more than 3 foreign keys",
			same:  "TABLE c",
		},
		"a parent without a natural key keeps its ids, and its sequence passes them": {
			ddl:   "CREATE TABLE a (" + id + "size int); CREATE TABLE c (n int PRIMARY KEY, a_id int REFERENCES a)",
			rows:  "INSERT INTO a VALUES (5000, 1); SELECT setval('a_id_seq', 5000); INSERT INTO c VALUES (1, 5000)",
			args:  []string{"a", "c"},
			child: "a_id: 5000",
			said:  "Generated ids in a_id",
			same:  "SELECT *, nextval('a_id_seq') FROM c",
		},
		"unless the user names one": {
			ddl:   "CREATE TABLE a (" + id + "size int); CREATE TABLE c (n int PRIMARY KEY, a_id int REFERENCES a)",
			rows:  "INSERT INTO a VALUES (1, 42); INSERT INTO c VALUES (1, 1)",
			args:  []string{"a", "c", "--key", "a=size"},
			child: "a_id: 42",
			same:  "SELECT size FROM c JOIN a ON a.id = a_id",
		},
		"partitions": {
			ddl: "CREATE TABLE a (" + named + " UNIQUE); CREATE TABLE c (n int PRIMARY KEY, a_id int REFERENCES a) PARTITION BY LIST (n);" +
				"CREATE TABLE c1 PARTITION OF c DEFAULT",
			rows:  "INSERT INTO a VALUES (1, 'x'); INSERT INTO c VALUES (1, 1)",
			args:  []string{"a", "c"},
			child: "a_id: x",
			same:  "SELECT n, name FROM c JOIN a ON a.id = a_id",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := clitest.NewDatabase(t, c.ddl+";"+c.rows)
			files := runImport(t, db, c.args...)
			assert.Contains(t, files.file(t, "c.yaml"), c.child)
			assert.Contains(t, files.said, c.said)
			requireSame(t, db, files.roundTrip(t, db, c.ddl), c.same)
		})
	}
}

func TestARowWithoutItsParentKeepsTheID(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, billingDDL+billingRows+`CREATE TABLE c (n int PRIMARY KEY, plan_id int); INSERT INTO c VALUES (1, 1), (2, 77);
		ALTER TABLE c ADD FOREIGN KEY (plan_id) REFERENCES plans NOT VALID`)
	files := runImport(t, db, "c")
	assert.Contains(t, files.said, "plan_id cannot be a lookup: some row's parent in public.plans is missing")
	assert.Contains(t, files.said, "Not imported, but referred to: public.plans")
	db.Run(t, "plan", "-k", files.dir).Require(t, 0)

	assert.Equal(t, []string{`- {"n": 1, plan_id: pro}`}, runImport(t, db, "c", "--where", "n=1").rows(t, "c.yaml"))
}

func TestTheKeyOfAParentThatIsNotImportedIsExplained(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, `CREATE TABLE a (id serial PRIMARY KEY, size int); CREATE TABLE b (id serial PRIMARY KEY, name text);
		CREATE TABLE c (k int PRIMARY KEY, a_id int REFERENCES a, b_id int REFERENCES b);
		INSERT INTO a VALUES (1, 42); INSERT INTO b VALUES (1, 'x'); INSERT INTO c VALUES (1, 1, 1)`)
	said := runImport(t, db, "c").said
	assert.Contains(t, said, "Parent public.a: No natural key was found to look its rows up by. Name one with --key a=COLUMNS.")
	assert.Contains(t, said, "Parent public.b: The key is a guess")
	assert.Equal(t, []string{"- {k: 1, a_id: 42, b_id: x}"}, runImport(t, db, "c", "--key", "a=size").rows(t, "c.yaml"))
}

func TestCirclesAreExplainedAndTheRemedyWorks(t *testing.T) {
	t.Parallel()
	const ddl = `CREATE TABLE stores (id serial PRIMARY KEY, code text NOT NULL UNIQUE, manager_id int);
		CREATE TABLE staff (id serial PRIMARY KEY, email text NOT NULL UNIQUE, store_id int NOT NULL REFERENCES stores,
			boss_id int REFERENCES staff);
		ALTER TABLE stores ADD FOREIGN KEY (manager_id) REFERENCES staff`
	db := clitest.NewDatabase(t, ddl+"; INSERT INTO stores VALUES (1, 'north'); INSERT INTO staff VALUES (1, 'a@example.com', 1)")
	assert.NotContains(t, runImport(t, db, "stores", "staff").said, "circle", "no row closes it")

	db.Exec(t, "UPDATE stores SET manager_id = 1; UPDATE staff SET boss_id = 1")
	files := runImport(t, db, "stores", "staff")
	assert.Contains(t, files.said, "The tables public.staff and public.stores refer to each other in a circle")
	assert.Contains(t, files.said, "Some rows refer to themselves")
	db.Run(t, "plan", "-k", files.dir).Require(t, 0)

	twin := runImport(t, db, "stores", "staff", "--exclude", "stores=manager_id", "--exclude", "staff=boss_id").roundTrip(t, db, ddl)
	twin.Run(t, "apply", "--yes", "-k", files.dir).Require(t, 0)
	requireSame(t, db, twin, "SELECT code, email FROM stores JOIN staff ON staff.id = manager_id AND staff.id = boss_id")
}

func TestALargeTableIsSplitIntoWritersThatKubectlCanApply(t *testing.T) {
	t.Parallel()
	const ddl = "CREATE TABLE pages (id serial PRIMARY KEY, slug text NOT NULL UNIQUE, parent_id int REFERENCES pages, body text)"
	// JSON spells < in six bytes. By their slugs, children come before their parents.
	db := clitest.NewDatabase(t, ddl+`; INSERT INTO pages
		SELECT n, 'page ' || 999 - n, nullif(n / 4, 0), repeat('<', 1000) FROM generate_series(1, 90) AS n`)
	files := runImport(t, db, "pages")
	assert.Contains(t, files.said, "so they are in 3.")
	for _, name := range []string{"pages.yaml", "pages-part-2.yaml", "pages-part-3.yaml"} {
		content, err := os.ReadFile(filepath.Join(files.dir, name))
		require.NoError(t, err)
		var object map[string]any
		require.NoError(t, yaml.Unmarshal(content, &object))
		lastApplied, err := json.Marshal(object)
		require.NoError(t, err)
		assert.Less(t, len(lastApplied), 256<<10)
	}
	requireSame(t, db, files.roundTrip(t, db, ddl), "SELECT c.slug, p.slug, c.body FROM pages c LEFT JOIN pages p ON p.id = c.parent_id")
}
