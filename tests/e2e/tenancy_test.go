package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

// share opens the scene's connection to the namespaces labelled team=a, and returns one of them. allow is YAML fields.
func (s *scene) share(allow string) (pgConnection, *scene) {
	s.t.Helper()
	c := s.ownConnection().patch("spec: {allow: {namespaceSelector: {matchLabels: {team: a}}, " + allow + "}}")
	return c, s.neighbour("team=a")
}

func TestAllowIsCheckedOnTheResolvedTable(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+`
CREATE SCHEMA private; CREATE SCHEMA flags; ALTER ROLE CURRENT_USER SET search_path = private, public;
CREATE TABLE public.notes (id text PRIMARY KEY); CREATE TABLE private.notes (id text PRIMARY KEY);
CREATE TABLE public."STUDENTS2" (id text PRIMARY KEY); CREATE TABLE flags.ui (id text PRIMARY KEY);
CREATE TABLE private.salaries (id text PRIMARY KEY, name text UNIQUE); INSERT INTO private.salaries VALUES ('s', 'boss');
CREATE TABLE public.grades (id text PRIMARY KEY, teacher text REFERENCES private.salaries);`)
	c, guest := s.share("tables: [public.students, public.students2, public.notes, public.grades, flags.*], adoption: true")
	lookup := "table: grades\nlookups: [{column: teacher, by: name}]\ncolumns: [{name: id, value: g}, {name: teacher, value: boss}]\n"

	allowed := map[string]string{
		"bare": rowIn("students", "bare"), "other-case": rowIn("PUBLIC.Students", "other-case"),
		"wildcard": rowIn("flags.ui", "x"), "qualified": rowIn("public.notes", "x"),
	}
	refused := map[string]string{
		"shadowed":   rowIn("notes", "x"),
		"shouted":    rowIn("PRIVATE.SALARIES", "x"),
		"look-alike": rowIn("STUDENTS2", "x"),
		"absent":     rowIn("private.absent", "x"),
		"ledger":     rowIn("postgreswriter.holders", "1"),
		"observe":    rowIn("salaries", "s", "mode: Observe", "adoptionPolicy: Manage"),
		"output":     rowIn("salaries", "s", "adoptionPolicy: Manage", "output: {configMapName: loot, columns: [name]}"),
		"lookup":     lookup,
		"peek":       lookup + "mode: Observe",
	}
	for _, specs := range []map[string]string{allowed, refused} {
		for name, spec := range specs {
			guest.writer(name, spec+"\n"+c.ref())
		}
	}
	for name := range allowed {
		writer{guest, name}.synced()
	}
	for name := range refused {
		object := writer{guest, name}.fails(v1.ReasonNotAllowed, "spec.allow.tables")
		require.Nil(t, object.Status.Plan, name)
		require.Empty(t, object.Finalizers, name)
	}
	s.requireRows(`SELECT id FROM private.notes UNION ALL SELECT id FROM "STUDENTS2" UNION ALL SELECT id FROM grades
		UNION ALL SELECT id FROM private.salaries`, "(s)")
	guest.requireAbsent(&corev1.ConfigMap{ObjectMeta: guest.meta("loot")})

	// The connection's own namespace is not restricted, and a wider list takes effect at once, except on the ledger.
	s.writer("own", rowIn("salaries", "own", ownDatabase)).synced()
	c.patch("spec: {allow: {tables: ['*']}}")
	writer{guest, "lookup"}.synced()
	writer{guest, "ledger"}.fails(v1.ReasonNotAllowed, "belongs to the ledger")
	s.requireRows("TABLE grades", "(g,s)")
	guest.retire()
}

const referredSeats = `
CREATE TABLE seats (id serial PRIMARY KEY); INSERT INTO seats VALUES (1), (2);
CREATE TABLE tickets (seat integer REFERENCES seats ON DELETE CASCADE);`

