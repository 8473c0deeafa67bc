package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

const (
	staffDDL = `CREATE TABLE staff (id serial PRIMARY KEY, email text NOT NULL UNIQUE, is_active bool NOT NULL DEFAULT true,
		retired_at timestamptz, updated_at timestamptz);
		CREATE TABLE audit (staff_id int REFERENCES staff);`
	storedStaff = "SELECT id, email, is_active, retired_at IS NOT NULL FROM staff ORDER BY id"
)

// retiring has rows that leave the spec get the values. The writer's columns are declared first.
func (w *writer) retiring(values ...declared.Column) *writer {
	w.Deletion, w.Retire = postgres.Retire, declared.Retirement{Values: values, Living: w.Columns}
	return w
}

func (db *database) staffWriter(document string) *writer {
	w := db.writer("staff", "staff").key("email").yaml(document)
	w.Columns = []declared.Column{
		textColumn("is_active", "true"), {Name: "retired_at", Value: rows.Value{Null: true}}, {Name: "updated_at", Generator: declared.WriteTime},
	}
	return w.retiring(textColumn("is_active", "false"), declared.Column{Name: "retired_at", Generator: declared.WriteTime})
}

func TestARetiredRowIsKeptRetiredAndComesBackWithItsID(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	w := db.staffWriter("[{email: ann}, {email: bob}]")
	w.sync()
	db.exec("INSERT INTO audit VALUES (2)")

	outcome := w.yaml("[{email: ann}, {email: cy}]").sync()
	assert.Equal(t, postgres.Counts{Inserted: 1, Retired: 1}, outcome.Counts)
	assert.Equal(t, [2]int{2, 1}, [2]int{outcome.Held, outcome.KeptRetired})
	assert.Equal(t, postgres.Change{Action: postgres.ActionRetire, Key: "email=bob", Columns: []string{"is_active", "retired_at"}},
		outcome.Changes[0])
	db.requireRows(storedStaff, "(1,ann,t,f)", "(2,bob,f,t)", "(3,cy,t,f)")
	db.requireRows("SELECT updated_at = retired_at FROM staff WHERE id = 2", "(t)")

	db.exec("UPDATE staff SET is_active = true, retired_at = '2020-01-01' WHERE id = 2")
	assert.Equal(t, postgres.Counts{Retired: 1}, w.sync().Counts)
	db.requireRows("SELECT is_active, retired_at::date FROM staff WHERE id = 2", "(f,2020-01-01)")

	outcome = w.yaml("[{email: ann}, {email: bob}, {email: cy}]").sync()
	assert.Equal(t, postgres.Counts{Updated: 1}, outcome.Counts)
	assert.Zero(t, outcome.KeptRetired)
	db.requireRows(storedStaff, "(1,ann,t,f)", "(2,bob,t,f)", "(3,cy,t,f)")
}

func TestDeletingAWriterRetiresItsRowsAdoptedOrNotAndLetsGo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL+"INSERT INTO staff (email) VALUES ('app'), ('ann')")
	w := db.staffWriter("[{email: ann}, {email: bob}, {email: cy}]").adopting(postgres.AdoptManage)
	w.sync()
	w.yaml("[{email: ann}, {email: bob}]").sync()
	assert.Equal(t, postgres.Counts{Retired: 2}, w.cleanup().Counts)
	db.requireRows(storedStaff, "(1,app,t,f)", "(2,ann,f,t)", "(3,bob,f,t)", "(4,cy,f,t)")
	db.requireEmptyLedger()
}

func TestAWriterWithOnlyRetiredRowsStillHoldsThem(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	w := db.staffWriter("[{email: ann}, {email: bob}]")
	w.sync()
	assert.True(t, w.yaml("[]").sync().Holding)
	db.staffWriter("[{email: ann}]").as("rival").adopting(postgres.AdoptTakeOver).refuses(v1.ReasonRowConflict)

	db.exec("DELETE FROM staff WHERE email = 'bob'")
	assert.Equal(t, 1, w.sync().KeptRetired)
	assert.Equal(t, postgres.Counts{Deleted: 1}, w.deleting(postgres.Delete).sync().Counts)
	db.requireEmptyLedger()
}

func (w *writer) as(name string) *writer {
	w.Owner.Name, w.Owner.UID = name, name+"-1"
	return w
}

func TestObservingShowsARetirementAndWritesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	w := db.staffWriter("[{email: ann}]")
	w.sync()
	w.Observe = true
	assert.Equal(t, postgres.Counts{Retired: 1}, w.yaml("[]").sync().Counts)
	db.requireRows(storedStaff, "(1,ann,t,f)")
}

