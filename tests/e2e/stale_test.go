package e2e

import (
	"hash/fnv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// A pass sees the same when its cache has not yet heard that the pass before it took the finalizer back.
func TestAPassWhoseFinalizerHasGoneWritesNothingThroughAClosingConnection(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+"; ALTER TABLE students ADD CONSTRAINT closed CHECK (id <> 'late')")
	keeper := s.writer("keeper", student("keeper", "ann", ownDatabase))
	keeper.synced()
	late := s.writer("late", student("late", "bob", ownDatabase))
	require.Contains(t, late.fails(v1.ReasonConstraintViolation).Finalizers, v1.CleanupFinalizer)
	connection := s.ownConnection().delete()
	connection.inUse("late")

	// The writer's lock stops a pass after it has read the writer.
	owner := fnv.New32a()
	_, _ = owner.Write([]byte(s.kubectl("get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}") + "/" + s.namespace + "/late"))
	lock := s.session()
	_, err := lock.Exec(t.Context(), "SELECT pg_advisory_lock(1346852609, $1::oid::int4)", owner.Sum32())
	require.NoError(t, err)
	s.exec("ALTER TABLE students DROP CONSTRAINT closed")
	late.requestSync()
	s.awaitRows("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", "(1)")
	late.patch(`{"metadata": {"finalizers": null}}`)
	require.NoError(t, lock.Close(t.Context()))

	require.Empty(t, late.fails(v1.ReasonConnectionNotFound, "is being deleted").Finalizers)
	keeper.delete().gone()
	connection.gone()
	s.requireRows(allStudents)
}

// For a second, a new writer in any replica may go by an answer in which the connection was still open.
func TestADeletedConnectionOutlastsEveryAnswerThatShowedItOpen(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	ann := s.writer("ann", student("a", "ann", ownDatabase))
	ann.synced()
	ann.delete().gone()

	start := time.Now()
	s.ownConnection().delete().gone()
	require.Greater(t, time.Since(start), time.Second)
}
