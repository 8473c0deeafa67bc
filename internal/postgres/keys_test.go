package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func TestCompositeNullableUnindexedKeys(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TYPE pair AS (a int, b int); CREATE TABLE t (id serial PRIMARY KEY, tenant text, code int, v int, p pair);
		INSERT INTO t (tenant, code, v, p) VALUES (NULL, 9, 0, '(,)')`)
	const stored = "SELECT id, tenant, code, v FROM t ORDER BY id"
	w := db.writer("t", "t").key("code", "tenant")
	w.yaml(`[{tenant: ~, code: 1, v: 1}, {tenant: "", code: 1, v: 2}, {tenant: "NULL", code: 1, v: 3}, {tenant: ~, code: ~, v: 4}]`).sync()
	require.Equal(t, [3]int{0, 2, 2}, counts(w.yaml(`[{tenant: ~, code: 01, v: 5}, {tenant: ~, code: ~, v: 6}]`).sync()))
	db.requireRows(stored, "(1,,9,0)", "(2,,1,5)", "(5,,,6)")

	w.yaml("[{tenant: ~, code: 2}, {tenant: ~, code: 2}]").refuses(v1.ReasonInvalidKey, "row 2", "tenant=NULL, code=2", "row 1")
	w.yaml("[{code: 2}]").refuses(v1.ReasonInvalidKey, "row 1 (line 1), column tenant", "needs a value")
	w.key("code", "CODE").refuses(v1.ReasonInvalidSpec, "spec.key names column code twice")
	w.cleanup()
	require.Equal(t, 1, w.key("p").yaml("[{p: ~}]").sync().Inserted, "NULL is not a pair of NULLs")
}

func TestKeysAreComparedByTheTypesOwnEquality(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext; CREATE DOMAIN email AS ext.citext")
	type spellings struct{ kind, one, other string }
	cases := []spellings{
		{"int", "1", "01"}, {"numeric", "1.0", "1.00"}, {"ext.citext", "Ann", "ANN"}, {"email", "Ann", "ANN"}, {"email[]", "{Ann}", "{ANN}"},
		{"char(3)", "a", "a "}, {"interval", "1 day", "24:00"}, {"jsonb", "[1.0]", "[ 1 ]"}, {"float8", "0", "-0"},
	}
	// A server built without ICU cannot have a nondeterministic collation.
	if len(db.query("SELECT FROM pg_collation WHERE collname = 'und-x-icu'")) > 0 {
		db.exec(`CREATE COLLATION ext."Any case?" (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
			CREATE DOMAIN folded AS text COLLATE ext."Any case?"`)
		for _, kind := range []string{`text COLLATE ext."Any case?"`, `varchar(9) COLLATE ext."Any case?"`, "folded"} {
			cases = append(cases, spellings{kind, "Ann", "ANN"})
		}
	}
	for i, c := range cases {
		table := fmt.Sprint("t", i)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id serial PRIMARY KEY, k %s)", table, c.kind))
		w := db.writer(table, table).key("k")
		both := fmt.Sprintf("- k: %q\n- k: %q", c.one, c.other)
		require.True(t, w.yaml(both).fails(v1.ReasonInvalidKey, "row 2 (line 2)", "same key as row 1").Permanent)
		w.oneRow("k", c.one).sync()
		require.Equal(t, [3]int{}, counts(w.oneRow("k", c.other).sync()), c.kind)
		w.yaml(both).refuses(v1.ReasonInvalidKey, "row 2 (line 2)", "same key as row 1")

		db.exec(fmt.Sprintf("INSERT INTO %s (k) VALUES ('%s')", table, c.other))
		w.oneRow("k", c.one).refuses(v1.ReasonInvalidKey, "matches several rows")
		require.Equal(t, 1, w.cleanup().Deleted, c.kind)
		db.requireRows("SELECT id FROM "+table, "(2)")
	}
}

func TestTheFirstAmbiguousRowIsNamedWhereverItsTwinsAreStored(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id serial PRIMARY KEY, k int);
		INSERT INTO t (k) SELECT n % 5000 FROM generate_series(10000, 1, -1) AS n; ANALYZE t`)
	db.writer("t", "t").key("k").yaml("[{k: 1}, {k: 2}, {k: 3}, {k: 4}]").refuses(v1.ReasonInvalidKey, "row 1 (line 1) with key k=1")
}

func TestATableNeedsSomethingThatTellsItsRowsApart(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (a text, b text NOT NULL, c text); CREATE UNIQUE INDEX ON t (a);
		CREATE UNIQUE INDEX ON t (b) WHERE c IS NULL; CREATE UNIQUE INDEX ON t (lower(b)); CREATE INDEX ON t (b)`)
	w := db.writer("t", "t").yaml("[{b: x}]")
	w.refuses(v1.ReasonUnsupportedTable, "no primary key")
	db.exec("CREATE UNIQUE INDEX ON t (b) INCLUDE (c)")
	require.Equal(t, "b=x", w.sync().Changes[0].Key)
}

func TestLimitsAreRefusedWithTheLimit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (k text PRIMARY KEY, v text); CREATE TABLE indexed (k int PRIMARY KEY, v text UNIQUE)")
	noise := db.texts("SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) AS n")[0]
	w := db.writer("t", "t")
	require.Equal(t, 1, w.oneRow("k", noise[:2048]).sync().Inserted)
	require.Less(t, len(w.oneRow("k", noise[:2049]).refuses(v1.ReasonInvalidKey, "2 KiB").Message), 200)
	w.oneRow("v", strings.Repeat("x", 1<<20)).parse(rows.CSV, "k\n"+strings.Repeat("x\n", 100)).refuses(v1.ReasonInvalidRows, "64 MiB")
	db.writer("indexed", "indexed").oneRow("k", "1", "v", noise).refuses(v1.ReasonConstraintViolation, "too large")
}

// The key is the hardest for the planner: no index, and a NULL that the statistics say cannot be there.
// It runs alone, because a sync that has to share its process may compute for longer than a transaction may idle.
func TestAHundredThousandRows(t *testing.T) {
	db := newDatabase(t, `CREATE TABLE t (id serial PRIMARY KEY, tenant text, code int, v smallint) WITH (autovacuum_enabled = off);
		INSERT INTO t (tenant, code) SELECT 'theirs', n FROM generate_series(1, 100) AS n; ANALYZE t`)
	var csv strings.Builder
	csv.WriteString("code,v\n")
	for n := range 100_000 {
		fmt.Fprintf(&csv, "%d,1\n", n)
	}
	w := db.writer("t", "t").key("tenant", "code").parse(rows.CSV, csv.String())
	w.Columns = []declared.Column{{Name: "tenant", Value: rows.Value{Null: true}}}
	require.Equal(t, [3]int{100_000, 0, 0}, counts(w.sync()))

	w.Document.Rows[77_776].Cells[1].Value.Text = "x"
	w.refuses(v1.ReasonInvalidValue, "row 77777 (line 77778), column v")

	db.exec("UPDATE t SET v = 2 WHERE code % 2 = 0 AND tenant IS NULL")
	w.Document.Rows = w.Document.Rows[:50_000]
	outcome, err := w.trySync()
	require.NoError(t, err)
	require.Equal(t, [3]int{0, 25_000, 50_000}, counts(outcome))
	db.requireRows("SELECT count(*), sum(v) FROM t", "(50100,50000)")
}
