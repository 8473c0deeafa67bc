package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

const (
	sluggedPlansDDL = `CREATE TABLE plans (id serial PRIMARY KEY, code text NOT NULL, slug text UNIQUE, price int);
		INSERT INTO plans (code, slug) VALUES ('theirs', 'default');`
	twoPlans = "[{code: alone, slug: a}, {code: parent, slug: p}]"
)

// keyActions map what a foreign key does to the child (p) once its parent is deleted, and renamed to q. Empty is a refusal.
var keyActions = map[string][2]string{
	"CASCADE": {"gone", "(q)"}, "SET NULL": {"()", "()"}, "SET DEFAULT": {"(default)", "(default)"},
	"RESTRICT": {}, "NO ACTION": {},
}

func TestForeignKeysChangeOtherRowsOnlyUnderCascade(t *testing.T) {
	t.Parallel()
	children := map[string]string{
		"plain":    "CREATE TABLE app.users (slug text DEFAULT 'default' %s)",
		"deferred": "CREATE TABLE app.users (slug text DEFAULT 'default' %s DEFERRABLE INITIALLY DEFERRED)",
		"partitioned": `CREATE TABLE app.users (slug text DEFAULT 'default' %s) PARTITION BY LIST (slug);
			CREATE TABLE app.all_users PARTITION OF app.users DEFAULT`,
	}
	views := map[string]string{
		"readable":     "GRANT SELECT ON app.users TO PUBLIC",
		"unreadable":   "",
		"row security": "GRANT SELECT ON app.users TO PUBLIC; ALTER TABLE app.users ENABLE ROW LEVEL SECURITY",
	}
	db := newDatabase(t, sluggedPlansDDL+"CREATE SCHEMA app; GRANT USAGE ON SCHEMA app TO PUBLIC")
	db.plansWriter("first", "[{code: first}]").sync()
	role := db.newRole(mayWritePlans)
	db.exec("GRANT USAGE ON SCHEMA postgreswriter TO PUBLIC; GRANT ALL ON ALL TABLES IN SCHEMA postgreswriter TO PUBLIC")

	for action, effects := range keyActions {
		for shape, child := range children {
			for view, access := range views {
				t.Run(action+", "+shape+", "+view, func(t *testing.T) {
					db.tb = t
					w := db.plansWriter("plans", twoPlans)
					w.login = role
					w.sync()
					db.exec(fmt.Sprintf(child, "REFERENCES plans (slug) ON DELETE "+action+" ON UPDATE "+action) +
						";" + access + "; INSERT INTO app.users VALUES ('p')")
					checkKeyAction(w, effects[0], effects[1])
					db.exec("DROP TABLE app.users")
					w.cleanup()
				})
			}
		}
	}
}

func checkKeyAction(w *writer, afterDelete, afterUpdate string) {
	const renamed = "[{code: alone, slug: b}, {code: parent, slug: q}]"
	db := w.db
	db.tb.Helper()
	w.yaml(renamed).fails(v1.ReasonRowReferenced, "cannot update", "code=parent", "app.")
	w.yaml("[]").fails(v1.ReasonRowReferenced, "cannot delete", "code=parent", "app.")
	w.deleting(postgres.Retain).yaml(renamed).fails(v1.ReasonRowReferenced)
	w.deleting(postgres.Delete).cleanupFails(v1.ReasonRowReferenced, "code=parent", "Retain")
	db.requireRows("TABLE app.users", "(p)")
	require.Zero(db.tb, counts(w.yaml(twoPlans).sync()))
	require.Equal(db.tb, [3]int{0, 1, 1}, counts(w.yaml("[{code: parent, slug: p, price: 1}]").sync()), "neither reaches the child")

	w.deleting(postgres.Cascade).yaml("[{code: parent, slug: q}]")
	if afterUpdate == "" {
		require.NotContains(db.tb, w.fails(v1.ReasonRowReferenced).Message, "Cascade")
		w.cleanupFails(v1.ReasonRowReferenced)
		return
	}
	w.sync()
	db.requireRows("TABLE app.users", afterUpdate)
	db.exec("UPDATE app.users SET slug = 'q'")
	w.cleanup()
	db.requireRows("TABLE app.users", strings.Fields(strings.TrimPrefix(afterDelete, "gone"))...)
}

