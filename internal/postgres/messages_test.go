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

func TestAllMissingColumnsAreListedAtOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, name text)")
	w := db.writer("t", "t").key("k").oneRow("c", "1").lookingUp("l", "x").yaml("[{id: 1, r: 1}, {id: 2, r: 1, ctid: 1}]")
	w.InsertOnly, w.Output = []string{"i"}, &declared.Output{Columns: []string{"o"}}
	require.False(t, w.refuses(v1.ReasonColumnNotFound, `"k", "c", "l", "i", "o", "r", "ctid";`, "Its columns are id, name").Permanent)
}

const canaryDDL = `CREATE TYPE tier AS ENUM ('a'); CREATE DOMAIN plain AS text CHECK (VALUE = 'a');
	CREATE TABLE parents (id text PRIMARY KEY, slug text, n int); INSERT INTO parents VALUES ('1', 'canary-twin'), ('2', 'canary-twin');
	CREATE TABLE t (id serial PRIMARY KEY, k text, n int, short varchar(3), tier tier, plain plain, day date, doc jsonb, list int[],
		cash money,
		checked text CHECK (checked = 'a'), single text UNIQUE, direct text REFERENCES parents, looked text REFERENCES parents,
		counted text REFERENCES parents, above int REFERENCES t, raising text, derived int GENERATED ALWAYS AS (1) STORED);
	CREATE TABLE children (id int REFERENCES t ON DELETE CASCADE);
	CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF NEW.raising IS NOT NULL THEN RAISE 'bad %', NEW.raising; END IF; NEW.k := lower(NEW.k); RETURN NEW; END $$;
	CREATE TRIGGER judge BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION judge();
	INSERT INTO t (k) VALUES ('canary-theirs'), ('canary-twin'), ('canary-twin')`

func TestBadInputChangesNothingNamesItsLineAndKeepsSecrets(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, canaryDDL)
	db.writer("rival", "t").key("k").yaml("[{k: canary-rival}]").sync()
	w := db.writer("t", "t").key("k").lookingUp("looked", "slug").lookingUp("counted", "n").lookingUp("above", "k")
	secretly := func(document string) *writer {
		w.yaml(document).Document.Secret = true
		return w
	}
	secretly("[{k: canary-kept, single: canary}, {k: canary-to-prune}]").sync()
	const everything = "SELECT xmin, t::text FROM t UNION ALL SELECT xmin, c::text FROM postgreswriter.claims c"
	before := db.query(everything)

	for reason, faults := range map[v1.Reason][]string{
		v1.ReasonInvalidValue: {"k: b, n: canary", "k: b, short: canary", "k: b, tier: canary", "k: b, plain: canary", "k: b, doc: canary",
			"k: b, day: canary 01/02/03", "k: b, list: [canary]", "k: b, cash: canary", "k: b, derived: canary",
			"k: b, counted: canary"},
		v1.ReasonConstraintViolation: {"k: canary, checked: canary", "k: canary, single: canary", "k: canary, direct: canary",
			"k: canary, raising: canary"},
		v1.ReasonInvalidKey:     {"k: canary-kept", "k: canary-twin", "k: CANARY", "n: 1", "k: " + strings.Repeat("canary", 400)},
		v1.ReasonLookupFailed:   {"k: b, looked: canary", "k: b, looked: canary-twin", "k: b, above: canary", "k: canary, above: canary"},
		v1.ReasonColumnNotFound: {"k: b, canary: 1"},
		v1.ReasonRowExists:      {"k: canary-theirs"},
		v1.ReasonRowConflict:    {"k: canary-rival"},
	} {
		for _, fault := range faults {
			failure := secretly("- {k: canary-kept, n: 5}\n\n- {"+fault+"}").refuses(reason, "line 3", "; ")
			require.NotContains(t, strings.ToLower(failure.Message), "canary")
		}
	}
	require.Equal(t, before, db.query(everything))

	secretly("[{k: canary-kept, n: 1}, {k: canary-new, id: 424242}]").Observe = true
	plan := w.sync()
	require.Equal(t, [3]int{1, 1, 1}, counts(plan))
	require.NotRegexp(t, "canary|424242", fmt.Sprint(plan.Changes, plan.Notices))
	w.Observe = false
	db.exec("INSERT INTO children SELECT id FROM t")
	require.NotContains(t, w.refuses(v1.ReasonRowReferenced).Message, "canary")
}

func TestAColumnFromASecretStaysOutOfMessagesAboutOpenRows(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, canaryDDL)
	for column, reason := range map[string]v1.Reason{
		"n": v1.ReasonInvalidValue, "short": v1.ReasonInvalidValue, "checked": v1.ReasonConstraintViolation,
		"looked": v1.ReasonLookupFailed, "k": v1.ReasonInvalidKey,
	} {
		w := db.writer("t", "t").key("k").lookingUp("looked", "slug").yaml("[{k: open}, {n: ~}]")
		w.Columns = []declared.Column{{Name: column, Value: rows.Value{Text: "canary-twin"}, Secret: true}}
		if column != "k" {
			w.yaml("[{k: open}]")
		}
		require.NotContains(t, w.refuses(reason).Message, "canary")
	}
}
