package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// file is a document for a table of the columns id and v, and its options.
type file struct {
	format                      rows.Format
	text                        string
	nullValues, header          []string
	comment, dateOrder, decimal string
}

func fileOf(format rows.Format, text, row string, values []string) file {
	for i, value := range values {
		text += fmt.Sprintf(row, i+1, value)
	}
	return file{format: format, text: text}
}

func commaCSV(cells ...string) file     { return fileOf(rows.CSV, "id,v\n", "%d,%s\n", cells) }
func semicolonCSV(cells ...string) file { return fileOf(rows.CSV, "id;v\n", "%d;%s\n", cells) }
func yamlOf(values ...string) file      { return fileOf(rows.YAML, "", "- id: %d\n  v: %s\n", values) }

func (f file) nulls(texts ...string) file {
	f.nullValues = texts
	return f
}

func (f file) dates(order string) file {
	f.dateOrder = order
	return f
}

func (f file) decimals(separator string) file {
	f.decimal = separator
	return f
}

// fileCase is what a file gives in a column of one type.
type fileCase struct {
	kind string
	file file
	// stored is the values by id, between bars, unless the file is refused.
	stored string
	// says is part of the refusal or, beside stored, of the one notice.
	says string
}

func stores(kind string, f file, stored string) fileCase { return fileCase{kind, f, stored, ""} }
func refused(kind string, f file, says string) fileCase  { return fileCase{kind, f, "", says} }

func testFiles(t *testing.T, cases ...fileCase) {
	t.Parallel()
	db := newDatabase(t, valueTypesDDL+"; CREATE DOMAIN price AS numeric(10,2); CREATE DOMAIN label AS text NOT NULL")
	for i, c := range cases {
		table, label := fmt.Sprint("t", i), fmt.Sprintf("%s from %+v", c.kind, c.file)
		db.exec(fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v %s)", table, c.kind))
		w := db.writer(table, table)
		require.NoError(t, w.read(c.file, false), label)
		said := w.says()
		stored := db.texts("SELECT CASE WHEN v IS NULL THEN '<null>' ELSE format('%s', v) END FROM " + table + " ORDER BY id")
		assert.Equal(t, c.stored, strings.Join(stored, "|"), "%s: %s", label, said)
		if c.says == "" {
			assert.Empty(t, said, label)
			continue
		}
		assert.Contains(t, said, c.says, label)
		assert.Regexp(t, `^(\w+: )row \d+ \(line \d+\)`, said, label)
		assert.Equal(t, c.stored != "", strings.HasPrefix(said, "AmbiguousValue: "), "%s: %s", label, said)
		assert.Equal(t, said, w.says(), "%s: the second sync", label)
		if c.stored != "" {
			w.Observe = true
			assert.Equal(t, said, w.says(), "%s: in Observe", label)
		}
		require.NoError(t, w.read(c.file, true), label)
		secretly := w.says()
		assert.Regexp(t, `\(line \d+\)`, secretly, label)
		assert.NotRegexp(t, `column v: "|\['[^"]|U\+`, secretly, "%s: from a Secret", label)
	}
}

// says runs a sync, and returns its failure or its notices, each after its reason.
func (w *writer) says() string {
	outcome, err := w.trySync()
	if err != nil {
		return fmt.Sprint(reasonOf(err), ": ", err)
	}
	var said []string
	for _, notice := range outcome.Notices {
		said = append(said, fmt.Sprint(notice.Reason, ": ", notice.Message))
	}
	return strings.Join(said, "\n")
}

func (w *writer) reading(f file) *writer {
	w.db.tb.Helper()
	require.NoError(w.db.tb, w.read(f, false))
	return w
}

func TestNotNullExplainsAnEmptyCellOnUpdateToo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL); CREATE TABLE n (id int PRIMARY KEY, v int NOT NULL)")
	w := db.writer("t", "t")
	w.reading(commaCSV("a")).sync()
	w.reading(commaCSV("")).refuses(v1.ReasonConstraintViolation, "line 2", `an empty cell is NULL; write ""`)
	w.reading(commaCSV(`""`)).sync()
	db.requireRows("SELECT id, v FROM t", `(1,"")`)

	w = db.writer("n", "n")
	require.NotContains(t, w.reading(commaCSV("")).refuses(v1.ReasonConstraintViolation).Message, "empty string")
	w.reading(commaCSV("1")).sync()
	require.NotContains(t, w.reading(commaCSV("")).refuses(v1.ReasonConstraintViolation).Message, "empty string")
}