func TestKeysToAnyLevelOfAPartitionedParentAreGuarded(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, regionalPlansDDL)
	for _, declared := range []string{"plans", "plans_eu"} {
		for _, referenced := range []string{"plans", "plans_eu"} {
			w := db.writer("plans", declared).key("code").yaml(freeInEU)
			w.sync()
			db.exec("CREATE TABLE users (region text, id int, FOREIGN KEY (region, id) REFERENCES " + referenced +
				" (region, id) ON DELETE CASCADE); INSERT INTO users VALUES ('eu', 1)")
			w.cleanupFails(v1.ReasonRowReferenced, "public.users")
			if declared == "plans" {
				// Leaving a partition is a delete, to some keys and some versions of PostgreSQL.
				w.yaml("[{region: us, id: 1, code: free}]").fails(v1.ReasonRowReferenced, "public.users")
			}
			db.requireRows("TABLE users", "(eu,1)")
			db.exec("DELETE FROM users")
			require.Equal(t, 1, w.cleanup().Deleted)
			db.exec("DROP TABLE users")
		}
	}
}

func TestATableThatRefersToItselfIsGuarded(t *testing.T) {
	t.Parallel()
	const family = "[{id: 1, code: top}, {id: 2, code: sub, parent: 1}]"
	for name, ddl := range map[string]string{
		"plain": "CREATE TABLE plans (id int PRIMARY KEY, code text, parent int REFERENCES plans ON DELETE CASCADE ON UPDATE CASCADE)",
		"from one partition": `CREATE TABLE plans (id int PRIMARY KEY, code text, parent int) PARTITION BY RANGE (id);
			CREATE TABLE all_plans PARTITION OF plans DEFAULT;
			ALTER TABLE all_plans ADD FOREIGN KEY (parent) REFERENCES plans ON DELETE CASCADE ON UPDATE CASCADE`,
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, ddl)
			w := db.plansWriter("plans", family)
			w.sync()
			w.yaml("[{id: 2, code: sub, parent: 1}]").fails(v1.ReasonRowReferenced)
			w.deleting(postgres.Cascade).fails(v1.ReasonRowReferenced, "code=sub")
			w.deleting(postgres.Delete).yaml("[{id: 3, code: new}, {id: 2, code: sub, parent: 3}]").sync()

			db.exec("INSERT INTO plans VALUES (9, 'theirs', 2)")
			w.cleanupFails(v1.ReasonRowReferenced)
			w.yaml("[{id: 3, code: new}, {id: 4, code: sub, parent: 3}]").fails(v1.ReasonRowReferenced)
			db.requireRows("TABLE plans ORDER BY id", "(2,sub,3)", "(3,new,)", "(9,theirs,2)")
			db.exec("DELETE FROM plans WHERE id = 9")
			w.sync()
			require.Equal(t, 2, w.cleanup().Deleted)
		})
	}
}

func TestAReferencedColumnThatTheDatabaseMakesIsGuarded(t *testing.T) {
	t.Parallel()
	const slugTrigger = `; CREATE FUNCTION slug() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.slug = lower(NEW.title); RETURN NEW; END';
		CREATE TRIGGER slug BEFORE INSERT OR UPDATE ON plans FOR EACH ROW EXECUTE FUNCTION slug()`
	for name, ddl := range map[string]string{
		"generated": `CREATE TABLE plans (code text PRIMARY KEY, title text,
			slug text UNIQUE GENERATED ALWAYS AS (lower(title)) STORED)`,
		"trigger":             "CREATE TABLE plans (code text PRIMARY KEY, title text, slug text UNIQUE)" + slugTrigger,
		"trigger primary key": "CREATE TABLE plans (code text, title text, slug text PRIMARY KEY)" + slugTrigger,
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, ddl+"; CREATE TABLE users (slug text REFERENCES plans (slug) ON UPDATE CASCADE)")
			w := db.plansWriter("plans", "[{code: a, title: Free}]")
			w.sync()
			db.exec("INSERT INTO users VALUES ('free')")
			w.yaml("[{code: a, title: FREE}]").sync()
			w.yaml("[{code: a, title: Basic}]").fails(v1.ReasonRowReferenced, "public.users")
			db.requireRows("TABLE users", "(free)")
			w.deleting(postgres.Cascade).sync()
			db.requireRows("TABLE users", "(basic)")
			db.exec("DELETE FROM users")
			require.Equal(t, 1, w.cleanup().Deleted)
		})
	}
}

