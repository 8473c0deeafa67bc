package postgres_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
	"github.com/postgreswriter/postgres-writer-operator/tests/typekinds"
)

// bulk is enough rows for their values to travel as arrays, if their types allow.
const bulk = 30

// declare gives column v the values, in rows with the ids from 0 on.
func (w *writer) declare(values []rows.Value) *writer {
	w.Document = &declared.Document{}
	for id, value := range values {
		w.Document.Rows = append(w.Document.Rows, rows.Row{Line: id + 1, Cells: []rows.Cell{
			{Column: "id", Value: rows.Value{Text: strconv.Itoa(id)}}, {Column: "v", Value: value},
		}})
	}
	return w
}

func TestManyValuesOfEveryTypeAreStoredExactlyAndNeverDrift(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, typekinds.DDL)
	db.setAwkwardDefaults()
	for i, kind := range typekinds.All() {
		table := "bulk_" + strconv.Itoa(i)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", table, kind.SQL))
		w := db.writer(table, "public."+table)
		// The second round updates what the first has inserted.
		for round := range 2 {
			values, want := make([]rows.Value, bulk), make([]string, bulk)
			for n := range bulk {
				drawn := kind.Values.Example(round*bulk + n)
				if values[n], want[n] = (rows.Value{Text: drawn.Typed}), drawn.Stored; n == round && kind.SQL != "counted" {
					values[n], want[n] = rows.Value{Null: true}, "no value"
				}
			}
			require.Empty(t, w.declare(values).sync().Notices, kind.SQL)
			const stored = "SELECT CASE WHEN num_nonnulls(v) = 1 THEN (%s)::text ELSE 'no value' END FROM %s ORDER BY id"
			require.Equal(t, want, db.texts(fmt.Sprintf(stored, fmt.Sprintf(kind.Read, "v"), table)), kind.SQL)
		}
		require.Equal(t, bulk, w.cleanup().Deleted, kind.SQL)
	}
}

func TestAValueFaresAmongManyAsItDoesAlone(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, typekinds.DDL)
	tables := 0
	fate := func(kind, text string, size int) any {
		tables++
		table := "fate_" + strconv.Itoa(tables)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", table, kind))
		values := make([]rows.Value, size)
		for n := range values {
			values[n] = rows.Value{Text: text, Null: n > 0}
		}
		if _, err := db.writer(table, table).declare(values).trySync(); err != nil {
			return err
		}
		return db.texts("SELECT v::text FROM " + table + " WHERE id = 0")
	}
	for kind, texts := range map[string][]string{
		"varchar(3)": {"abc", "abcd", "ééé", "ab  "}, "char(2)": {"abc"}, "bit(3)": {"1", "1010"}, "short": {"far too long"},
		"numeric(4,2)": {"1.005", "99.995", "1e-20000", "NaN", "x", ""}, "smallint": {" 7 ", "32768", "1.0"}, "boolean": {"maybe"},
		"timestamp(0)": {"2024-01-02 03:04:05.5", "infinity", "2024-02-30"}, "time(1)": {"23:59:59.96"}, "interval year": {"1"},
		"text": {"NULL", "", ` {"\} `}, "mood": {"NULL", "glad"}, "jsonb": {"{", `"a"`}, "settings": {"{"}, "bytea": {`a\\b`, `\q`},
		"money": {"9.90"}, "uuid": {"{0a000000-0000-0000-0000-000000000000}", "0a"},
	} {
		for _, text := range texts {
			require.Equal(t, fate(kind, text, 1), fate(kind, text, bulk), "%q as %s", text, kind)
		}
	}
}

func TestManyKeysMatchByTheirColumnsEqualityInAnyMixOfShapes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE plans (code text COLLATE "POSIX", size numeric(4,1), note text, PRIMARY KEY (code, size))`)
	declared := func(size, note string) (text string) {
		for n := range 2 * bulk {
			text += fmt.Sprintf("- {code: 'c\"%d', size: %s%s}\n", n, size, []string{"", ", note: " + note}[n%2])
		}
		return text
	}
	w := db.writer("plans", "plans")
	require.Equal(t, [3]int{2 * bulk, 0, 0}, counts(w.yaml(declared("1", "old")).sync()))
	require.Equal(t, [3]int{0, bulk, 0}, counts(w.yaml(declared("01.04", "new")).sync()))
	db.requireRows("SELECT note, count(*), min(code) FROM plans GROUP BY 1 ORDER BY 1", `(new,30,"c""1")`, `(,30,"c""0")`)
	require.Equal(t, 2*bulk, w.cleanup().Deleted)
}
