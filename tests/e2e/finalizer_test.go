package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func (w writer) awaitFinalizers(want ...string) {
	w.t.Helper()
	w.await(func() error {
		if got := w.get().Finalizers; !slices.Equal(got, want) {
			return fmt.Errorf("the finalizers are %q, want %q", got, want)
		}
		return nil
	})
}

func TestAWriterDeletedWhileTheOperatorIsDownIsCleanedUpAfterwards(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()

	start := stopOperator(t)
	require.NotNil(t, w.delete().get().DeletionTimestamp)
	s.requireRows(allStudents, "(a,ann,,)")

	start()
	w.gone()
	s.requireRows(allStudents)
}

func TestDeletionsWhileTheDatabaseIsDown(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	waits, freed := s.writer("waits", student("a", "ann")), s.writer("freed", student("b", "bob"))
	neverWrote := s.writer("never-wrote", "table: $SCHEMA.missing\ncolumns: [{name: id, value: c}]")
	waits.synced()
	freed.synced()
	neverWrote.fails(v1.ReasonTableNotFound)

	start := stopPostgres(t)
	neverWrote.delete().gone()
	waits.delete().blocked(v1.ReasonDatabaseUnavailable, "refuses connections", "kubectl patch")
	s.awaitEvent("waits", v1.ReasonDatabaseUnavailable, "kubectl patch")
	freed.delete().blocked(v1.ReasonDatabaseUnavailable)
	freed.runWayOut()
	freed.gone()
	s.awaitEvent("freed", v1.ReasonRowsAbandoned, "1 row", "$SCHEMA.students")

	start()
	waits.gone()
	s.requireRows(allStudents, "(b,bob,,)")
}

func TestAReferencedRowBlocksItsDeletionUntilItIsFree(t *testing.T) {
	t.Parallel()
	s := newScene(t, students+"CREATE TABLE grades (student text REFERENCES students ON DELETE CASCADE)")
	w := s.writer("ann", student("a", "ann", "interval: 1s"))
	w.synced()
	s.exec("INSERT INTO grades VALUES ('a')")

	w.delete().blocked(v1.ReasonRowReferenced, "id=a", "$SCHEMA.grades")
	s.requireRows("TABLE grades", "(a)")
	s.exec("DELETE FROM grades")
	w.gone()
	s.requireRows(allStudents)
}

func TestADroppedTableCountsAsClean(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()

	s.exec("DROP TABLE students;" + students + "INSERT INTO students VALUES ('a', 'ann')")
	w.delete().gone()
	s.requireRows(allStudents, "(a,ann,,)")
}

func TestAnotherControllersFinalizerSurvivesAndOursComesBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"), foreignFinalizer)
	require.Equal(t, []string{foreignFinalizer, v1.CleanupFinalizer}, w.synced().Finalizers)

	w.patch("metadata: {finalizers: ["+foreignFinalizer+"]}").awaitFinalizers(foreignFinalizer, v1.CleanupFinalizer)

	object := w.delete().reaches(v1.ConditionReady, v1.ReasonDeleting, foreignFinalizer)
	require.Equal(t, []string{foreignFinalizer}, object.Finalizers)
	s.requireRows(allStudents)
	w.patch("metadata: {finalizers: null}").gone()
}

func TestTheFinalizerComesBackFromTheLedgerAlone(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()

	start := stopOperator(t)
	w.patch("metadata: {finalizers: null}")
	s.kubectl("patch", "pgw", "ann", "--subresource=status", "--type=json", `--patch=[{"op":"remove","path":"/status"}]`)
	require.Zero(t, w.get().Status.Rows)
	start()

	require.Equal(t, []string{v1.CleanupFinalizer}, w.synced().Finalizers)
}

func TestAllowedFinalizersStripsTheOthers(t *testing.T) {
	suite.Alone(t)
	restartOperator(t, "--allowed-finalizers="+foreignFinalizer)
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"), "example.org/stray", foreignFinalizer, "example.k8s.io/own", "notk8s.io/stray")
	w.synced()
	w.awaitFinalizers(foreignFinalizer, "example.k8s.io/own", v1.CleanupFinalizer)

	w.patch("metadata: {finalizers: [example.org/stray, " + v1.CleanupFinalizer + "]}").awaitFinalizers(v1.CleanupFinalizer)
	w.delete().gone()
	s.requireRows(allStudents)
}

func TestADamagedWriterAbandonsItsRows(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()
	_, err := s.tryKubectl("", "patch", "pgw", "ann", "--type=merge", `--patch={"spec":{"columns":null}}`)
	require.ErrorContains(t, err, "neither columns nor rows")

	// Without the operator there is no webhook to refuse it.
	start := stopOperator(t)
	w.patch("spec: {columns: null}")
	start()
	w.fails(v1.ReasonInvalidSpec, "neither columns nor rows")

	w.delete().gone()
	s.awaitEvent("ann", v1.ReasonRowsAbandoned, "1 row")
	s.requireRows(allStudents, "(a,ann,,)")
}
