package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestTheDefaultConnectionRefusesWhatCouldReachOthersRows(t *testing.T) {
	t.Parallel()
	s := newScene(t, students+"INSERT INTO students VALUES ('a', 'theirs'), ('$NS/own', 'old'), ('b', '$NS/by-name')")
	identified := func(column string) string {
		return "table: $SCHEMA.students\nadoptionPolicy: TakeOver\ncolumns: [{name: " + column + ", valueFrom: {identity: NamespacedName}}, "
	}
	refused := map[string]string{
		"cascade":   student("c", "ann", "deletionPolicy: Cascade"),
		"advance":   student("d", "ann", "sequencePolicy: Advance"),
		"manage":    student("a", "ann", "adoptionPolicy: Manage"),
		"observe":   student("a", "ann", "adoptionPolicy: TakeOver", "mode: Observe"),
		"other-key": identified("name") + "{name: id, value: a}]",
		"with-rows": identified("id") + "{name: name, value: ann}]\nrows: {yaml: '[{id: a}]'}",
	}
	for name, spec := range refused {
		s.writer(name, spec)
	}
	s.writer("own", identified("id")+"{name: name, value: new}]").synced()
	for name := range refused {
		writer{s, name}.fails(v1.ReasonNotAllowed, "PostgresConnection")
	}
	s.removeWriters()
	s.awaitWriters(0, "")
	s.requireRows(allStudents, "(a,theirs,,)", "(b,$NS/by-name,,)")
}

func TestTheDefaultConnectionsSettings(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students+`CREATE TABLE teachers (id text PRIMARY KEY, name text UNIQUE); CREATE TABLE rooms (id text PRIMARY KEY);
		CREATE TABLE grades (id text PRIMARY KEY, student text REFERENCES students, teacher text REFERENCES teachers)`)
	outsider := s.neighbour()
	stays, referred := s.writer("stays", student("a", "ann")), s.writer("referred", student("b", "bob"))
	room, expelled := s.writer("room", rowIn("$SCHEMA.rooms", "r")), outsider.writer("expelled", student("c", "cy"))
	for _, w := range []writer{stays, referred, room, expelled} {
		w.synced()
	}
	s.exec("INSERT INTO teachers VALUES ('t', 'boss'); INSERT INTO grades VALUES ('g', 'b')")

	restartOperator(t, s.expand("DEFAULT_CONNECTION_TABLES=$SCHEMA.students, $SCHEMA.grades"), "DEFAULT_CONNECTION_NAMESPACES="+s.namespace,
		"DEFAULT_CONNECTION_DELETION_TIMEOUT=2s")
	lookup := s.writer("lookup",
		"table: $SCHEMA.grades\nlookups: [{column: teacher, by: name}]\ncolumns: [{name: id, value: h}, {name: teacher, value: boss}]")
	shadowed := s.writer("shadowed", rowIn("students", "x"))
	lookup.fails(v1.ReasonNotAllowed, "$SCHEMA.teachers", "DEFAULT_CONNECTION_TABLES")
	shadowed.fails(v1.ReasonNotAllowed, "public.students", "DEFAULT_CONNECTION_TABLES")
	room.fails(v1.ReasonNotAllowed, "DEFAULT_CONNECTION_TABLES")
	expelled.fails(v1.ReasonNotAllowed, "DEFAULT_CONNECTION_NAMESPACES")
	stays.patch(renamedStudent("a", "anna")).synced()
	for _, w := range []writer{lookup, shadowed, room, expelled, referred} {
		w.delete().gone()
	}
	s.awaitEvent("room", v1.ReasonRowsAbandoned, "$SCHEMA.rooms")
	outsider.awaitEvent("expelled", v1.ReasonRowsAbandoned, "no longer serves")
	s.awaitEvent("referred", v1.ReasonRowsAbandoned, "deletionTimeout ran out")
	s.requireRows("SELECT name FROM students UNION ALL TABLE rooms ORDER BY 1", "(anna)", "(bob)", "(cy)", "(r)")
	s.await(func() error {
		const series = `postgreswriter_abandoned_rows{connection="default"}`
		if s.series()[series] == 0 {
			return fmt.Errorf("%s shows no rows", series)
		}
		return nil
	})

	restartOperator(t, "DEFAULT_CONNECTION_TABLES=")
	stays.fails(v1.ReasonNotAllowed, "DEFAULT_CONNECTION_TABLES")

	restartOperator(t, "DATABASE_URL=")
	stays.fails(v1.ReasonConnectionNotFound, "no default connection")
	stays.delete().blocked(v1.ReasonConnectionNotFound, "kubectl patch")
	stays.runWayOut()
	stays.gone()
	s.requireRows("SELECT name FROM students WHERE id = 'a'", "(anna)")
}

func TestATenantGetsNothingFromTheOperatorsEnvironmentOrFiles(t *testing.T) {
	suite.Alone(t)
	db, folder := box(t).Database, t.TempDir()
	passwords := filepath.Join(folder, "pgpass")
	require.NoError(t, os.WriteFile(passwords, []byte("*:*:*:*:"+db.Password+"\n"), 0o600))
	restartOperator(t, append(db.Env(), "DATABASE_URL=", "PGPASSFILE="+passwords)...)
	s := newScene(t, students)
	own := s.writer("own", student("a", "ann"))
	own.synced()

	withFile := func(parameter string) map[string]string {
		return map[string]string{
			"uri": fmt.Sprintf("postgres://%s@%s:%d/%s?%s=%s", db.User, db.Host, db.Port, db.Name, parameter, url.PathEscape(passwords)),
		}
	}
	attempts := map[string]struct {
		secret map[string]string
		reason v1.Reason
	}{
		"no-password": {loginWith(db, "password", ""), v1.ReasonAuthenticationFailed},
		"no-user":     {loginWith(db, "username", ""), v1.ReasonInvalidConnection},
		"no-database": {loginWith(db, "dbname", ""), v1.ReasonDatabaseUnavailable},
		"socket":      {loginWith(db, "host", folder), v1.ReasonInvalidConnection},
		"passfile":    {withFile("passfile"), v1.ReasonInvalidConnection},
		"servicefile": {withFile("servicefile"), v1.ReasonInvalidConnection},
		"sslkey":      {withFile("sslkey"), v1.ReasonInvalidConnection},
		"sslrootcert": {withFile("sslrootcert"), v1.ReasonInvalidConnection},
	}
	for name, attempt := range attempts {
		s.writer(name, student(name, "bob", s.pgConnection(name, attempt.secret, "").ref()))
	}
	for name, attempt := range attempts {
		writer{s, name}.fails(attempt.reason)
		require.Empty(t, pgConnection{s, name}.savedSecrets(), name)
	}
	s.requireRows("SELECT id FROM students", "(a)")
	own.delete().gone()
	s.retire()
}
