package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

func oldManifest(name string, age int) string {
	return fmt.Sprintf(`
apiVersion: db.postgreswriter.io/v1alpha1
kind: PostgresWriter
metadata: {name: sample}
spec: {table: $SCHEMA.students, name: %q, age: %d, country: canada}`, name, age)
}

func TestAStudentLivesThroughV1alpha1(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	w := writer{s, "sample"}

	s.apply(oldManifest("alex", 23))
	object := w.synced()
	s.requireRows(allStudents, "($NS/sample,alex,23,canada)")
	require.Equal(t, []string{v1.CleanupFinalizer}, object.Finalizers)
	require.Equal(t, v1.AdoptionTakeOver, object.Spec.AdoptionPolicy)
	require.EqualValues(t, 1, object.Status.Rows)
	require.EqualValues(t, 1, object.Status.LastChange.Inserted)

	s.apply(oldManifest("alex", 0))
	require.EqualValues(t, 1, w.synced().Status.LastChange.Updated)
	s.requireRows(allStudents, "($NS/sample,alex,0,canada)")
	require.Regexp(t, `sample .*Synced`, s.kubectl("get", "pgw"))
	require.Regexp(t, `sample .*Synced`, s.kubectl("get", "postgreswriter-all"))
	s.kubectl("wait", "--for=condition=Ready", "postgreswriters.v1alpha1.db.postgreswriter.io/sample")

	old := &v1alpha1.PostgresWriter{ObjectMeta: s.meta("sample")}
	require.NoError(t, kube(t).Delete(t.Context(), old))
	w.gone()
	s.requireRows(allStudents)
}

func TestAStudentLivesThroughV1(t *testing.T) {
	t.Parallel()
	s := newScene(t, students+"ALTER TABLE students ALTER country SET DEFAULT 'peru', ALTER age SET DEFAULT 18")
	w := s.writer("sam", `
table: $SCHEMA.students
columns:
- {name: id, valueFrom: {identity: Name}}
- {name: name, valueFrom: {identity: Namespace}}
- {name: age, isNull: true}`)
	w.synced()
	s.requireRows(allStudents, "(sam,$NS,,peru)")

	s.exec("UPDATE students SET country = 'chile'")
	w.patch(`spec: {columns: [{name: id, value: sam}, {name: name, value: ""}, {name: age, value: "31"}]}`).synced()
	s.requireRows(allStudents, `(sam,"",31,chile)`)
	require.Empty(t, s.events("sam", v1.ReasonDriftRepaired), "an edit is no drift")

	w.delete().gone()
	s.requireRows(allStudents)
	s.requireRows("SELECT id FROM postgreswriter.holders WHERE namespace = '$NS'")
}

func TestAnOldManifestCannotDropV1Settings(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	s.apply(oldManifest("alex", 23))
	w := writer{s, "sample"}
	w.patch("spec: {deletionPolicy: Retain}").synced()

	// The operator's own writes may come between kubectl's read and its replace.
	s.await(func() error {
		_, err := s.tryKubectl(oldManifest("alex", 24), "replace", "--filename=-")
		if err == nil || !s.mentions(err.Error(), []string{"spec.v1"}) {
			return fmt.Errorf("kubectl replace was not refused for spec.v1: %w", err)
		}
		return nil
	})
	s.apply(oldManifest("alex", 25))
	require.Equal(t, v1.DeletionRetain, w.synced().Spec.DeletionPolicy)

	w.delete().gone()
	s.requireRows(allStudents, "($NS/sample,alex,25,canada)")
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	s := newScene(t, students+"INSERT INTO students (id) VALUES ('theirs')")
	w := writer{s, "sample"}
	for _, name := range []string{"O'Brien", "x'); DROP TABLE students; --", `? @name $1 %s \ "`} {
		s.apply(oldManifest(name, 23))
		w.synced()
		var stored string
		require.NoError(t, s.session().QueryRow(t.Context(), "SELECT name FROM students WHERE id <> 'theirs'").Scan(&stored))
		require.Equal(t, name, stored)
	}

	w.patch(`spec: {table: "students; DELETE FROM students"}`).fails(v1.ReasonTableNotFound, "DELETE FROM students")
	w.patch(`spec: {table: '$SCHEMA.students" WHERE true --'}`).fails(v1.ReasonTableNotFound, "WHERE true")
	s.writer("column", "table: $SCHEMA.students\ncolumns: [{name: 'id) VALUES (1); --', value: a}]").
		fails(v1.ReasonColumnNotFound, "VALUES (1)")
	s.requireRows("SELECT count(*) FROM students", "(2)")
}

func TestDriftIsRepairedAndAnnounced(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	s.writer("timed", student("a", "ann", "interval: 1s")).synced()
	asked := s.writer("asked", student("b", "bob", "interval: 10h"))
	asked.synced()

	s.exec("UPDATE students SET name = 'changed', age = 40 WHERE id = 'a'")
	s.awaitRows(allStudents, "(a,ann,40,)", "(b,bob,,)")
	s.awaitEvent("timed", v1.ReasonDriftRepaired, "updated 1")

	s.exec("DELETE FROM students WHERE id = 'b'")
	asked.requestSync()
	s.awaitRows(allStudents, "(a,ann,40,)", "(b,bob,,)")
	s.awaitEvent("asked", v1.ReasonDriftRepaired, "inserted 1")
}

func TestARowMovesWithItsKeyAndItsTable(t *testing.T) {
	t.Parallel()
	s := newScene(t, students+"ALTER TABLE students ADD UNIQUE (name); CREATE TABLE alumni (LIKE students INCLUDING ALL)")
	w := s.writer("ann", student("a", "ann"))
	w.synced()

	w.patch("spec: {columns: [{name: id, value: b}, {name: name, value: ann}]}").synced()
	s.requireRows(allStudents, "(b,ann,,)")

	require.Equal(t, s.schema+".alumni", w.patch("spec: {table: $SCHEMA.alumni}").synced().Status.Table)
	s.requireRows(allStudents)
	s.requireRows("TABLE alumni", "(b,ann,,)")

	w.patch("spec: {table: $SCHEMA.missing}").fails(v1.ReasonTableNotFound)
	s.requireRows("TABLE alumni", "(b,ann,,)")
	w.delete().gone()
	s.requireRows("TABLE alumni")
}

func TestASuspendedWriterTouchesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()

	w.patch("spec: {suspend: true, columns: [{name: id, value: a}, {name: name, value: anna}]}")
	require.Equal(t, v1.WriterSuspended, w.reaches(v1.ConditionReady, v1.ReasonSuspended).Status.Phase)
	w.delete(client.PropagationPolicy("Background")).blocked(v1.ReasonSuspended, `{"spec":{"suspend":false}}`)
	s.requireRows(allStudents, "(a,ann,,)")

	w.patch("spec: {suspend: false}").gone()
	s.requireRows(allStudents)
}