func TestAdoptionCascadeAndAdvanceEachNeedTheirPermission(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, referredSeats)
	c, guest := s.share("tables: [seats]")
	manage := guest.writer("manage", rowIn("seats", "1", c.ref(), "adoptionPolicy: Manage"))
	takeOver := guest.writer("take-over", rowIn("seats", "2", c.ref(), "adoptionPolicy: TakeOver"))
	observe := guest.writer("observe", rowIn("seats", "9", c.ref(), "adoptionPolicy: Manage", "mode: Observe"))
	cascade := guest.writer("cascade", rowIn("seats", "3", c.ref(), "deletionPolicy: Cascade"))
	advance := guest.writer("advance", rowIn("seats", "50", c.ref(), "sequencePolicy: Advance"))
	for _, w := range []writer{manage, takeOver, observe} {
		w.fails(v1.ReasonNotAllowed, "spec.allow.adoption")
	}
	cascade.fails(v1.ReasonNotAllowed, "spec.allow.cascade")
	advance.fails(v1.ReasonNotAllowed, "spec.allow.advance")
	s.requireRows("SELECT max(id), (SELECT last_value FROM seats_id_seq) FROM seats", "(2,1)")

	c.patch("spec: {allow: {adoption: true, cascade: true, advance: true}}")
	for _, w := range []writer{manage, takeOver, cascade, advance} {
		w.synced()
	}
	observe.reaches(v1.ConditionReady, v1.ReasonObserved)
	s.requireRows("SELECT last_value FROM seats_id_seq", "(50)")

	// What is withdrawn is withdrawn from the cleanup too.
	s.exec("INSERT INTO tickets VALUES (3)")
	c.patch("spec: {allow: {adoption: false, cascade: false}}")
	takeOver.fails(v1.ReasonNotAllowed)
	manage.patch("spec: {adoptionPolicy: TakeOver}").delete().gone()
	takeOver.delete().gone()
	cascade.delete().blocked(v1.ReasonRowReferenced, "tickets")
	s.requireRows("SELECT id FROM seats ORDER BY id", "(1)", "(2)", "(3)", "(50)")
	s.requireRows("TABLE tickets", "(3)")

	c.patch("spec: {allow: {cascade: true}}")
	cascade.gone()
	s.requireRows("TABLE tickets")
}

func TestANamespacesLabelsAndTheConnectionDecideWhoIsServed(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, guest := s.ownConnection(), s.neighbour("team=b")
	ann := guest.writer("ann", student("a", "ann", c.ref(), "output: {configMapName: ann, columns: [name]}"))
	bob := guest.writer("bob", student("b", "bob", c.ref()))
	ann.fails(v1.ReasonNotAllowed, "does not serve namespace $NS")
	c.patch("spec: {allow: {namespaceSelector: {matchLabels: {team: a}}, tables: [students]}}").connected()
	c.serves(0)
	s.requireRows(allStudents)

	guest.labelNamespace("team", "a")
	ann.synced()
	bob.synced()
	c.serves(2)

	// A healthy writer would not look again for minutes.
	guest.labelNamespace("team", "null")
	ann.fails(v1.ReasonNotAllowed, "does not serve namespace $NS")
	c.serves(0)
	s.exec("UPDATE students SET name = 'private' WHERE id = 'a'")
	ann.patch(renamedStudent("a", "edited")).fails(v1.ReasonNotAllowed)
	require.Equal(t, "ann", guest.kubectl("get", "configmap", "ann", "--output=jsonpath={.data.name}"))
	ann.delete().gone()
	guest.awaitEvent("ann", v1.ReasonRowsAbandoned, "1 row", "no longer serves")
	c.listsAbandoned(ann.abandonedStudents(1))

	guest.labelNamespace("team", "a")
	bob.synced()
	c.patch("spec: {allow: {tables: [other]}}")
	bob.fails(v1.ReasonNotAllowed, "does not allow table")
	bob.delete().gone()
	guest.awaitEvent("bob", v1.ReasonRowsAbandoned, "1 row", "no longer allowed")
	c.listsAbandoned(ann.abandonedStudents(1), bob.abandonedStudents(1))
	s.requireRows(allStudents, "(a,private,,)", "(b,bob,,)")
}

// Deletions that are seen together share their reading of the connection, but no later one may.
func TestADeletionHeedsWhatWasWithdrawnJustBeforeIt(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, guest := s.share("tables: [students]")
	ann, bob := guest.writer("ann", student("a", "ann", c.ref())), guest.writer("bob", student("b", "bob", c.ref()))
	ann.synced()
	bob.synced()

	ann.delete().gone()
	c.patch("spec: {allow: {tables: [other]}}")
	bob.delete().gone()
	s.requireRows(allStudents, "(b,bob,,)")
}