const prismaDDL = sluggedPlansDDL + `
	CREATE TABLE users (plan_id int REFERENCES plans ON DELETE RESTRICT ON UPDATE CASCADE,
		slug text REFERENCES plans (slug) ON DELETE SET NULL ON UPDATE CASCADE, stale bool);
	CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE users SET stale = true WHERE plan_id = NEW.id; RETURN NULL; END';
	CREATE TRIGGER touch AFTER UPDATE ON plans FOR EACH ROW EXECUTE FUNCTION touch();`

func TestAnUpdateThatNoKeyCarriesIsNotRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, prismaDDL)
	w := db.plansWriter("plans", "[{code: free, slug: f, price: 1}]")
	w.sync()
	db.exec("INSERT INTO users VALUES (2, 'f', false)")
	require.Equal(t, [3]int{0, 1, 0}, counts(w.yaml("[{code: free, slug: f, price: 2}]").sync()))
	db.requireRows("TABLE users", "(2,f,t)")
}

func TestWithoutCountersOnlyWhatCannotBeGuardedIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, prismaDDL)
	require.NoError(t, server.Admin.Exec(t.Context(), "ALTER DATABASE "+db.login.Name+" SET track_counts = off"))
	w := db.plansWriter("plans", "[{code: free, slug: f, price: 1}]")
	w.sync()
	w.yaml("[{code: free, slug: f, price: 2}]").sync()
	w.yaml("[{code: free, slug: g}]").fails(v1.ReasonRowReferenced, "track_counts")
	w.cleanupFails(v1.ReasonRowReferenced, "track_counts")
	db.requireRows("SELECT slug, price FROM plans WHERE code = 'free'", "(f,2)")
	require.Equal(t, 1, w.deleting(postgres.Cascade).cleanup().Deleted)
}

func TestAReferencedValueThatChangesUnderAnUpdateIsGuarded(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, sluggedPlansDDL+"CREATE TABLE users (slug text REFERENCES plans (slug) ON UPDATE CASCADE)")
	w := db.plansWriter("plans", "[{code: free, slug: f, price: 1}]")
	w.sync()
	app := db.begin("UPDATE plans SET slug = 'g' WHERE code = 'free'; INSERT INTO users VALUES ('g')")
	done := w.yaml("[{code: free, slug: f, price: 2}]").syncInBackground()
	db.waitUntil(blockedOperator)
	require.NoError(t, app.Commit(t.Context()))
	_ = requireFailure(t, <-done, v1.ReasonRowReferenced)
	db.requireRows("TABLE users", "(g)")
}

func TestASoftDeleteTriggerIsReportedAndUndone(t *testing.T) {
	t.Parallel()
	for _, soften := range []string{"price = -1", "code = code || ''-deleted''"} {
		db := newDatabase(t, plansDDL+`CREATE FUNCTION soften() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN UPDATE plans SET `+soften+` WHERE id = OLD.id; RETURN NULL; END';
			CREATE TRIGGER soften BEFORE DELETE ON plans FOR EACH ROW WHEN (OLD.code = 'pro') EXECUTE FUNCTION soften()`)
		w := db.plansWriter("plans", "[{code: free}, {code: pro}]")
		w.sync()
		w.yaml("[]").fails(v1.ReasonConstraintViolation, "a trigger on public.plans", "Retain")
		w.cleanupFails(v1.ReasonConstraintViolation, "a trigger on public.plans")
		require.Len(t, db.query(heldRows), 2)
		w.deleting(postgres.Retain).cleanup()
		db.requireRows("TABLE plans ORDER BY id", "(1,free,)", "(2,pro,)")
	}
}
