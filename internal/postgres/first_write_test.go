package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func TestAClaimTakenBetweenThePlanAndTheTurnIsNoticed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}, {code: pro}]")
	w.sync()
	successor := w.vanish()
	successor.BeforeWrite = func(context.Context, bool) error {
		_, err := db.plansWriter("rival", "[{code: pro}]").adopting(postgres.AdoptTakeOver).trySync()
		return err
	}
	successor.fails(v1.ReasonRowConflict, "rival")
	db.requireRows(heldRows, "(plans,plans,inserted)", "(rival,plans,taken)")
}

// largeWriter declares the plans c0 to c1999.
func (db *database) largeWriter() *writer { return db.writerOfMany(2000) }

func (db *database) writerOfMany(plans int) *writer {
	var csv strings.Builder
	for n := range plans {
		fmt.Fprintf(&csv, "\nc%d", n)
	}
	return db.writer("large", "plans").key("code").parse(rows.CSV, "code"+csv.String())
}

func TestALargeWriterThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	db.plansWriter("first", "[{code: c7}]").sync()
	large := db.largeWriter()
	large.Retrying = true
	large.OwnerExists = func(context.Context, ledger.Owner) (bool, error) {
		_, err := db.plansWriter("neighbour", "[{code: other}]").trySync()
		return true, err
	}
	large.fails(v1.ReasonRowConflict, "first")
	db.requireRows(storedCodes, "(c7)", "(other)")
}

func TestALargeFirstWriteKeepsRivalsOutWhileItIsConfirmed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	db.plansWriter("first", "[{code: first}]").sync()
	large := db.largeWriter()
	var rival <-chan error
	large.BeforeWrite = func(context.Context, bool) error {
		rival = db.plansWriter("rival", "[{code: c7}]").syncInBackground()
		db.waitUntil(blockedOperator)
		return nil
	}
	require.Equal(t, 2000, large.sync().Inserted)
	_ = requireFailure(t, <-rival, v1.ReasonRowConflict, "large")
	db.requireRows("SELECT count(*) FROM plans", "(2001)")
}

// Comparing each declared row with each stored one would run into the statement timeout.
func TestALargeFirstWriteNeedsNoIndexOnItsKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"INSERT INTO plans (code) SELECT 'theirs ' || n FROM generate_series(1, 50000) AS n; ANALYZE plans")
	db.plansWriter("first", "[{code: first}]").sync()
	require.Equal(t, 50_000, db.writerOfMany(50_000).sync().Inserted)
}

func TestALargeFirstWriteStillNamesTheRowAtFault(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+`CREATE TABLE codes (id serial, code int PRIMARY KEY, price int CHECK (price >= 0), note varchar(2))`)
	db.plansWriter("first", "[{code: first}]").sync()
	var lines strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&lines, "\n%d,1,ok", n)
	}
	csv := "code,price,note" + lines.String()
	large := db.writer("large", "codes")
	large.parse(rows.CSV, csv+"\n2000,x,ok").fails(v1.ReasonInvalidValue, "row 2001", "column price")
	large.parse(rows.CSV, csv+"\nx,1,ok").fails(v1.ReasonInvalidValue, "row 2001", "column code")
	large.parse(rows.CSV, csv+"\n2000,1,long").fails(v1.ReasonInvalidValue, "row 2001", "too long")
	large.parse(rows.CSV, csv+"\n7,1,ok").fails(v1.ReasonInvalidKey, "row 2001", "row 8")
	large.parse(rows.CSV, csv+"\n07,1,ok").fails(v1.ReasonInvalidKey, "row 2001", "row 8")
	db.requireRows("SELECT is_called FROM codes_id_seq", "(f)")
	large.parse(rows.CSV, csv+"\n2000,-1,ok").fails(v1.ReasonConstraintViolation, "row 2001", "codes_price_check")
	db.requireRows("SELECT count(*) FROM codes", "(0)")

	db.exec("INSERT INTO codes (code) VALUES (1999)")
	large.parse(rows.CSV, csv).fails(v1.ReasonRowExists, "code=1999")
	db.exec("UPDATE codes SET code = -1")
	large.parse(rows.CSV, csv+"\n2000,x,ok").fails(v1.ReasonInvalidValue, "row 2001", "column price")
	large.parse(rows.CSV, csv+"\nx,1,ok").fails(v1.ReasonInvalidValue, "row 2001", "column code")
	require.Equal(t, 2000, large.parse(rows.CSV, csv).sync().Inserted)
	require.Equal(t, 2000, large.cleanup().Deleted)
	db.requireRows("SELECT code FROM codes", "(-1)")
}

