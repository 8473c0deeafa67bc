package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

func TestKstatusReadsEveryState(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	start := stopOperator(t)
	w := s.writer("ann", student("a", "ann"), foreignFinalizer)
	is := func(want kstatus.Status, phase v1.WriterPhase, object *v1.PostgresWriter) {
		t.Helper()
		require.Equal(t, want, verdict(object))
		require.Equal(t, phase, object.Status.Phase)
	}
	is(kstatus.InProgressStatus, v1.WriterPending, w.get())
	start()
	is(kstatus.CurrentStatus, v1.WriterSynced, w.synced())

	start = stopOperator(t)
	is(kstatus.InProgressStatus, v1.WriterSynced, w.patch("spec: {table: $SCHEMA.missing}").get())
	start()
	is(kstatus.InProgressStatus, v1.WriterFailed, w.fails(v1.ReasonTableNotFound))
	is(kstatus.FailedStatus, v1.WriterFailed, w.patch("spec: {table: a.b.c}").fails(v1.ReasonInvalidSpec))
	w.patch("spec: {table: $SCHEMA.students, columns: [{name: id, value: a}, {name: age, value: old}]}")
	is(kstatus.FailedStatus, v1.WriterFailed, w.fails(v1.ReasonInvalidValue, "age", "integer"))
	is(kstatus.CurrentStatus, v1.WriterSuspended, w.patch("spec: {suspend: true}").reaches(v1.ConditionReady, v1.ReasonSuspended))
	w.patch(`spec: {suspend: false, mode: Observe, columns: [{name: id, value: a}, {name: age, value: "9"}]}`)
	is(kstatus.CurrentStatus, v1.WriterObserved, w.reaches(v1.ConditionDrifted, v1.ReasonObserved))
	is(kstatus.TerminatingStatus, v1.WriterDeleting, w.delete().reaches(v1.ConditionReady, v1.ReasonDeleting))
	s.requireRows(allStudents, "(a,ann,,)")
}

func TestAWriterRecoversByItselfWhenItsTableAppears(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	w := s.writer("ann", student("a", "ann"))
	w.fails(v1.ReasonTableNotFound, "$SCHEMA.students")
	s.awaitEvent("ann", v1.ReasonTableNotFound)

	s.exec(students)
	w.synced()
	s.requireRows(allStudents, "(a,ann,,)")
	s.awaitEvent("ann", v1.ReasonRecovered, "TableNotFound")
	require.Len(t, s.events("ann", v1.ReasonTableNotFound), 1, "retries add no events")
}

func TestALockedTableStallsNoOtherWriter(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+"CREATE TABLE alumni (LIKE students INCLUDING ALL)")
	lock := s.session()
	_, err := lock.Exec(t.Context(), "BEGIN; LOCK TABLE students")
	require.NoError(t, err)

	// More than the operator has workers.
	var stalled []writer
	for i := range 24 {
		stalled = append(stalled, s.writer(fmt.Sprint("stalled-", i), student(fmt.Sprint(i), "ann", ownDatabase, "interval: 2s")))
	}
	s.writer("free", ownDatabase+"\ntable: alumni\ncolumns: [{name: id, value: a}]").synced()
	for _, w := range stalled {
		w.fails(v1.ReasonTableLocked)
	}

	_, err = lock.Exec(t.Context(), "ROLLBACK")
	require.NoError(t, err)
	for _, w := range stalled {
		w.synced()
		w.patch("spec: {interval: 1h}")
	}
	s.requireRows("SELECT count(*) FROM students", "(24)")
}

func TestAWrongPasswordIsReportedWithoutShowingIt(t *testing.T) {
	suite.Alone(t)
	wrong := box(t).Database
	wrong.Password = canary.Plant("wrong-password-7f3a")
	restartOperator(t, "DATABASE_URL="+wrong.URL())
	s := newScene(t, students)
	s.writer("ann", student("a", "ann")).fails(v1.ReasonAuthenticationFailed, "password")
	s.awaitEvent("ann", v1.ReasonAuthenticationFailed)

	require.NoError(t, canary.Search("the log", box(t).Operator.Logs()))
	require.NoError(t, canary.Search("a status or event", s.kubectl("get", "pgw,events", "--output=yaml")))
	require.Contains(t, box(t).Operator.Logs(), "AuthenticationFailed")
}
