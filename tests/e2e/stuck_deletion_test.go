package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestADroppedDatabaseIsCleanButAMistypedOneIsNot(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	member := s.memberLogin(rand.Text())
	ann, bob := s.writer("ann", student("a", "ann", ownDatabase)), s.writer("bob", student("b", "bob", ownDatabase))
	ann.synced()
	bob.synced()
	other := s.pgConnection("other", login(member), "")
	cy := s.writer("cy", student("c", "cy", other.ref()))
	cy.synced()

	// The saved credentials still lead to the rows.
	s.secret("db", loginWith(s.db, "dbname", "mistyped"))
	ann.fails(v1.ReasonDatabaseUnavailable, "no database of that name")
	ann.delete().gone()
	s.requireRows("SELECT id FROM students ORDER BY id", "(b)", "(c)")

	// Where they do not work any more, the mistyped name proves nothing.
	member.Password = rand.Text()
	s.asSuperuser(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", member.User, member.Password))
	s.secret("other", loginWith(member, "dbname", "mistyped"))
	cy.fails(v1.ReasonDatabaseUnavailable, "no database of that name")
	cy.delete().blocked(v1.ReasonAuthenticationFailed, "no database of that name", "saved credentials fail too", "kubectl patch")
	s.secret("other", login(member))
	cy.gone()
	s.requireRows("SELECT id FROM students", "(b)")

	s.secret("db", login(s.db))
	dee := s.writer("dee", student("d", "dee", ownDatabase))
	dee.synced()
	s.asSuperuser("DROP DATABASE " + s.db.Name + " WITH (FORCE)")
	bob.delete().gone()
	s.removeSecret("db")
	dee.fails(v1.ReasonSourceNotFound)
	dee.delete().gone()
	require.Empty(t, slices.Concat(s.events("bob", v1.ReasonRowsAbandoned), s.events("dee", v1.ReasonRowsAbandoned)))
	s.retire()
}

func TestADatabaseGoneForGoodBlocksANamespaceUntilItsCommandIsRun(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	dead, silent := sandboxtest.NewRelay(t, s.db, sandboxtest.Forwarding), sandboxtest.NewRelay(t, s.db, sandboxtest.Forwarding)
	doomed := s.neighbour()
	toDead := doomed.pgConnection("dead", login(dead.Database), "")
	toSilent := doomed.pgConnection("silent", login(silent.Database), "sslMode: disable")
	ann, bob := doomed.writer("ann", student("a", "ann", toDead.ref())), doomed.writer("bob", student("b", "bob", toSilent.ref()))
	retained := doomed.writer("retained", student("c", "cy", toDead.ref(), "deletionPolicy: Retain"))
	doomed.awaitWriters(3, v1.ReasonSynced)

	dead.Become(sandboxtest.Dead)
	silent.Become(sandboxtest.Silent)
	doomed.removeNamespace()
	retained.gone()
	ann.blocked(v1.ReasonDatabaseUnavailable, "cannot be reached", "leave the rows", "kubectl patch")
	bob.blocked(v1.ReasonDatabaseUnavailable, "did not answer", "leave the rows", "kubectl patch")
	toDead.inUse("$NS/ann", "kubectl describe")
	require.Contains(t, doomed.kubectl("describe", "pgw", "ann"), string(v1.ConditionDeletionBlocked))

	ann.runWayOut()
	bob.runWayOut()
	doomed.namespaceGone()
	require.NotContains(t, box(t).Operator.Logs(), doomed.expand(`"event":{"namespace":"$NS","name":"ann.`), "a refused event is logged")
	s.ownConnection().patch("metadata: {annotations: {"+v1.SyncRequestedAtAnnotation+": now}}").
		listsAbandoned(ann.abandonedStudents(1), bob.abandonedStudents(1), retained.abandonedStudents(1))
}

func TestDeletionTimeoutBoundsEveryBlock(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+"CREATE TABLE grades (student text REFERENCES students)")
	server := sandboxtest.NewRelay(t, s.db, sandboxtest.Forwarding)
	c := s.pgConnection("timed", login(server.Database), "deletionTimeout: 1h")
	ann, bob := s.writer("ann", student("a", "ann", c.ref())), s.writer("bob", student("b", "bob", c.ref()))
	cy := s.writer("cy", student("c", "cy", c.ref()))
	s.awaitWriters(3, v1.ReasonSynced)

	s.exec("INSERT INTO grades VALUES ('a')")
	ann.delete().blocked(v1.ReasonRowReferenced, "until 20", "when the rows are abandoned")
	bob.patch("spec: {suspend: true}").delete().blocked(v1.ReasonSuspended, "until 20")
	c.patch("spec: {deletionTimeout: 3s}")
	ann.gone()
	bob.gone()

	server.Become(sandboxtest.Dead)
	cy.delete().gone()
	for _, w := range []writer{ann, bob, cy} {
		s.awaitEvent(w.name, v1.ReasonRowsAbandoned, "1 row", "deletionTimeout ran out")
	}
	server.Become(sandboxtest.Forwarding)
	c.listsAbandoned(ann.abandonedStudents(1), bob.abandonedStudents(1), cy.abandonedStudents(1))
	c.delete().gone()
}

