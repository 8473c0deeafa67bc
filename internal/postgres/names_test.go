package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

func TestAwkwardNamesWorkForEveryKindOfObject(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE bystander (id int)")
	for i, name := range []string{
		"Two Words", `a"b'c\`, "a.b", "why? @me $1 $$", "100%s %d", "select", "é😀\n", `x"; DROP TABLE bystander; --`, "/* (a, b)",
	} {
		id := func(suffix string) string { return pgx.Identifier{name + suffix}.Sanitize() }
		in := func(suffix string) string { return id("") + "." + id(suffix) }
		db.exec(strings.NewReplacer("<schema>", id(""), "<table>", in(""), "<parent>", in("p"), "<type>", in("t"), "<collation>", in("c"),
			"<id>", id("i"), "<key>", id("k"), "<value>", id("v"), "<ref>", id("r")).Replace(`
			CREATE SCHEMA <schema>; CREATE TYPE <type> AS ENUM ('a', 'b'); CREATE COLLATION <collation> FROM "C";
			CREATE TABLE <parent> (<id> int PRIMARY KEY, <key> text); INSERT INTO <parent> VALUES (7, 'p');
			CREATE TABLE <table> (<id> serial PRIMARY KEY, <key> text COLLATE <collation>, <value> <type>, <ref> int REFERENCES <parent>);
			CREATE TABLE <schema>.child (<ref> int REFERENCES <table> ON DELETE CASCADE)`))
		w := db.writer(fmt.Sprint("w", i), in("")).key(name+"k").lookingUp(name+"r", name+"k")
		w.Output = &declared.Output{Columns: []string{name + "k"}}
		declare := func(value string) *writer {
			return w.oneRow(name+"i", "50", name+"k", name, name+"v", value, name+"r", "p")
		}

		outcome := declare("a").sync()
		require.Equal(t, name, outcome.Output[0][0].Text)
		db.followAdvice(outcome.Notices[0].Message, db.login)
		outcome = declare("b").sync()
		require.Empty(t, outcome.Notices, name)
		require.Equal(t, []string{name + "v"}, outcome.Changes[0].Columns)
		require.NotContains(t, declare("c").fails(v1.ReasonInvalidValue, "not a label").Message, "%!")
		require.Equal(t, 1, w.cleanup().Deleted, name)
	}
	db.requireRows("TABLE bystander")
}

func TestSQLTypedIntoNamesAndValuesStaysText(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (k text PRIMARY KEY, v text)")
	w := db.writer("t", "t")
	for _, text := range []string{"O'Brien", "'); DROP TABLE t; --", `"}]'::json; DELETE FROM t`, `\', $1, ?, @v`, "t; DROP TABLE t",
		"t AS x"} {
		w.table("t").oneRow("k", text, "v", text).sync()
		require.Equal(t, []string{text + text}, db.texts("SELECT k || v FROM t"))
		w.oneRow("k", "a", text, "b").refuses(v1.ReasonColumnNotFound)
		w.table(pgx.Identifier{text}.Sanitize()).refuses(v1.ReasonTableNotFound)
	}
	w.table("t; DROP TABLE t").refuses(v1.ReasonTableNotFound)
}

func TestTheCaseOfNames(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (id int PRIMARY KEY); CREATE TABLE "User" (id int PRIMARY KEY, "createdAt" text, ab text,
		"AB" text);
		CREATE TABLE twin (id int PRIMARY KEY); CREATE TABLE "Twin" (id int PRIMARY KEY);
		CREATE SCHEMA billing; CREATE TABLE billing.rates (id int PRIMARY KEY)`)
	w := db.writer("w", "plans").yaml("[{ID: 1}]")
	for typed, found := range map[string]string{
		"PLANS": "public.plans", "User": `public."User"`, "twin": "public.twin", `"Twin"`: `public."Twin"`, "Billing.Rates": "billing.rates",
	} {
		require.Equal(t, found, w.table(typed).sync().Table)
	}
	for _, typed := range []string{"user", `"Plans"`, "rates", "nowhere.plans"} {
		require.False(t, w.table(typed).refuses(v1.ReasonTableNotFound, typed).Permanent)
	}
	w.table("Twin").refuses(v1.ReasonInvalidSpec, `"public"."Twin"`, `"public"."twin"`)

	w.table("User").oneRow("id", "1", "CREATEDAT", "x", "ab", "lower", "AB", "upper").sync()
	db.requireRows(`TABLE "User"`, "(1,x,lower,upper)")
	w.oneRow("id", "1", "Ab", "x").refuses(v1.ReasonColumnNotFound, `"Ab"`, `ab, "AB"`)
	w.oneRow("id", "1", "ID", "1").refuses(v1.ReasonInvalidSpec, "column id twice")
}

func TestMalformedTableNames(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", ".", "a.", ".a", "a.b.c", `"a`, `""`, `"a"b`, "a\x00", strings.Repeat("é", 32)} {
		_, err := catalog.ParseTableName(text)
		require.True(t, requireFailure(t, err, v1.ReasonInvalidSpec).Permanent, text)
	}
}

func TestWhatCannotBeWrittenSafelyIsRefusedByName(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id serial PRIMARY KEY); CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t;
		CREATE UNIQUE INDEX ON m (id); CREATE TYPE c AS (id int);
		CREATE TABLE ruled (id int PRIMARY KEY); CREATE RULE r AS ON DELETE TO ruled DO ALSO DELETE FROM t`)
	db.asSuperuser("CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing; " +
		"CREATE FOREIGN TABLE f (id int) SERVER nowhere")
	db.writer("first", "t").yaml("[{id: 1}]").sync()
	w := db.writer("w", "t").yaml("[{id: 2}]")
	for name, is := range map[string]string{
		"v": "is a view", "m": "is a materialized view", "f": "is a foreign table", "t_id_seq": "is a sequence", "t_pkey": "is an index",
		"c": "is a composite type", "ruled": "has rules",
	} {
		w.table(name).refuses(v1.ReasonUnsupportedTable, "public."+name+" "+is)
	}
	for _, name := range []string{"postgreswriter.claims", "PostgresWriter.Holders", "pg_class", "pg_catalog.pg_authid",
		"information_schema.sql_parts", "information_schema.sql_features"} {
		for _, declared := range []string{"[{id: 2}]", "[]"} {
			w.table(name).yaml(declared).refuses(v1.ReasonNotAllowed, strings.ToLower(name), "no writer may touch")
		}
	}
	require.Zero(t, w.writes)
}

func TestAllowListPatternsApplyToTheResolvedTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE SCHEMA flags; CREATE TABLE flags.plans (id int PRIMARY KEY); CREATE TABLE flags."A.b" (id int PRIMARY KEY);
		CREATE TABLE plans (id int PRIMARY KEY); CREATE TABLE users (id int PRIMARY KEY)`)
	names := []string{"plans", "Public.PLANS", "users", "flags.plans", `flags."A.b"`}
	for patterns, want := range map[string][]string{
		"*": names, "*.*": names, "plans": names[:2], "public.plans": names[:2], "flags.*": names[3:], `flags."A.b", users`: {names[2], names[4]},
		"*.plans": {names[0], names[1], names[3]}, "Plans": nil, `"*"`: nil, "other.*": nil,
	} {
		list, err := catalog.ParseAllowList(strings.Split(patterns, ","), "ask the owner")
		require.NoError(t, err)
		var allowed []string
		for _, name := range names {
			w := db.writer("w", name).yaml("[]")
			w.Tables = list
			if _, err := w.trySync(); err != nil {
				_ = requireFailure(t, err, v1.ReasonNotAllowed, "ask the owner")
			} else {
				allowed = append(allowed, name)
			}
		}
		assert.Equal(t, want, allowed, patterns)
	}

	w := db.writer("w", "flags.missing").yaml("[]")
	w.Tables = catalog.AllowList{}
	w.refuses(v1.ReasonNotAllowed)
	for _, pattern := range []string{"flag*", "flags.a*", "", "a.b.c"} {
		_, err := catalog.ParseAllowList([]string{pattern}, "")
		_ = requireFailure(t, err, v1.ReasonInvalidSpec)
	}
}