func TestALargeFirstWriteWithABadValueDrawsNoIDAndSaysWhatARetryWould(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+`CREATE DOMAIN required AS int NOT NULL;
		CREATE TABLE codes (id serial, code int PRIMARY KEY, doc jsonb, rank int, size required DEFAULT 1)`)
	db.plansWriter("first", "[{code: first}]").sync()
	for _, fields := range [][2]string{
		{"doc: '1'", "doc: '{'"}, {"doc: ~", "rank: x"}, {"rank: 1", "rank: x, size: 1"}, {"size: 1", "size: ~"},
	} {
		var declared strings.Builder
		for n := range 1000 {
			fmt.Fprintf(&declared, "- {code: %d, %s}\n", n, fields[0])
		}
		large := db.writer("large", "codes").yaml(declared.String() + "- {code: 1000, " + fields[1] + "}")
		large.refuses(v1.ReasonInvalidValue, "row 1001")
		db.requireRows("SELECT is_called FROM codes_id_seq", "(f)")
	}
}

func TestAnInsertedRowWhoseKeyACascadeChangesIsNotLeftUnclaimed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE nodes (parent text, name text, slug text UNIQUE, PRIMARY KEY (parent, name),
		FOREIGN KEY (parent) REFERENCES nodes (slug) ON UPDATE CASCADE); INSERT INTO nodes VALUES ('top', 'top', 'top')`)
	w := db.writer("nodes", "nodes").yaml("[{parent: top, name: a, slug: old}]")
	w.Deletion = postgres.Cascade
	w.sync()
	w.yaml("[{parent: top, name: a, slug: new}, {parent: old, name: b, slug: b}]").fails(v1.ReasonInvalidKey, "not found by its key")
	db.requireRows("SELECT slug FROM nodes ORDER BY slug", "(old)", "(top)")
}

func TestAKeyThatIsRetypedUnderASyncIsClaimedAsItsNewType(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE TABLE sizes (size int PRIMARY KEY)")
	db.plansWriter("first", "[{code: first}]").sync()
	migration := db.begin("ALTER TABLE sizes ALTER size TYPE numeric(10,2)")
	w := db.writer("sizes", "sizes").yaml("[{size: 1}]")
	done := w.syncInBackground()
	db.waitUntil(blockedOperator)
	require.NoError(t, migration.Commit(t.Context()))
	require.NoError(t, <-done)
	require.Equal(t, 1, w.cleanup().Deleted)
}

func TestAnInsertedRowIsClaimedAsTheServerPrintsItsKey(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE DOMAIN slug AS text")
	texts := []string{"a", "", " b ", `c"\`, "NULL", "{d,e}", "é\n"}
	for kind, keys := range map[string][]string{
		"text": texts, "slug": texts, "varchar(9)": texts, "char(9)": texts,
		"int":  {"1", "02", "+3", " 4", "-5", "-0"},
		"uuid": {"0a000000-0000-0000-0000-000000000000", "0B000000-0000-0000-0000-000000000000", "0c000000000000000000000000000000"},
	} {
		db.exec("DROP TABLE IF EXISTS things; CREATE TABLE things (kind int, id " + kind + ", PRIMARY KEY (id, kind))")
		declared := make([]string, len(keys))
		for i, key := range keys {
			declared[i] = fmt.Sprintf("{id: %q, kind: 1}", key)
		}
		w := db.writer("things", "things").yaml("[" + strings.Join(declared, ", ") + "]")
		require.Equal(t, len(keys), w.sync().Inserted, kind)
		require.Equal(t, len(keys), w.cleanup().Deleted, kind)
	}
}

func TestATriggerThatIsAddedDuringASyncIsHeeded(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE flags (name text PRIMARY KEY);
		CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name = upper(NEW.name); RETURN NEW; END'`)
	w := db.writer("flags", "flags").yaml("[{name: beta}]")
	migrate := sync.OnceFunc(func() { db.exec("CREATE TRIGGER shout BEFORE INSERT ON flags FOR EACH ROW EXECUTE FUNCTION shout()") })
	w.BeforeWrite = func(context.Context, bool) error {
		migrate()
		return nil
	}
	w.fails(v1.ReasonInvalidKey, "a trigger changes column name")
	db.requireRows("TABLE flags")
}

func TestAForeignKeyThatIsAddedDuringASyncIsHeeded(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	migrate := sync.OnceFunc(func() {
		db.exec("CREATE TABLE users (plan int REFERENCES plans ON DELETE CASCADE); INSERT INTO users SELECT id FROM plans")
	})
	w.BeforeWrite = func(context.Context, bool) error {
		migrate()
		return nil
	}
	w.yaml("[]").fails(v1.ReasonRowReferenced, "public.users")
	db.requireRows("TABLE users", "(1)")
}