func TestAFileOfAnotherShapeIsCalledByItsName(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE forms (model text PRIMARY KEY, fields jsonb)")
	w := db.writer("t", "t")
	headless := file{format: rows.CSV, text: "1,canary\n2,b\n"}
	commented := file{format: rows.CSV, text: "# canary, 2024\nid,v\n1,canary\n2,b\n"}
	django := file{format: rows.YAML, text: `[{"model": "shop.canary", "pk": 1, "fields": {"v": "a"}}]`}
	for says, f := range map[string]file{"rows.header": headless, "rows.comment": commented, "Django fixture": django} {
		w.reading(f).refuses(v1.ReasonColumnNotFound, says, "are id, v")
		require.NoError(t, w.read(f, true))
		require.NotContains(t, w.refuses(v1.ReasonColumnNotFound, says).Message, "canary")
	}
	headless.header, commented.comment = []string{"id", "v"}, "#"
	for _, f := range []file{headless, commented} {
		w.reading(f).sync()
		db.requireRows("SELECT id, v FROM t ORDER BY id", "(1,canary)", "(2,b)")
	}

	headless.header = []string{"a", "b"}
	w.reading(headless).refuses(v1.ReasonColumnNotFound, `has no column "a", "b"`)
	w.reading(file{format: rows.CSV, text: "id,w\n1,a\n"}).refuses(v1.ReasonColumnNotFound, `has no column "w"`)
	w.reading(file{format: rows.CSV, text: "id,v\n1,a\n# paid, too\n"}).refuses(v1.ReasonInvalidValue, "line 3", "rows.comment")
	require.Equal(t, 1, db.writer("forms", "forms").yaml("[{model: a, fields: {b: 1}}]").sync().Inserted)
}

func TestALookupReadsItsValueInTheFilesNotation(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE parents (id int PRIMARY KEY, size numeric, day date, name text);
		INSERT INTO parents VALUES (1, 1.5, '2024-03-05', 'NULL'), (2, 1500, '2024-05-03', 'b');
		CREATE TABLE t (id int PRIMARY KEY, v int REFERENCES parents)`)
	by := func(column string, f file) *writer { return db.writer("t", "t").lookingUp("v", column).reading(f) }
	by("size", semicolonCSV("1.500").decimals("Comma")).sync()
	db.requireRows("SELECT v FROM t", "(2)")
	by("size", semicolonCSV("1.500")).refuses(v1.ReasonInvalidValue, `column v: "1.500" has a point`, "rows.decimalSeparator")
	by("day", commaCSV("3/5/2024").dates("MDY")).sync()
	db.requireRows("SELECT v FROM t", "(1)")
	by("name", commaCSV("NULL")).refuses(v1.ReasonInvalidValue, "nullValues")
}

func TestAListTakesItsTypesOwnDelimiter(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "SELECT 1")
	// PostGIS declares geometry so.
	db.asSuperuser(`CREATE TYPE shape;
		CREATE FUNCTION shape_in(cstring) RETURNS shape LANGUAGE internal IMMUTABLE STRICT AS 'textin';
		CREATE FUNCTION shape_out(shape) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
		CREATE TYPE shape (INPUT = shape_in, OUTPUT = shape_out, LIKE = text, DELIMITER = ':')`)
	db.exec(`CREATE DOMAIN outline AS shape; CREATE DOMAIN drawing AS shape[];
		CREATE TABLE t (id int PRIMARY KEY, v shape[], outlines outline[], drawing drawing, grid shape[])`)
	w := db.writer("t", "t").yaml(`[{id: 1, v: &l ["a,b", "c:d", ~], outlines: *l, drawing: *l, grid: [[a, b], [c, d]]}]`)
	w.sync()
	const list = `{a,b:"c:d":NULL}`
	require.Equal(t, []string{list + list + list + "{{a:b}:{c:d}}"}, db.texts("SELECT concat(v, outlines, drawing, grid) FROM t"))
	w.reading(semicolonCSV(`["x","y"]`)).sync()
	require.Equal(t, []string{"y"}, db.texts("SELECT concat(v[2]) FROM t"))
	w.reading(semicolonCSV("x")).refuses(v1.ReasonInvalidValue, "{a:b}")
}
