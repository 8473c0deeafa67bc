package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// refreshFrom replaces the scene's database with a copy of another's, as a nightly job would.
func (s *scene) refreshFrom(original *scene) {
	s.t.Helper()
	admin := box(s.t).Postgres.Admin
	require.NoError(s.t, admin.Exec(s.t.Context(), "DROP DATABASE "+s.db.Name+" WITH (FORCE)"))
	require.NoError(s.t, admin.Exec(s.t.Context(), fmt.Sprintf("GRANT %s TO %s", original.db.User, s.db.User)))
	// A template must have no sessions, and the operator may open one at any time.
	s.await(func() error {
		const endSessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1"
		require.NoError(s.t, admin.Exec(s.t.Context(), endSessions, original.db.Name))
		return admin.Exec(s.t.Context(), fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s OWNER %s", s.db.Name, original.db.Name, s.db.User))
	})
}

func studentRows(rows string) string {
	return fmt.Sprintf("%s\ntable: students\nrows: {yaml: %q}", ownDatabase, rows)
}

func TestACopyIsTakenOverAfterEveryRefresh(t *testing.T) {
	t.Parallel()
	prod, staging := newConnectedScene(t, students), newConnectedScene(t, students)
	original := prod.writer("class", studentRows("[{id: a, name: ann}, {id: b, name: bob}]"))
	w := staging.writer("class", studentRows("[{id: a, name: staged}]"))
	original.synced()
	w.synced()

	staging.refreshFrom(prod)
	w.requestSync().fails(v1.ReasonRowConflict, "copyOf", "{namespace: "+prod.namespace+"}")
	conn := staging.ownConnection().patch("spec: {copyOf: {namespace: " + prod.namespace + "}}")
	require.Equal(t, original.get().Status.LedgerID, w.synced().Status.LedgerID)
	staging.requireRows(allStudents, "(a,staged,,)", "(b,bob,,)")
	conn.listsAbandoned(original.abandonedStudents(1))

	staging.refreshFrom(prod)
	w.requestSync()
	staging.awaitRows(allStudents, "(a,staged,,)", "(b,bob,,)")
	w.delete().gone()
	staging.requireRows(allStudents, "(b,bob,,)")
	prod.requireRows(allStudents, "(a,ann,,)", "(b,bob,,)")
	staging.awaitEvent("class", v1.ReasonRowsAbandoned, "came with the copy")
	require.Empty(t, staging.events("class", v1.ReasonDriftRepaired))
	for _, message := range staging.events("class", v1.ReasonRowsAbandoned) {
		require.NotContains(t, message, "another database")
	}
}

func TestACopyOfThatIsUntrueTakesNothing(t *testing.T) {
	t.Parallel()
	prod, staging := newConnectedScene(t, students), newSceneOn(t, box(t).Postgres)
	prod.writer("class", studentRows("[{id: a, name: ann}]")).synced()
	w := staging.writer("class", studentRows("[{id: a, name: staged}]"))
	conn := staging.pgConnection("db", login(prod.db), "copyOf: {namespace: "+prod.namespace+"}")
	w.fails(v1.ReasonInvalidConnection, "the very database", prod.namespace+"/class")
	conn.reaches(v1.ConditionReady, v1.ReasonInvalidConnection, "the very database")
	other := staging.writer("other", studentRows("[{id: z, name: zoe}]"))
	other.fails(v1.ReasonInvalidConnection, "the very database")
	other.delete().gone()

	conn.patch("spec: {copyOf: {namespace: $NS}}").reaches(v1.ConditionReady, v1.ReasonInvalidConnection, "own namespace")
	w.fails(v1.ReasonInvalidConnection, "own namespace")
	w.patch("spec: {suspend: true}").reaches(v1.ConditionReady, v1.ReasonSuspended)
	prod.requireRows(allStudents, "(a,ann,,)")

	staging.refreshFrom(prod)
	prod.removeSecret("db")
	prod.ownConnection().reaches(v1.ConditionReady, v1.ReasonSourceNotFound)
	staging.secret("db", login(staging.db))
	conn.patch("spec: {copyOf: {namespace: " + prod.namespace + "}}").connected()
	w.patch("spec: {suspend: false}").keepsTrying(v1.ReasonDatabaseUnavailable, "cannot tell whether this database is a copy")
	prod.secret("db", login(prod.db))
	w.synced()
	staging.requireRows(allStudents, "(a,staged,,)")
	prod.requireRows(allStudents, "(a,ann,,)")
}
