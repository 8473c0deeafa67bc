package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// typedValues maps a column's type and a typed value to what is stored, or to a part of the refusal.
type typedValues map[string]map[string]string

const valueTypesDDL = `CREATE DOMAIN code AS varchar(3); CREATE DOMAIN codes AS varchar(3)[]; CREATE DOMAIN day AS date;
	CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TYPE tier AS ENUM ('free')`

func (cases typedValues) each(t *testing.T, check func(db *database, table, label, want string, err error)) {
	db, tables := newDatabase(t, valueTypesDDL), 0
	for kind, values := range cases {
		tables++
		table := fmt.Sprint("t", tables)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", table, kind))
		for typed, want := range values {
			outcome, err := db.writer(table, table).oneRow("id", "1", "v", typed).trySync()
			assert.Empty(t, outcome.Notices)
			check(db, table, fmt.Sprintf("%q as %s", typed, kind), want, err)
		}
	}
}

func (cases typedValues) requireStored(t *testing.T) {
	cases.each(t, func(db *database, table, label, want string, err error) {
		if assert.NoError(t, err, label) {
			assert.Equal(t, []string{want}, db.texts("SELECT format('%s', v) FROM "+table), label)
		}
	})
}

func (cases typedValues) requireRefused(t *testing.T) {
	cases.each(t, func(_ *database, _, label, want string, err error) {
		var failure *fault.Error
		if assert.ErrorAs(t, err, &failure, label) {
			assert.Equal(t, v1.ReasonInvalidValue, failure.Reason, label)
			assert.Contains(t, failure.Message, "column v: ", label)
			assert.Contains(t, failure.Message, want, label)
		}
	})
}

func allGive(want string, values ...string) map[string]string {
	cases := map[string]string{}
	for _, value := range values {
		cases[value] = want
	}
	return cases
}

func TestTooLongIsAnErrorNeverATruncation(t *testing.T) {
	t.Parallel()
	typedValues{
		"varchar(3)":   allGive("too long", "abcd", "abc ", "éééé"),
		"char(3)":      allGive("too long", "abcd"),
		"char":         allGive("too long", "ab"),
		"code":         allGive("too long", "abcd", "abc "),
		"codes":        allGive("too long", "{abcd}", `{"abc "}`),
		"code[]":       allGive("too long", "{abcd}", `{"abc "}`),
		"codes[]":      allGive("too long", `{"{\"abc \"}"}`),
		"varchar(3)[]": allGive("too long", "{{a},{abcd}}", `{abc\ }`, `{a(b\ }`, `[0:0] = {"abc "}`),
		"char(3)[]":    allGive("too long", "{abcd}"),
		"bit(3)":       allGive("bit(3)", "1010", "10"),
		"bit":          allGive("bit(1)", "10"),
		"bit(3)[]":     allGive("bit(3)", "{1010}"),
		"varbit(3)":    allGive("too long", "1010"),
		"name":         allGive("63 bytes", strings.Repeat("é", 32)),
		"name[]":       allGive("63 bytes", "{"+strings.Repeat("a(", 32)+"}"),
		`"char"`:       allGive("one byte", "ab", "é"),
		"smallint":     allGive("out of range", "32768"),
		"numeric(4,2)": allGive("out of range", "100"),
	}.requireRefused(t)
}

