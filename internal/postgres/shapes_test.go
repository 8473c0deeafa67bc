package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestDeferrableConstraintsLetRowsSwapValuesAndStillNameTheCulprit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE parents (id int PRIMARY KEY);
		CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, place int UNIQUE DEFERRABLE, note text,
			parent int REFERENCES parents DEFERRABLE INITIALLY DEFERRED)`)
	w := db.writer("t", "t")
	w.yaml("[{id: 1, place: 1}, {id: 2, place: 2}]").sync()
	w.yaml("[{id: 1, place: 2}, {id: 2, place: 1, note: x}]").sync()
	w.yaml("[{id: 1, place: 2}, {id: 2}, {id: 3, parent: 9}, {id: 4}]").
		refuses(v1.ReasonConstraintViolation, "row 3", "on column parent")
	w.yaml("[{id: 1}, {id: 2}, {id: 3, place: 7}, {id: 4, place: 7}]").refuses(v1.ReasonConstraintViolation, "row 4", "on column place")
	db.requireRows("SELECT id, place FROM t ORDER BY id", "(1,2)", "(2,1)")
}

func TestTheRowAtFaultIsFoundAmongOthersThatFailDifferently(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE parents (id int PRIMARY KEY);
		CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES parents, n int CHECK (n > 0), doc jsonb)`)
	w := db.writer("t", "t")
	w.yaml("[{id: 1, parent: 9, n: 1}, {id: 2, parent: ~, n: 1}, {id: 3, parent: ~, n: 1}, {id: 4, parent: ~, n: 0}]")
	w.refuses(v1.ReasonConstraintViolation, "row 4", "t_n_check")
	w.yaml("[{id: 1, n: 1, doc: x}, {id: 2, n: 1, doc: 1}, {id: 3, n: 1, doc: 1}, {id: 4, n: 99999999999, doc: 1}]")
	w.refuses(v1.ReasonInvalidValue, "row 1", "column doc")
}

func TestPartitionedTables(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (region text, code text, v int, PRIMARY KEY (region, code)) PARTITION BY LIST (region);
		CREATE TABLE eu PARTITION OF t FOR VALUES IN ('eu');
		CREATE TABLE us (v int, code text NOT NULL, region text NOT NULL); ALTER TABLE t ATTACH PARTITION us FOR VALUES IN ('us')`)
	w := db.writer("t", "t").key("code")
	w.yaml("[{region: eu, code: a, v: 1}, {region: us, code: b, v: 2}]").sync()
	require.Equal(t, [3]int{0, 2, 0}, counts(w.yaml("[{region: us, code: a, v: 1}, {region: us, code: b, v: 3}]").sync()))
	db.requireRows("TABLE us ORDER BY code", "(1,a,us)", "(3,b,us)")
	w.yaml("[{region: us, code: a}, {region: mars, code: c}]").refuses(v1.ReasonConstraintViolation, "row 2", "no partition")

	direct := db.writer("direct", "eu")
	direct.yaml("[{region: us, code: z}]").refuses(v1.ReasonConstraintViolation, "row 1", "partition")
	direct.yaml("[{region: eu, code: z}]").sync()
	require.Equal(t, 2, w.cleanup().Deleted)
	db.requireRows("TABLE t", "(eu,z,)")
}

func TestRowsThatReferToEachOtherMayComeInAnyOrderAndShape(t *testing.T) {
	t.Parallel()
	db := newDatabase(t,
		"CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t, c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int)")
	w := db.writer("t", "t")
	w.yaml("[{id: 3, parent: 2, c0: 1}, {id: 2, parent: 1}, {id: 1}, {id: 4, parent: 5}, {id: 5, parent: 4}]").sync()
	require.Equal(t, [3]int{1, 1, 4}, counts(w.yaml("[{id: 3, parent: 6}, {id: 6}]").sync()))
	w.yaml("[{id: 3, parent: 6}, {id: 6}, {id: 7, parent: 8}, {id: 8, parent: 99}]")
	w.refuses(v1.ReasonConstraintViolation, "row 4", "column parent")

	// Every row names other columns, and comes before its parent.
	var sparse strings.Builder
	for id := range 128 {
		fmt.Fprintf(&sparse, "- {id: %d, parent: %d", id+100, min(id+101, 227))
		for bit := range 7 {
			if id>>bit&1 == 1 {
				fmt.Fprintf(&sparse, ", c%d: 1", bit)
			}
		}
		sparse.WriteString("}\n")
	}
	require.Equal(t, [3]int{128, 0, 2}, counts(w.yaml(sparse.String()).sync()))
}

func TestARewrittenValueIsReportedAndCostsOneUpdateAStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ when, body string }{
		"before": {"BEFORE", "NEW.secret := upper(NEW.secret)"},
		"salted": {"BEFORE", "NEW.secret := md5(NEW.secret || random())"},
		"after":  {"AFTER", "UPDATE t SET secret = upper(secret) WHERE id = NEW.id AND secret <> upper(secret)"},
		"skips":  {"BEFORE", "IF TG_OP = 'UPDATE' AND NEW.note = OLD.note THEN RETURN NULL; END IF; NEW.secret := NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, fmt.Sprintf(`CREATE TABLE t (id int PRIMARY KEY, secret text, note text);
				CREATE FUNCTION rewrite() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
				CREATE TRIGGER rewrite %s INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION rewrite()`, c.body, c.when))
			w := db.writer("t", "t").yaml("[{id: 1, secret: abc, note: a}]")
			notices := w.sync().Notices
			require.Len(t, notices, 1)
			require.Equal(t, v1.ReasonValueRewritten, notices[0].Reason)
			require.Contains(t, notices[0].Message, "column secret;")
			require.Equal(t, notices, w.sync().Notices)

			w.Rewrites = nil
			require.Equal(t, 1, w.sync().Updated, "after a restart")
			require.Equal(t, []string{"note"}, w.yaml("[{id: 1, secret: abc, note: b}]").sync().Changes[0].Columns)
			require.Equal(t, []string{"secret"}, w.yaml("[{id: 1, secret: xyz, note: b}]").sync().Changes[0].Columns)
			w.InsertOnly = []string{"secret"}
			require.Empty(t, w.sync().Notices)
		})
	}
}

func TestAHashIsNeverHashedAgainAndItsDriftIsRepaired(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY, secret text, note text);
		CREATE FUNCTION hash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.secret := md5(NEW.secret); RETURN NEW; END $$;
		CREATE TRIGGER hash BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION hash()`)
	w := db.writer("t", "t")
	w.yaml("[{id: 1, secret: abc, note: a}]").sync()
	w.yaml("[{id: 1, secret: abc, note: b}]").sync()
	db.requireRows("SELECT secret = md5('abc') FROM t", "(t)")
	db.exec("UPDATE t SET secret = 'theirs'")
	w.sync()
	db.requireRows("SELECT secret = md5('abc') FROM t", "(t)")
}

