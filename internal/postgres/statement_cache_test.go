package postgres_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// spyDDL is a table whose default, which is worked out in the operator's session, lists that session's statements.
const spyDDL = `CREATE FUNCTION plans() RETURNS text[] LANGUAGE sql AS 'SELECT ARRAY(SELECT statement FROM pg_prepared_statements)';
	CREATE TABLE spy (id int PRIMARY KEY, plans text[] DEFAULT plans());`

// preparedLike counts the statements of the operator's one session that match a pattern.
func (db *database) preparedLike(pattern string) (count int) {
	db.tb.Helper()
	spy := db.writer("spy", "spy").oneRow("id", "1")
	// A first attempt would hide the loss of its session, by starting over with savepoints.
	spy.Retrying = true
	spy.sync()
	const query = "SELECT count(*) FROM spy, unnest(plans) AS plan WHERE plan LIKE $1"
	require.NoError(db.tb, db.app.QueryRow(db.tb.Context(), query, pattern).Scan(&count))
	spy.cleanup()
	return count
}

// wearIn has a session prepare all of a writer's statements, and the server settle on their plans.
func (w *writer) wearIn() {
	w.db.tb.Helper()
	for range 8 {
		require.Equal(w.db.tb, 1, w.sync().Inserted)
		require.Equal(w.db.tb, 1, w.cleanup().Deleted)
	}
}

const onPlans = `%"plans" AS t%`

func (db *database) cachePlansStatements() {
	db.tb.Helper()
	// On a slow machine they may expire just before they are counted.
	for tries := 0; db.preparedLike(onPlans) == 0; tries++ {
		require.Less(db.tb, tries, 5, "the session prepares nothing")
		db.plansWriter("plans", "[{code: free}]").wearIn()
	}
}

func TestASessionCachesFewStatements(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, spyDDL+plansDDL)
	db.cachePlansStatements()

	for n := range 100 {
		db.exec(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY)", n))
		db.writer(fmt.Sprint("w", n), fmt.Sprint("t", n)).oneRow("id", "1").sync()
	}
	// The statement that the running one has displaced is closed only afterwards.
	require.LessOrEqual(t, db.preparedLike("%"), 96+1)
}

func TestACachedPlanDoesNotOutliveItsTablesSize(t *testing.T) {
	t.Parallel()
	// The default is worked out in the operator's transaction, and counts the rows that it has scanned so far.
	db := newDatabase(t, `CREATE FUNCTION scanned() RETURNS int8 LANGUAGE plpgsql
			AS $$ BEGIN RETURN pg_stat_get_xact_tuples_returned('items'::regclass); END $$;
		CREATE TABLE items (id int PRIMARY KEY, scanned int8 DEFAULT scanned()) WITH (autovacuum_enabled = false);
		INSERT INTO items VALUES (0); ANALYZE items`)
	w := db.writer("items", "items").oneRow("id", "-1")
	w.wearIn()
	const grown = 20_000
	db.exec(fmt.Sprintf("INSERT INTO items SELECT generate_series(1, %d), 0", grown))
	for deadline := time.Now().Add(longWait); ; time.Sleep(500 * time.Millisecond) {
		w.sync()
		var scanned int
		require.NoError(t, db.app.QueryRow(t.Context(), "SELECT scanned FROM items WHERE id = -1").Scan(&scanned))
		if scanned < grown {
			return
		}
		require.True(t, time.Now().Before(deadline), "the session still scans the whole table")
		w.cleanup()
	}
}

func TestPreparedStatementsFollowEveryMigration(t *testing.T) {
	t.Parallel()
	const things = "CREATE TABLE app.things (id int PRIMARY KEY, size size, mood mood, note varchar(5), tag varchar(2));"
	for name, c := range map[string]struct {
		migration string
		// refusal is part of the message, if the row no longer fits.
		refusal string
	}{
		"a namesake table":  {migration: "ALTER TABLE app.things RENAME TO old;" + things},
		"a namesake schema": {migration: "ALTER SCHEMA app RENAME TO old; CREATE SCHEMA app;" + things},
		"a namesake enum": {migration: `ALTER TYPE mood RENAME TO old; CREATE TYPE mood AS ENUM ('sad', 'ok');
			ALTER TABLE app.things ALTER mood TYPE mood USING NULL`},
		"a column added again": {migration: "ALTER TABLE app.things DROP note, ADD note varchar(5)"},
		"a narrower column":    {"ALTER TABLE app.things ALTER note TYPE varchar(3)", "too long"},
		"a stricter domain":    {"ALTER DOMAIN size ADD CHECK (VALUE > 5)", "domain size"},
		"a renamed label":      {"ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", "not a label"},
		"a renamed domain":     {migration: "ALTER DOMAIN size RENAME TO amount"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, "CREATE SCHEMA app; CREATE DOMAIN size AS int; CREATE TYPE mood AS ENUM ('ok');"+things)
			w := db.writer("things", "app.things").oneRow("id", "1", "size", "2", "mood", "ok", "note", "hello", "tag", "ab")
			w.wearIn()
			db.exec(c.migration)
			if c.refusal != "" {
				w.refuses(v1.ReasonInvalidValue, c.refusal)
				return
			}
			w.sync()
			db.requireRows("SELECT id, size, mood, note, tag FROM app.things", "(1,2,ok,hello,ab)")
			require.Equal(t, 1, w.cleanup().Deleted)
			db.requireRows("TABLE app.things")
		})
	}
}

func TestASessionRemembersNeitherADomainNorAColumnsLength(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE DOMAIN size AS int; CREATE TABLE things (id int PRIMARY KEY, size size, long varchar(5), short varchar(2))")
	w := db.writer("things", "things").oneRow("id", "1", "long", "ab   ")
	w.wearIn()
	// The server itself would drop the spaces.
	w.oneRow("id", "1", "short", "ab   ").refuses(v1.ReasonInvalidValue, "too long")
	db.exec("ALTER DOMAIN size SET NOT NULL")
	w.oneRow("id", "1").refuses(v1.ReasonConstraintViolation, "no value for column size")
}