func TestValuesThatWouldBeMisreadAreRefused(t *testing.T) {
	t.Parallel()
	typedValues{
		"date": allGive("YYYY-MM-DD", "01/02/2024", "1.2.2024", "01-02-2024", "01/02/03", "1 2 2024", "240102", "13/01/24", "01_02_2024",
			"01\t02\t2024", "01-FEB-03", "Mon 01/02/2024", "1020304", "01/02 00:00 2024"),
		"day":         {"01/02/2024": "YYYY-MM-DD", "today": "changes by itself", "Tomorrow": "changes by itself"},
		"day[]":       {"{2024-01-02,01/02/2024}": "YYYY-MM-DD", "{2024-01-02 10:00}": "time of day", "{20240102T1000}": "time of day"},
		"daterange":   {"[01/02/2024,)": "YYYY-MM-DD", "[today,)": "changes by itself", "[2024-01-02 12:00 pm,)": "time of day"},
		"daterange[]": {`{"[2024-01-02,01/02/2025)"}`: "YYYY-MM-DD"},
		"timestamptz": {"01/02/2024 10:00": "YYYY-MM-DD", "10:00 01/02/2024": "YYYY-MM-DD", "now": "InsertTime", "now()": "InsertTime",
			"yesterday 10:00": "InsertTime", "2024-01-02 10:00:00,5": "decimal comma", "2024-02-30": "not a valid"},
		"timestamp": allGive("time zone", "2024-01-02T10:00:00+02:00", "2024-01-02 10:00 -0800", "2024-01-02 10:00:00.5-08",
			"2024-01-02 10:00 PST", "2024-01-02 10:00 Europe/Berlin", "2024-01-02 +02", "2024-01-02 America/Lima", "20240102 1030-02",
			"20240102T103000+0200", "Tue Jan 2 10:00:00 2024 PST", "2024-01-02 10:00 UTC+2", "2024-01-02 10:00 pm -03", "2024-01-02 10:00+00:30",
			"2024-01-02 10:00 Etc/GMT-2"),
		"tsrange":  allGive("time zone", `[2024-01-02 10:00,"2024-01-03 10:00+02")`),
		"time":     {"10:00+02": "time zone", "103000-08": "time zone", "now": "changes by itself", "2024-01-02 10:00": "has a date"},
		"interval": allGive("decimal comma", "1,5 hours", "00:00:01,5"),
		"numeric":  {"9,90": "decimal comma", "1.234,5": "decimal comma", "1,234": "decimal comma", "": "nullValues"},
		"float8":   {"9,9": "decimal comma", "1e999": "out of range"},
		"money":    allGive("1234.50", "9,90", "1.234,50", "1,5.00", "", "$"),
		"int":      allGive("not a valid integer", "1.5", "x", "1; DROP TABLE t1"),
		"positive": allGive("domain positive", "0"),
		"tier":     allGive("not a label", "Free"),
		"tier[]":   {"{gold}": "not a label", "free": "write an array as"},
		"jsonb":    {"{a: 1}": "not a valid jsonb", `"\u0000"`: "cannot hold"},
		"text":     allGive("UTF-8", "a\x00b", "\xff"),
		"text[]":   allGive("write an array as", "eu, us", `["eu"]`),
	}.requireRefused(t)
}

func TestOrdinaryValuesAreNotRefused(t *testing.T) {
	t.Parallel()
	typedValues{
		"date": allGive("2024-01-31", "2024-01-31", "2024/1/31", "2024.01.31", "20240131", "31/01/2024", "1/31/2024", "31.1.2024", " 2024-01-31 ",
			"31 Jan 2024", "January 31, 2024", "31-JAN-2024", "2024-01-31T00:00:00Z", "2024-01-31 00:00:00.000+02:00", "2024-01-31 12:00 AM",
			"2024-01-31 +02:00", "2024.031", "J2460341"),
		"day": {"infinity": "infinity", "-infinity": "-infinity", "epoch": "1970-01-01", "0044-03-15 BC": "0044-03-15 BC",
			"05/05/2024": "2024-05-05", "294276-01-01": "294276-01-01"},
		"timestamp": allGive("2024-01-02 03:04:00", "2024-01-02 03:04", "2024-01-02T03:04:00", "2024-01-02t03:04:00.000z",
			"2024-01-02T03:04:00+00:00", "2024-01-02 03:04:00 UTC", "2024-01-02 03:04:00 -0000", "20240102T030400Z", "2024-01-02 3:04 am",
			"Tue, 02 Jan 2024 03:04:00 GMT", "03:04 Jan 2 2024", " 2024-01-02 03:04", "02-Jan-2024 03:04",
			"2024-01-02 03:04 Etc/UTC"),
		"timestamp(0)": {"2024-01-02 03:04:05.6": "2024-01-02 03:04:06", "-infinity": "-infinity"},
		"timestamptz": allGive("2024-01-02 03:04:00+00", "2024-01-02 03:04", "2024-01-02T05:04:00+02:00", "2024-01-01 19:04 -08",
			"2024-01-02 04:04 Europe/Berlin", "2024-01-01 22:04 EST", "Tue Jan 2 03:04:00 UTC 2024"),
		"time":         {"24:00": "24:00:00", "1:02 PM": "13:02:00", "10:00:00.123Z": "10:00:00.123", "103000": "10:30:00"},
		"daterange":    {"empty": "empty", "[2024-01-02,2024-01-03]": "[2024-01-02,2024-01-04)", "( 2024-01-02 ,)": "[2024-01-03,)"},
		"daterange[]":  {`{"[2024-01-02,2024-01-03)",empty,NULL}`: `{"[2024-01-02,2024-01-03)",empty,NULL}`},
		"timestamp[]":  {"[0:1]={2024-01-02 03:04, null}": `[0:1]={"2024-01-02 03:04:00",NULL}`},
		"interval":     {"1 day, 2 hours": "1 day 02:00:00", "1.5 hours": "01:30:00", "24 hours": "24:00:00"},
		"money":        {"9.9": "$9.90", "$1,234.50": "$1,234.50", "-$3": "-$3.00", "92233720368547758.07": "$92,233,720,368,547,758.07"},
		"money[]":      {"{$1.00,2.5,NULL}": "{$1.00,$2.50,NULL}"},
		"numeric":      {"0": "0", "1.10": "1.10", "1.1": "1.1", "NaN": "NaN"},
		"bigint":       {"9007199254740993": "9007199254740993", "9007199254740992": "9007199254740992", "0": "0"},
		"boolean":      {"false": "f", "true": "t"},
		"text":         {"": "", "  a\r\nb\n  ": "  a\r\nb\n  ", "now": "now", "null": "null", "01/02/03": "01/02/03"},
		"varchar(3)[]": {"{ abc , a b,NULL}": `{abc,"a b",NULL}`},
		"char(3)":      {"a": "a  ", "abc  ": "abc"},
	}.requireStored(t)
}