func TestARetirementFreesAUniqueValueForANewRow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE seats (id serial PRIMARY KEY, who text, desk int, until timestamptz);
		CREATE UNIQUE INDEX ON seats (desk) WHERE until = 'infinity'`)
	w := db.writer("seats", "seats").key("who").yaml("[{who: ann, desk: 1}, {who: bob, desk: 2}]")
	w.Columns = []declared.Column{textColumn("until", "infinity")}
	w.retiring(declared.Column{Name: "until", Generator: declared.WriteTime}).sync()
	w.yaml("[{who: cy, desk: 2}, {who: bob, desk: 1}]").sync()
	db.requireRows("SELECT who, desk, isfinite(until) FROM seats ORDER BY id", "(ann,1,t)", "(bob,1,f)", "(cy,2,f)")
}

func TestRetiredRowsOutliveAChangeOfKeyAndNotOneOfTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL+"CREATE TABLE people (LIKE staff INCLUDING ALL)")
	w := db.staffWriter("[{id: 11, email: ann}, {id: 12, email: bob}]")
	w.sync()
	assert.Equal(t, 1, w.key("id").yaml("[{id: 11, email: ann}]").sync().KeptRetired)
	w.yaml("[{id: 11, email: ann}, {id: 12, email: bob}]").sync()
	db.requireRows(storedStaff, "(11,ann,t,f)", "(12,bob,t,f)")

	assert.Zero(t, w.table("people").sync().KeptRetired)
	db.requireRows(storedStaff, "(11,ann,f,t)", "(12,bob,f,t)")
	db.requireRows(heldRows, "(staff,people,inserted)", "(staff,people,inserted)")
}

func TestARetirementThatCouldNotBeUndoneIsRefusedBeforeAnyRowLeaves(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	now := declared.Column{Name: "retired_at", Generator: declared.WriteTime}
	for _, c := range []struct {
		rows   string
		retire declared.Column
		reason v1.Reason
		says   string
	}{
		{"[{email: a, is_active: true}, {email: b}]", textColumn("is_active", "false"), v1.ReasonInvalidSpec, "would stay retired"},
		{"[{email: a}]", textColumn("email", "gone"), v1.ReasonInvalidSpec, "part of the key"},
		{"[{email: a}]", textColumn("active", "false"), v1.ReasonColumnNotFound, `spec.retire: table public.staff has no column "active"`},
		{"[{email: a, is_active: true}]", textColumn("is_active", "nope"), v1.ReasonInvalidValue, `spec.retire: column is_active: "nope"`},
		{"[{email: a, retired_at: infinity}]", now, v1.ReasonInvalidSpec, "declare NULL"},
	} {
		db.writer("w", "staff").key("email").yaml(c.rows).retiring(c.retire).refuses(c.reason, c.says)
	}
	w := db.staffWriter("[{email: a}]")
	w.InsertOnly = []string{"is_active"}
	w.refuses(v1.ReasonInvalidSpec, "insertOnly")
	db.requireRows(storedStaff)
}

func TestARetirementThatTheTableRefusesOrUndoesIsNamed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL+"ALTER TABLE staff ADD CONSTRAINT boss CHECK (email <> 'ann' OR is_active)")
	w := db.staffWriter("[{email: ann}, {email: bob}]")
	w.sync()
	w.yaml("[]").refuses(v1.ReasonConstraintViolation, "email=ann", "boss")
	db.exec(`CREATE FUNCTION stay() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.is_active := true; RETURN NEW; END';
		CREATE TRIGGER stay BEFORE UPDATE ON staff FOR EACH ROW EXECUTE FUNCTION stay()`)
	w.refuses(v1.ReasonConstraintViolation, "a trigger", "is_active", "email=ann")
	w.cleanupFails(v1.ReasonConstraintViolation, "a trigger")
	require.Equal(t, []string{"(1,ann,t,f)", "(2,bob,t,f)"}, db.query(storedStaff))
}

func TestACleanupRefusesTheRetirementsThatASyncDoes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, staffDDL)
	w := db.staffWriter("[{email: ann}]")
	w.sync()
	w.Retire.Transformed = []string{"is_active"}
	w.cleanupFails(v1.ReasonInvalidSpec, "in hashed or mergeJSON")
	w.Retire.Transformed, w.Retire.LookedUp = nil, []string{"is_active"}
	w.cleanupFails(v1.ReasonInvalidSpec, "in lookups")
	w.retiring(textColumn("email", "gone")).cleanupFails(v1.ReasonInvalidSpec, "part of the key")
	db.requireRows(storedStaff, "(1,ann,t,f)")
}
