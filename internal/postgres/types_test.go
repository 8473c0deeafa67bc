package postgres_test

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/typekinds"
)

// awkwardDefaults are settings that a role or a database may have, each of which changes how some value is read or printed.
var awkwardDefaults = []string{
	"DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "IntervalStyle = sql_standard", "extra_float_digits = -10",
	"bytea_output = escape", "array_nulls = off", "xmloption = document", "search_path = ''", "quote_all_identifiers = on",
	"standard_conforming_strings = off", "client_encoding = LATIN1", "transform_null_equals = on", "timezone_abbreviations = 'Australia'",
	"default_transaction_isolation = serializable", "plan_cache_mode = force_generic_plan",
}

func (db *database) setAwkwardDefaults() {
	for _, setting := range awkwardDefaults {
		db.exec("ALTER ROLE CURRENT_USER SET " + setting)
	}
	db.pools.CloseAll()
}

// Each case overwrites the one before, so updates are proven along with inserts and deletes.
func TestRandomValuesOfEveryTypeAreStoredExactlyAndNeverDrift(t *testing.T) {
	t.Parallel()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	kinds := typekinds.All()
	var definitions, reads []string
	for i, kind := range kinds {
		name := "v" + strconv.Itoa(i)
		definitions = append(definitions, name+" "+kind.SQL)
		reads = append(reads, fmt.Sprintf("CASE WHEN num_nonnulls(%s) = 1 THEN (%s)::text END", name, fmt.Sprintf(kind.Read, name)))
	}
	db := newDatabase(t, typekinds.DDL+"; CREATE TABLE everything (id int PRIMARY KEY, "+strings.Join(definitions, ", ")+")")
	db.setAwkwardDefaults()
	w := db.writer("everything", "public.everything")

	rapid.Check(t, func(t *rapid.T) {
		w.Document = &declared.Document{}
		var want [][]*string
		for id := range rapid.IntRange(1, 4).Draw(t, "rows") {
			row, stored := rows.Row{Cells: []rows.Cell{{Column: "id", Value: rows.Value{Text: strconv.Itoa(id)}}}}, make([]*string, len(kinds))
			for i, kind := range kinds {
				value := rows.Value{Null: true}
				if kind.SQL == "counted" || rapid.IntRange(0, 9).Draw(t, "presence") != 5 {
					drawn := kind.Values.Draw(t, kind.SQL)
					value, stored[i] = rows.Value{Text: drawn.Typed}, &drawn.Stored
				}
				row.Cells = append(row.Cells, rows.Cell{Column: "v" + strconv.Itoa(i), Value: value})
			}
			w.Document.Rows, want = append(w.Document.Rows, row), append(want, stored)
		}
		outcome, err := w.trySync()
		require.NoError(t, err)
		require.Empty(t, outcome.Notices, "a value was taken for one that a trigger had rewritten")

		result, err := db.app.Query(t.Context(), "SELECT ARRAY["+strings.Join(reads, ", ")+"] FROM everything ORDER BY id")
		require.NoError(t, err)
		got, err := pgx.CollectRows(result, pgx.RowTo[[]*string])
		require.NoError(t, err)
		require.Equal(t, want, got)

		writes := w.writes
		_, err = w.trySync()
		require.NoError(t, err)
		require.Equal(t, writes, w.writes, "the second sync wanted to write")
	})
}

func TestEveryTypeServesAsAKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, typekinds.DDL)
	withoutIndex := map[string]bool{"json": true, "json[]": true, "document": true, "point": true, "box": true, "xml": true}
	db.setAwkwardDefaults()
	for i, kind := range typekinds.All() {
		table := "keyed_" + strconv.Itoa(i)
		if withoutIndex[kind.SQL] {
			db.exec(fmt.Sprintf("CREATE TABLE %s (id serial PRIMARY KEY, k %s, note text)", table, kind.SQL))
		} else {
			db.exec(fmt.Sprintf("CREATE TABLE %s (k %s PRIMARY KEY, note text)", table, kind.SQL))
		}
		kept, pruned := kind.Values.Example(i), kind.Values.Example(i)
		for seed := 100; strings.EqualFold(strings.Trim(pruned.Stored, "-0. "), strings.Trim(kept.Stored, "-0. ")); seed++ {
			pruned = kind.Values.Example(seed)
		}
		w := db.writer(table, "public."+table).key("k")
		syncWith := func(note string, keys ...typekinds.Specimen) [3]int {
			w.Document = &declared.Document{}
			for _, key := range keys {
				w.Document.Rows = append(w.Document.Rows, rows.Row{Cells: []rows.Cell{
					{Column: "k", Value: rows.Value{Text: key.Typed}}, {Column: "note", Value: rows.Value{Text: note}},
				}})
			}
			outcome, err := w.trySync()
			require.NoError(t, err, kind.SQL)
			return counts(outcome)
		}
		require.Equal(t, [3]int{2, 0, 0}, syncWith("first", kept, pruned), kind.SQL)
		require.Equal(t, [3]int{0, 1, 1}, syncWith("second", kept), kind.SQL)
		require.Equal(t, [3]int{}, syncWith("second", kept), kind.SQL)
		require.Equal(t, []string{kept.Stored}, db.texts("SELECT ("+fmt.Sprintf(kind.Read, "k")+")::text FROM "+table), kind.SQL)
	}
}

func TestChangedDefaultsOfTheRoleChangeNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE events (at timestamptz, day date, size float8, data bytea, span interval, local timestamptz,
		PRIMARY KEY (at, day, size, data, span))`)
	w := db.writer("events", "public.events").oneRow("at", "2024-01-02 03:04", "day", "2024-01-02", "size", "0.30000000000000004",
		"data", `\x00ff`, "span", "-1 day 02:00", "local", "2024-01-02 12:00 EST")
	w.Output = &declared.Output{Columns: []string{"at", "day", "size", "data", "span", "local"}}
	before := w.sync()

	db.setAwkwardDefaults()
	writes := w.writes
	require.Equal(t, before.Output, w.sync().Output)
	require.Equal(t, writes, w.writes)
	require.Equal(t, 1, w.cleanup().Deleted)
}

func TestTheApplicationsOwnFunctionsAndTypesDoNotStandInForBuiltInOnes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE name (id serial PRIMARY KEY, d text); CREATE TABLE "text" (); CREATE TABLE d (); CREATE TABLE "json" ();
		CREATE TABLE bool (); CREATE TABLE regrole (); CREATE TABLE int8 ();
		ALTER ROLE CURRENT_USER SET search_path = public, pg_catalog`)
	for _, function := range []string{
		"quote_ident(text) RETURNS text", `"left"(text, int) RETURNS text`, "to_json(anyelement) RETURNS json",
		"format_type(oid, int) RETURNS text", "unnest(anyarray) RETURNS SETOF anyelement", "current_setting(text) RETURNS text",
		"split_part(text, text, int) RETURNS text", "count(text) RETURNS bigint",
		"texts(text, text) RETURNS boolean", "names(pg_catalog.name, pg_catalog.name) RETURNS boolean",
	} {
		db.exec("CREATE FUNCTION public." + function + " LANGUAGE plpgsql AS $$ BEGIN RAISE 'not the built-in function'; END $$")
	}
	db.exec(`CREATE OPERATOR public.<> (FUNCTION = texts, LEFTARG = text, RIGHTARG = text);
		CREATE OPERATOR public.= (FUNCTION = names, LEFTARG = name, RIGHTARG = name)`)
	w := db.writer("names", "name").yaml("[{id: 1, d: x}]")
	w.Output = &declared.Output{Columns: []string{"d"}}
	require.Equal(t, "x", w.sync().Output[0][0].Text)
	require.Equal(t, 1, w.cleanup().Deleted)
}
