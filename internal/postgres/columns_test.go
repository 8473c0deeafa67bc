package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func TestGeneratedValuesAreSetWhenWrittenAndNeverCompared(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id uuid PRIMARY KEY, code text, price int, created timestamp NOT NULL, updated timestamptz NOT NULL,
		token varchar(36), day date, tiny varchar(10), letter "char")`)
	generated := []declared.Column{
		{Name: "id", Generator: declared.UUID}, {Name: "token", Generator: declared.UUID}, {Name: "day", Generator: declared.InsertTime},
		{Name: "created", Generator: declared.InsertTime}, {Name: "updated", Generator: declared.WriteTime},
	}
	w := db.writer("t", "t").key("code").yaml("[{code: a, price: 1}, {code: b, price: 1}]")
	w.Columns = generated
	w.sync()
	db.requireRows("SELECT count(DISTINCT token), bool_and(created = updated AND day = created::date) FROM t", "(2,t)")

	db.exec("UPDATE t SET created = '2000-01-01', updated = '2000-01-01', token = 'theirs'")
	ids := db.query("SELECT id FROM t ORDER BY code")
	require.Equal(t, [3]int{}, counts(w.sync()))
	w.yaml("[{code: a, price: 2}, {code: b, price: 1}]").sync()
	db.requireRows("SELECT code, created > '2001-01-01', updated > '2001-01-01', token FROM t ORDER BY code", "(a,f,t,theirs)",
		"(b,f,f,theirs)")
	require.Equal(t, ids, db.query("SELECT id FROM t ORDER BY code"))

	w.key().refuses(v1.ReasonInvalidKey, "column id", "not generated", "spec.key")
	for column, fault := range map[string]string{"price": "is not a integer", "letter": "is not a", "tiny": "too long",
		"day": "is not a date"} {
		w.Columns = []declared.Column{{Name: column, Generator: declared.UUID}}
		w.refuses(v1.ReasonInvalidValue, "column "+column, fault)
	}
}

func TestOnlyEnforcedColumnsAreOurs(t *testing.T) {
	t.Parallel()
	db := newDatabase(t,
		"CREATE TABLE flags (name text PRIMARY KEY, enabled bool, team text DEFAULT 'none', note text DEFAULT 'new', since date)")
	const stored = "SELECT name, enabled, team, note FROM flags ORDER BY name"
	w := db.writer("flags", "flags").
		yaml("[{name: a, enabled: false, since: today}, {name: b, enabled: false, team: web}, {name: c, team: ~}]")
	w.Columns, w.InsertOnly = []declared.Column{textColumn("TEAM", "ops")}, []string{"Enabled", "since"}
	w.sync()
	db.requireRows(stored, "(a,f,ops,new)", "(b,f,web,new)", "(c,,,new)")

	db.exec("UPDATE flags SET enabled = true, team = 'x', note = 'theirs'")
	require.Equal(t, [3]int{0, 3, 0}, counts(w.sync()))
	db.requireRows(stored, "(a,t,ops,theirs)", "(b,t,web,theirs)", "(c,t,,theirs)")

	w.InsertOnly = []string{"*"}
	db.exec("UPDATE flags SET team = 'x'; DELETE FROM flags WHERE name = 'b'")
	require.Equal(t, [3]int{1, 0, 0}, counts(w.sync()))
	db.requireRows(stored, "(a,t,x,theirs)", "(b,f,web,new)", "(c,t,x,theirs)")
	w.yaml("[{name: a, enabled: perhaps}]").refuses(v1.ReasonInvalidValue, "column enabled")
}

func TestSerialIdentityAndGeneratedColumns(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (gone int, id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial, code text, price int,
		doubled int GENERATED ALWAYS AS (price * 2) STORED); ALTER TABLE t DROP gone`)
	w := db.writer("t", "t").key("code").yaml("[{code: a, price: 1}, {code: b, id: 70, price: 2}, {code: c}, {code: d, price: 4}]")
	w.sync()
	w.yaml("[{code: a, price: 5}, {code: b, id: 70, price: 6}, {code: c}, {code: d}]").sync()
	db.requireRows("SELECT * FROM t ORDER BY code", "(1,1,a,5,10)", "(70,2,b,6,12)", "(2,3,c,,)", "(3,4,d,4,8)")
	db.requireRows("SELECT last_value FROM t_n_seq", "(4)")

	w.yaml("[{code: b, id: 71}]").refuses(v1.ReasonInvalidValue, "column id", "GENERATED ALWAYS")
	w.yaml("[{code: b, doubled: 2}]").refuses(v1.ReasonInvalidValue, "column doubled", "leave it out")
}

func TestRequiredColumnsAreNamedBeforeASequenceValueIsSpent(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE DOMAIN required AS text NOT NULL; CREATE DOMAIN derived AS required;
		CREATE DOMAIN preset AS text NOT NULL DEFAULT 'x'; CREATE DOMAIN derived_preset AS preset;
		CREATE TABLE t (id serial PRIMARY KEY, code text, a text NOT NULL, b derived, c derived_preset, d required[]);
		CREATE TABLE split (id int PRIMARY KEY, b required) PARTITION BY HASH (id);
		CREATE TABLE part PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0)`)
	w := db.writer("t", "t").key("code")
	w.yaml("[{code: x}]").refuses(v1.ReasonConstraintViolation, "row 1 (line 1) has no value for column a, b, which")
	w.yaml("[{code: x, a: a, b: ~}]").refuses(v1.ReasonInvalidValue, "column b: NULL is not allowed by domain derived")
	w.yaml("[{code: x, a: a, b: b}]").sync()
	db.requireRows("TABLE t", "(1,x,a,b,x,)")
	require.Equal(t, 1, w.yaml("[{code: x, a: z}]").sync().Updated, "a row that exists need not name them")
	db.writer("split", "split").yaml("[{id: 1}]").refuses(v1.ReasonConstraintViolation, "row 1", "domain public.required")
}

func TestOutputHoldsTheValuesAsStored(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (START 9007199254740993) PRIMARY KEY, code text, ok bool,
		price numeric(5,2), tags text[], doc jsonb, at timestamptz, note text)`)
	w := db.writer("t", "t").key("code").yaml(`[{code: z, ok: no, price: 1, tags: [a b], doc: {a: 1}, at: 2024-01-02T01:00+01}, {code: a}]`)
	w.Output = &declared.Output{Columns: []string{"ID", "ok", "price", "tags", "doc", "at", "note"}}
	output := w.sync().Output
	var texts, documents []string
	for _, value := range output[0] {
		texts, documents = append(texts, value.Text), append(documents, string(value.JSON))
	}
	require.Equal(t, []string{"9007199254740993", "false", "1.00", `{"a b"}`, `{"a": 1}`, "2024-01-02 00:00:00+00", ""}, texts)
	require.Equal(t, []string{"9007199254740993", "false", "1.00", `["a b"]`, `{"a": 1}`, `"2024-01-02T00:00:00+00:00"`, "null"}, documents)
	require.Equal(t, "9007199254740994", output[1][0].Text)

	db.exec("UPDATE t SET note = repeat('x', 600000)")
	require.True(t, w.sync().OutputTooLarge)

	w.Columns = []declared.Column{{Name: "note", Value: rows.Value{Text: "hidden"}, Secret: true}}
	w.Output.Public = true
	w.refuses(v1.ReasonInvalidSpec, "column note comes from a Secret")
	w.Output.Public = false
	require.Equal(t, "hidden", w.sync().Output[1][6].Text)
	require.Empty(t, w.yaml("[]").sync().Output)
}