func TestAMistypedAllowListNeitherAbandonsRowsNorAdmitsStrangers(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, guest := s.share("tables: [students]")
	ann := guest.writer("ann", student("a", "ann", c.ref()))
	ann.synced()

	c.patch("spec: {allow: {tables: ['stud*']}}").reaches(v1.ConditionStalled, v1.ReasonInvalidSpec)
	ann.delete().blocked(v1.ReasonInvalidConnection, "stud*")
	stranger := s.neighbour().writer("stranger", student("b", "bob", c.ref()), v1.CleanupFinalizer)
	stranger.fails(v1.ReasonNotAllowed)
	c.serves(1)

	c.delete().inUse("/ann. They are being deleted", "kubectl describe")
	c.runWayOut()
	c.patch("spec: {allow: {tables: [students]}}").gone()
	s.requireRows(allStudents)

	// Nobody can tell any more whether it had rows, so it asks.
	stranger.fails(v1.ReasonConnectionNotFound)
	stranger.delete().blocked(v1.ReasonConnectionNotFound, "kubectl patch")
	stranger.runWayOut()
	stranger.gone()
}

func TestATenantCannotReadOrChangeAnothersRows(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	c, victim := s.share("tables: [students]")
	rival := s.neighbour("team=a")
	private := canary.Plant("private-" + victim.namespace)
	s.exec("INSERT INTO students VALUES ('app', '" + private + "')")
	victim.secret("name", map[string]string{"name": private})
	fromSecret := func(id, secret, key string) string {
		return fmt.Sprintf("table: students\n%s\ncolumns: [{name: id, value: %s}, {name: name, valueFrom: {secretKeyRef: {name: %s, key: %s}}}]",
			c.ref(), id, secret, key)
	}
	victim.writer("ann", fromSecret("a", "name", "name")).synced()
	before := s.query("SELECT xmin, * FROM students ORDER BY id")

	const loot = "output: {configMapName: loot, columns: [name]}"
	namesake := rival.writer("ann", student("a", "mine", c.ref(), loot))
	namesake.fails(v1.ReasonRowConflict)
	rival.writer("application", rowIn("students", "app", c.ref(), loot)).fails(v1.ReasonRowExists)
	require.Nil(t, rival.writer("peek", student("a", "guess", c.ref(), "mode: Observe")).fails(v1.ReasonRowConflict).Status.Plan)
	rival.writer("their-secret", fromSecret("b", "name", "name")).fails(v1.ReasonSourceNotFound, "namespace $NS")
	rival.writer("hosts-secret", fromSecret("c", "db", "password")).fails(v1.ReasonSourceNotFound, "namespace $NS")

	// Not even the right to adopt reaches a row that a living writer holds.
	c.patch("spec: {allow: {adoption: true}}").connected()
	namesake.patch("spec: {adoptionPolicy: TakeOver}").fails(v1.ReasonRowConflict)
	rival.requireAbsent(&corev1.ConfigMap{ObjectMeta: rival.meta("loot")})

	// Nor does a finalizer of its own making start a cleanup of someone else's rows.
	namesake.patch("metadata: {finalizers: [" + v1.CleanupFinalizer + "]}")
	rival.removeWriters()
	rival.awaitWriters(0, "")
	s.requireRows("SELECT xmin, * FROM students ORDER BY id", before...)
}

func TestAConnectionCannotNameASecretElsewhere(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	tenant := s.neighbour()
	for spec, refusal := range map[string]string{
		"secretRef: {name: db, namespace: " + s.namespace + "}":                                    "unknown field",
		"secretRef: {name: " + s.namespace + "/db}":                                                "spec.secretRef.name",
		"secretRef: {name: db}, tls: {clientSecretRef: {name: ../" + s.namespace + "/secrets/db}}": "spec.tls.clientSecretRef.name",
	} {
		manifest := "{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: db}, spec: {" + spec + "}}"
		_, err := tenant.tryKubectl("---\n"+manifest, "create", "--filename=-")
		require.ErrorContains(t, err, refusal)
	}

	// A namesake shares neither the Secret nor the pool of a connection that works.
	s.ownConnection().connected()
	c := tenant.pgConnection("db", nil, "")
	c.reaches(v1.ConditionReady, v1.ReasonSourceNotFound, "namespace $NS")
	w := tenant.writer("ann", student("a", "ann", ownDatabase))
	w.fails(v1.ReasonSourceNotFound)
	w.delete().gone()
	c.delete().gone()
	s.requireRows(allStudents)
}