func TestATriggerThatChangesTheKeyOrDivertsTheRowLeavesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id serial PRIMARY KEY, code text);
		CREATE FUNCTION fold() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN NEW.code := lower(NEW.code); RETURN CASE WHEN NEW.code <> 'skip' THEN NEW END; END $$;
		CREATE TRIGGER fold BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION fold()`)
	w := db.writer("t", "t").key("code")
	w.yaml("[{code: a}, {code: B}]").refuses(v1.ReasonInvalidKey, "row 2", "a trigger changes column code")
	w.yaml("[{code: a}, {code: skip}]").refuses(v1.ReasonUnsupportedTable, "skips inserted rows")
	db.requireRows("TABLE t")
}

func TestRowSecurityIsNeverASilentNoOp(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE SCHEMA "user"; CREATE TABLE "user"."order" (id int PRIMARY KEY, v text)`)
	w := db.writer("t", "user.order").yaml("[{id: 1, v: a}]")
	w.login = db.newRole(mayKeepALedger, `GRANT USAGE ON SCHEMA "user" TO <role>`,
		`GRANT SELECT, INSERT, UPDATE, DELETE ON "user"."order" TO <role>`)
	w.sync()
	w.yaml("[{id: 1, v: b}]")

	db.exec(`ALTER TABLE "user"."order" ENABLE ROW LEVEL SECURITY`)
	refusal := w.refuses(v1.ReasonPermissionDenied, "row security")
	for _, policy := range []string{"USING (id > 1)", "FOR SELECT USING (true)", "TO CURRENT_USER USING (true)",
		"USING (true) WITH CHECK (false)"} {
		db.exec(`CREATE POLICY p ON "user"."order" ` + policy)
		w.refuses(v1.ReasonPermissionDenied, "row security")
		db.exec(`DROP POLICY p ON "user"."order"`)
	}
	w.cleanupFails(v1.ReasonPermissionDenied, "row security")

	db.followAdvice(refusal.Message, w.login)
	require.Equal(t, 1, w.sync().Updated)
	db.exec(`CREATE POLICY narrow ON "user"."order" AS RESTRICTIVE FOR DELETE USING (false)`)
	w.yaml("[]").refuses(v1.ReasonPermissionDenied, "BYPASSRLS")
	db.asSuperuser("ALTER ROLE " + w.login.User + " BYPASSRLS")
	require.Equal(t, 1, w.sync().Deleted)

	// Forced on the table's owner, it stops a cleanup too, and the claim stays on record.
	db = newDatabase(t, plansDDL)
	owner := db.plansWriter("plans", "[{code: free}]")
	owner.sync()
	db.exec("ALTER TABLE plans ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
	owner.cleanupFails(v1.ReasonPermissionDenied, "row security")
	require.Equal(t, plansLeftBy("plans", 1), db.abandonedRows())
}

func TestRowSecurityThatBindsTheOwnerOrHidesAParentIsNamed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE parents (id int PRIMARY KEY, slug text); INSERT INTO parents VALUES (1, 'a');
		CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES parents); ALTER TABLE parents ENABLE ROW LEVEL SECURITY`)
	child := db.writer("t", "t").yaml("[{id: 1, parent: a}]").lookingUp("parent", "slug")
	child.sync()
	db.exec("ALTER TABLE parents FORCE ROW LEVEL SECURITY")
	child.refuses(v1.ReasonLookupFailed, "row security")
	db.writer("parents", "parents").yaml("[{id: 2}]").refuses(v1.ReasonPermissionDenied, "row security")
}
