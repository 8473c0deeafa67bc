package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// newQueueScene has an operator with one worker, which takes what it finds at its start in the order of the names.
func newQueueScene(t *testing.T, ddl string) *scene {
	t.Helper()
	restartOperator(t, "--max-concurrent-reconciles=1")
	s := newConnectedScene(t, students+ddl)
	first := s.writer("first", student("first", "first", ownDatabase))
	first.synced()
	first.delete().gone()
	return s
}

// queueUp does something while the operator is stopped.
func (s *scene) queueUp(work func()) {
	s.t.Helper()
	start := stopOperator(s.t)
	work()
	start()
}

func (s *scene) queueDeletions(all []writer) {
	s.t.Helper()
	s.queueUp(func() {
		for _, w := range all {
			w.delete()
		}
	})
}

// students creates a writer for each id, and named after it.
func (s *scene) students(ids ...string) (all []writer) {
	s.t.Helper()
	for _, id := range ids {
		all = append(all, s.writer(id, student(id, "ann", ownDatabase)))
	}
	return all
}

func TestQueuedWritersEachReportForThemselvesInTwoWrites(t *testing.T) {
	suite.Alone(t)
	s := newQueueScene(t, "")
	inserted, deleted := `postgreswriter_rows_written_total{action="insert"}`, `postgreswriter_rows_written_total{action="delete"}`
	var all []writer
	s.queueUp(func() {
		for n := range 10 {
			all = append(all, s.writer(fmt.Sprint("w", n), student(fmt.Sprint(n), "ann", ownDatabase)))
		}
	})
	for _, w := range all {
		object := w.synced()
		require.Equal(t, []string{v1.CleanupFinalizer}, object.Finalizers)
		require.EqualValues(t, 1, object.Status.Rows)
		require.EqualValues(t, 1, object.Status.LastChange.Inserted)
	}
	s.await(func() error {
		writes := slices.DeleteFunc(s.operatorWrites(), func(w sandbox.Write) bool {
			return w.Resource != "postgreswriters" || w.Name == "first"
		})
		if len(writes) != 2*len(all) {
			return fmt.Errorf("not two writes for each writer: %v", writes)
		}
		return nil
	})
	s.requireRows("SELECT count(*) FROM students", "(10)")
	require.InDelta(t, 10, s.series()[inserted], 0)

	s.queueDeletions(all)
	for _, w := range all {
		w.gone()
	}
	s.requireRows(allStudents)
	s.requireRows("TABLE postgreswriter.claims")
	require.InDelta(t, 10, s.series()[deleted], 0)
}

func TestAQueuedWriterThatFailsHoldsBackNoOther(t *testing.T) {
	suite.Alone(t)
	s := newQueueScene(t, `ALTER TABLE students ADD CHECK (id <> 'c');
		CREATE TABLE desks (student text REFERENCES students ON DELETE CASCADE)`)
	var all []writer
	s.queueUp(func() { all = s.students("a", "b", "c", "d") })
	all[2].fails(v1.ReasonConstraintViolation)
	for _, w := range []writer{all[0], all[1], all[3]} {
		require.EqualValues(t, 1, w.synced().Status.LastChange.Inserted)
	}

	s.exec("INSERT INTO desks VALUES ('b')")
	s.queueDeletions(all)
	all[1].blocked(v1.ReasonRowReferenced)
	for _, w := range []writer{all[0], all[2], all[3]} {
		w.gone()
	}
	s.requireRows("SELECT id FROM students UNION ALL TABLE desks", "(b)", "(b)")
	all[1].runWayOut()
	all[1].gone()
}

func TestQueuedWritersKeepTheirOwnPolicies(t *testing.T) {
	suite.Alone(t)
	s := newQueueScene(t, "INSERT INTO students (id) VALUES ('managed')")
	taken := s.writer("a", student("a", "ann", ownDatabase, "adoptionPolicy: TakeOver"))
	taken.synced()
	changes := map[string]string{
		"retained": "deletionPolicy: Retain", "managed": "adoptionPolicy: Manage", "observed": "mode: Observe", "suspended": "suspend: true",
	}
	for id := range changes {
		s.writer(id, student(id, "ann", ownDatabase, "adoptionPolicy: TakeOver")).synced()
	}
	s.queueUp(func() {
		taken.delete()
		for id, change := range changes {
			writer{s, id}.patch("spec: {" + change + "}").delete()
		}
	})
	for _, id := range []string{"a", "retained", "managed", "observed"} {
		writer{s, id}.gone()
	}
	writer{s, "suspended"}.blocked(v1.ReasonSuspended)
	writer{s, "suspended"}.patch("spec: {deletionPolicy: Retain}").gone()
	s.requireRows("SELECT id FROM students ORDER BY id", "(managed)", "(observed)", "(retained)", "(suspended)")
}

func TestAQueuedDeletionThatIsChangedAtTheLastMomentKeepsItsRow(t *testing.T) {
	suite.Alone(t)
	s := newQueueScene(t, "")
	w := s.students("b")[0]
	w.synced()
	// This stops the cleanup after it has read the writer, and before it confirms that.
	lock := s.session()
	s.queueUp(func() {
		w.delete()
		_, err := lock.Exec(t.Context(), "BEGIN; LOCK postgreswriter.claims")
		require.NoError(t, err)
	})
	s.awaitRows(`SELECT count(*) > 0 FROM pg_locks waiting JOIN pg_locks held USING (pid)
		WHERE NOT waiting.granted AND held.locktype = 'advisory'`, "(t)")
	w.patch("spec: {deletionPolicy: Retain}")
	require.NoError(t, lock.Close(t.Context()))
	w.gone()
	s.requireRows("SELECT id FROM students", "(b)")
}