func TestMultirangesAreCheckedLikeRanges(t *testing.T) {
	t.Parallel()
	// PostgreSQL 13 has no multiranges; there an array of ranges is what applications use.
	kind, literal := "datemultirange", "{[2024-01-02,2024-01-03),[%s,)}"
	if server.Major < 14 {
		kind, literal = "daterange[]", `{"[2024-01-02,2024-01-03)","[%s,)"}`
	}
	db := newDatabase(t, "CREATE TABLE seasons (days "+kind+" PRIMARY KEY)")
	w := db.writer("seasons", "seasons")
	require.Equal(t, 1, w.oneRow("days", fmt.Sprintf(literal, "2025-01-02")).sync().Inserted)
	w.oneRow("days", fmt.Sprintf(literal, "01/02/2025")).refuses(v1.ReasonInvalidValue, "YYYY-MM-DD")
}

func TestYAMLCollectionsBecomeArraysOrJSONByTheColumnsType(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE DOMAIN tags AS text[];
		CREATE TABLE t (id int PRIMARY KEY, grid int[], tags tags, doc jsonb, docs jsonb[], plain text, boxes box[])`)
	w := db.writer("t", "t").yaml(`[{id: 1, grid: [[1, ~], [3, 4]], tags: ["a,b", "NULL", ""], doc: [1.10, NO], docs: [{a: 1}], plain: [a],
		boxes: ["(1,1),(0,0)", "(2,2),(0,0)"]}]`)
	w.sync()
	require.Equal(t, []string{`{{1,NULL},{3,4}} {"a,b","NULL",""} [1.10, "NO"] {"a": 1} ["a"] {(1,1),(0,0);(2,2),(0,0)}`},
		db.texts("SELECT concat_ws(' ', grid, tags, doc, docs[1], plain, boxes) FROM t"))
	w.yaml("[{id: 1, grid: [[1], [[2]]]}]").refuses(v1.ReasonInvalidValue, "column grid", "of one size")
	w.yaml("[{id: 1, grid: [[1], [2, 3]]}]").refuses(v1.ReasonInvalidValue, "column grid")
}

func TestAFileGoesIntoByteaByteForByte(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE files (id int PRIMARY KEY, data bytea)")
	for content, want := range map[string]string{"\x00\xff\\\n": "00ff5c0a", `\x6869`: "6869", "": ""} {
		w := db.writer("files", "files").oneRow("id", "1")
		w.Columns = append(w.Columns, declared.Column{Name: "data", Value: rows.Value{Text: content}, File: true})
		w.sync()
		require.Equal(t, []string{want}, db.texts("SELECT encode(data, 'hex') FROM files"))
	}
}

func TestDriftThatEqualityWouldMissIsRepaired(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE EXTENSION citext; CREATE TABLE t (id int PRIMARY KEY, n numeric, c citext, i interval, b box, s text)`)
	w := db.writer("t", "t").oneRow("id", "1", "n", "1.0", "c", "a", "i", "1 day", "b", "(1,1),(0,0)", "s", "")
	w.sync()
	for _, change := range []string{"n = 1.00", "c = 'A'", "i = '24 hours'", "b = '(2,2),(1,1)'", "s = NULL"} {
		db.exec("UPDATE t SET " + change)
		require.Equal(t, []string{change[:1]}, w.sync().Changes[0].Columns)
	}
}

func TestADatabaseInAnotherEncoding(t *testing.T) {
	t.Parallel()
	login, err := server.NewRole(t.Context(), server.Admin)
	require.NoError(t, err)
	login.Name = "latin_" + login.User
	require.NoError(t, server.Admin.Exec(t.Context(),
		"CREATE DATABASE "+login.Name+" OWNER "+login.User+" TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'"))
	db := openDatabase(t, login)
	db.exec("CREATE TABLE t (k varchar(3) PRIMARY KEY)")
	w := db.writer("t", "t")
	w.yaml(`[{k: "é\tü"}]`).sync()
	db.requireRows("SELECT encode(convert_to(k, 'LATIN1'), 'hex') FROM t", "(e909fc)")
	w.yaml("[{k: a}, {k: €}]").refuses(v1.ReasonInvalidValue, "row 2", "column k", "encoding")
	w.oneRow("k", "a", "€", "b").refuses(v1.ReasonColumnNotFound)
}
