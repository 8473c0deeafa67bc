package e2e

import (
	"fmt"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const (
	students    = sandbox.StudentsTable + ";"
	allStudents = "SELECT * FROM students ORDER BY id"
	// signedStudents records in country who inserted a row.
	signedStudents = students + "ALTER TABLE students ALTER country SET DEFAULT session_user;"
)

const (
	// ownDatabase names the connection of a connected scene.
	ownDatabase      = "connectionRef: {name: db}"
	foreignFinalizer = "example.com/backup"
)

// audited logs every write statement on a table, even one that changes no row.
const audited = `
CREATE TABLE statements (n serial, kind text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO statements (kind) VALUES (TG_OP); RETURN NULL; END $$;
CREATE TABLE flags (id serial PRIMARY KEY, name text NOT NULL, enabled boolean, touched timestamptz);
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON flags EXECUTE FUNCTION audit();`

// everything changes with any write to, or lock on, a row of the tables or the ledger, and with any id drawn.
const everything = `
SELECT 'flag', xmin::text, xmax::text FROM flags UNION ALL SELECT 'statement', n::text, kind FROM statements
UNION ALL SELECT 'claim', xmin::text, xmax::text FROM postgreswriter.claims
UNION ALL SELECT 'holder', xmin::text, xmax::text FROM postgreswriter.holders
UNION ALL SELECT 'target', xmin::text, xmax::text FROM postgreswriter.targets
UNION ALL SELECT 'sequence', sequencename, last_value::text FROM pg_sequences ORDER BY 1, 2, 3`

// student is the spec of a v1 writer for one row of students, followed by more lines.
func student(id, name string, more ...string) string {
	return withLines(fmt.Sprintf("table: $SCHEMA.students\ncolumns: [{name: id, value: %q}, {name: name, value: %q}]", id, name), more)
}

// renamedStudent is the patch that gives a student's writer other values.
func renamedStudent(id, name string) string {
	return fmt.Sprintf("spec: {columns: [{name: id, value: %q}, {name: name, value: %q}]}", id, name)
}

// rowIn is the spec of a writer for the row with an id, followed by more lines.
func rowIn(table, id string, more ...string) string {
	return withLines(fmt.Sprintf("table: '%s'\ncolumns: [{name: id, value: %q}]", table, id), more)
}

func withLines(spec string, more []string) string {
	return strings.Join(append([]string{spec}, more...), "\n")
}
