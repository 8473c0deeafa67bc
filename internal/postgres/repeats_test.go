package postgres_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/typekinds"
)

// lines has a line for each number below n.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

// awkward has all that JSON, an array or format() would take for its own.
const awkward = "\"\\ %s %1$s %% {a,b} \x01\n é"

func TestARepeatedValueTravelsOnceInEachStatement(t *testing.T) {
	t.Parallel()
	const size = 200
	long := strings.Repeat("x", 16<<10) + awkward
	for name, c := range map[string]struct {
		kind, rows, shared string
		taking             int
	}{
		"common, among arrays":    {"int", lines(size, "- {id: %d, other: 1%[1]d}"), long, size},
		"common, among JSON":      {"interval", lines(size, "- {id: %d, other: 1%[1]d}"), long, size},
		"common, and short":       {"int", lines(size, "- {id: %d}"), awkward, size},
		"common to a few rows":    {"int", lines(3, "- {id: %d}"), long, 3},
		"in all rows but one":     {"int", "- {id: -1, body: own}\n" + lines(size, "- {id: %d}"), long, size},
		"in rows of mixed shapes": {"int", lines(size/2, "- {id: %d}\n- {id: -1%[1]d, other: 1}"), long, size},
		"by an alias": {
			"int", "- {id: -1, body: own}\n- {id: -2, body: &a " + strconv.Quote(long) + "}\n" + lines(size, "- {id: %d, body: *a}"), long, size + 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, "CREATE TABLE notes (id int PRIMARY KEY, body text, other "+c.kind+")")
			through, w := db.recordTraffic(), db.writer("notes", "notes").yaml(c.rows)
			w.login, w.Columns = through.login, []declared.Column{textColumn("body", c.shared)}
			for _, drift := range []string{"", "UPDATE notes SET body = 'drifted'"} {
				db.exec(drift)
				through.sent.take()
				w.sync()
				// Each of the two syncs sends the rows a few times: for each shape, to compare, to write and to read back.
				sent := through.sent.take()
				require.Less(t, strings.Count(sent, "{a,b}"), min(20, 3*c.taking))
				var stored int
				require.NoError(t, db.app.QueryRow(t.Context(), "SELECT count(*) FROM notes WHERE body = $1", c.shared).Scan(&stored))
				require.Equal(t, c.taking, stored)
			}
		})
	}
}

func TestOneValueInManyColumnsTravelsOnceAndUnescaped(t *testing.T) {
	t.Parallel()
	const columns = 40
	db := newDatabase(t, "CREATE TABLE wide ("+lines(columns, "c%d text,")+" id int PRIMARY KEY)")
	through, w, value := db.recordTraffic(), db.writer("wide", "wide").oneRow("id", "1"), strings.Repeat("\x01", 64<<10)
	for n := range columns {
		w.Columns = append(w.Columns, textColumn(fmt.Sprint("c", n), value))
	}
	w.login = through.login
	w.sync()
	require.Less(t, len(through.sent.take()), 10*len(value))
	db.requireRows(fmt.Sprintf("SELECT c0 = c39, c39 = repeat(chr(1), %d) FROM wide", len(value)), "(t,t)")
}

func TestARepeatedValueOfEveryTypeIsStoredExactlyAndNeverDrifts(t *testing.T) {
	t.Parallel()
	const size = 300
	db := newDatabase(t, typekinds.DDL)
	db.setAwkwardDefaults()
	for i, kind := range typekinds.All() {
		table, drawn := "common_"+strconv.Itoa(i), kind.Values.Example(i)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", table, kind.SQL))
		w := db.writer(table, "public."+table).yaml(lines(size, "- {id: %d}"))
		w.Columns = []declared.Column{textColumn("v", drawn.Typed)}
		require.Empty(t, w.sync().Notices, kind.SQL)
		require.Equal(t, []string{strconv.Itoa(size) + drawn.Stored},
			db.texts(fmt.Sprintf("SELECT count(*) || (%s)::text FROM %s GROUP BY (%[1]s)::text", fmt.Sprintf(kind.Read, "v"), table)), kind.SQL)
	}
}

func TestARepeatedValueIsRefusedAsItIsAloneAndDrawsNoID(t *testing.T) {
	t.Parallel()
	const size = 1200
	for kind, text := range map[string]string{
		"bit(3)": "1010", "char(2)": strings.Repeat("x", 2000), "jsonb": "{" + strings.Repeat(" ", 2000), "smallint": "32768",
	} {
		db := newDatabase(t, "CREATE TABLE plans (id serial PRIMARY KEY, code text UNIQUE, v "+kind+")")
		w := db.plansWriter("plans", "- {code: a0}")
		w.Columns = []declared.Column{textColumn("v", text)}
		alone := w.refuses(v1.ReasonInvalidValue, "row 1 (line 1), column v")
		for _, last := range []string{"", "- {code: b, v: null}"} {
			require.Equal(t, alone, w.yaml(lines(size, "- {code: a%d}")+last).refuses(v1.ReasonInvalidValue), kind)
		}
		db.requireRows("SELECT is_called FROM plans_id_seq", "(f)")
	}
}

func TestRowsWithACommonValueGetTheirIDsInTheDeclaredOrder(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"text", "tsvector"} {
		db := newDatabase(t, "CREATE TABLE plans (id serial PRIMARY KEY, code int UNIQUE, tenant text, v "+kind+")")
		w := db.plansWriter("plans", lines(500, "- {code: -%d, v: w%[1]d}"))
		w.Key, w.Columns = []string{"tenant", "code"}, []declared.Column{textColumn("tenant", "one for all")}
		w.sync()
		db.requireRows("SELECT count(*) FROM plans WHERE id = 1 - code", "(500)")
		require.Equal(t, 500, w.cleanup().Deleted)
	}
}

// allocatedBy is the bytes that the whole process allocates meanwhile, so its callers run alone.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestColumnsPastTheLimitAreRefusedBeforeTheyAreCopied(t *testing.T) {
	const columns = 255
	db := newDatabase(t, "CREATE TABLE wide ("+lines(columns, "c%d bytea,")+" id int PRIMARY KEY)")
	for name, c := range map[string]struct{ rows, bytes int }{"one row": {1, 1 << 20}, "many rows": {100_000, 1}} {
		w, file := db.writer("wide", "wide").parse(rows.CSV, "id\n"+lines(c.rows, "%d")), strings.Repeat("x", c.bytes)
		for n := range columns {
			w.Columns = append(w.Columns, declared.Column{Name: fmt.Sprint("c", n), Value: rows.Value{Text: file}, File: true})
		}
		require.Less(t, allocatedBy(func() { w.fails(v1.ReasonInvalidRows, "exceed 64 MiB") }), uint64(8<<20), name)
	}
}

func TestOnlyTheRowsThatTakeAColumnCountTowardsTheLimit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE notes (id int PRIMARY KEY, body text)")
	w := db.writer("notes", "notes").yaml("- {id: -1}\n" + lines(100, "- {id: %d, BODY: own}"))
	w.Columns = []declared.Column{textColumn("body", strings.Repeat("x", 1<<20))}
	w.sync()
	db.requireRows("SELECT length(body), count(*) FROM notes GROUP BY 1 ORDER BY 1", "(3,100)", "(1048576,1)")
	w.yaml(lines(64, "- {id: %d}")).refuses(v1.ReasonInvalidRows, "exceed 64 MiB")
	// A value that no row takes is still checked.
	w.Columns[0].Value.Text = "\x00"
	w.yaml("[]").refuses(v1.ReasonInvalidValue, "column body")
}