func TestAFinalizerRemovedByHandLeaksNothingSilently(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	const spec = ownDatabase + "\ntable: students\nrows: {yaml: '[{id: a}, {id: b}]'}"
	c, w := s.ownConnection(), s.writer("pair", spec, foreignFinalizer)
	w.synced()
	c.listsAbandoned()
	versions := s.query("SELECT xmin FROM students")

	w.patch("spec: {suspend: true}").delete().blocked(v1.ReasonSuspended)
	w.patch("metadata: {finalizers: [" + foreignFinalizer + "]}")
	c.listsAbandoned(w.abandonedStudents(2))
	s.awaitEvent("db", v1.ReasonRowsAbandoned, "2 abandoned rows")
	w.patch("metadata: {finalizers: null}").gone()
	c.serves(0)
	c.listsAbandoned(w.abandonedStudents(2))

	s.writer("pair", spec).synced()
	c.listsAbandoned()
	s.requireRows("SELECT xmin FROM students", versions...)
	w.delete().gone()
	s.requireRows(allStudents)

	c.delete().gone()
	s.await(func() error {
		if _, served := s.series()[c.abandonedSeries()]; served {
			return errors.New("the metric outlives its connection")
		}
		return nil
	})
}

func TestAConnectionsFinalizerRemovedByHandLeavesNoSecretStuck(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, w := s.ownConnection(), s.writer("ann", student("a", "ann", ownDatabase))
	w.synced()

	// On a living connection it comes back, even while the database cannot be reached.
	s.secret("db", loginWith(s.db, "password", "mistyped"))
	c.reaches(v1.ConditionReady, v1.ReasonAuthenticationFailed)
	c.patch("metadata: {finalizers: null}")
	s.kubectlWait("pgconn/db", "jsonpath={.metadata.finalizers[0]}="+v1.InUseFinalizer)

	c.delete().inUse("$NS/ann")
	c.patch("metadata: {finalizers: null}").gone()
	w.delete().blocked(v1.ReasonConnectionNotFound, "create it", "kubectl patch")
	s.requireRows(allStudents, "(a,ann,,)")

	s.pgConnection("db", login(s.db), "")
	w.gone()
	s.requireRows(allStudents)
}

func TestSavedCredentialsGoAlsoIfTheirConnectionWentUnseen(t *testing.T) {
	suite.Alone(t)
	s := newConnectedScene(t, students)
	replaced, removed := s.ownConnection(), s.pgConnection("removed", login(s.db), "")
	old := replaced.saves(s.db)
	removed.saves(s.db)

	start := stopOperator(t)
	replaced.patch("metadata: {finalizers: null}").delete()
	removed.patch("metadata: {finalizers: null}").delete()
	s.pgConnection("db", nil, "")
	start()

	removed.gone()
	s.awaitGone(old)
	require.NotEqual(t, old.Name, replaced.saves(s.db).Name)
}

func TestASecretPointedAtAnotherDatabaseSaysWhatWasLeft(t *testing.T) {
	t.Parallel()
	s, next := newConnectedScene(t, students), newConnectedScene(t, students)
	moved, deleted := s.writer("moved", student("a", "ann", ownDatabase)), s.writer("deleted", student("b", "bob", ownDatabase))
	ledger := moved.synced().Status.LedgerID
	deleted.synced()
	next.exec("INSERT INTO students VALUES ('b', 'theirs')")

	s.secret("db", login(next.db))
	s.awaitEvent("moved", v1.ReasonRowsAbandoned, "another database", "1 row", "public.students", ledger)
	deleted.fails(v1.ReasonRowExists)
	deleted.delete().gone()
	s.awaitEvent("deleted", v1.ReasonRowsAbandoned, "another database", "1 row", ledger)
	next.requireRows(allStudents, "(a,ann,,)", "(b,theirs,,)")
	s.requireRows(allStudents, "(a,ann,,)", "(b,bob,,)")
	require.Empty(t, s.events("moved", v1.ReasonDriftRepaired))

	s.secret("db", login(s.db))
	s.ownConnection().listsAbandoned(deleted.abandonedStudents(1))
}
