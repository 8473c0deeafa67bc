package e2e

import (
	"hash/fnv"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A sync sees the same when its cache has not yet heard that the sync before it took the finalizer back.
func TestASyncWhoseFinalizerHasGoneWritesNothingThroughAClosingConnection(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+"; ALTER TABLE students ADD CONSTRAINT closed CHECK (id <> 'late')")
	keeper := s.writer("keeper", student("keeper", "ann", ownDatabase))
	keeper.synced()
	late := s.writer("late", student("late", "bob", ownDatabase))
	require.Contains(t, late.fails(v1.ReasonConstraintViolation).Finalizers, v1.CleanupFinalizer)
	connection := s.ownConnection().delete()
	connection.inUse("late")

	// The writer's lock stops a sync after it has read the writer.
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

// The connection finds no writer with a finalizer, and goes. The writer, which saw it open, then has to back out.
// It runs alone, because the connection has to go before the writer's request times out.
func TestAWriterWhoseConnectionGoesAsItGetsItsFinalizerWritesNothingAndBlocksNothing(t *testing.T) {
	suite.Alone(t)
	s := newConnectedScene(t, students)
	connection := s.ownConnection()
	connection.connected()
	w := s.writer("ann", student("a", "ann", ownDatabase, "suspend: true"))
	awaitHeld, release := w.holdInAdmission(func(r *admissionv1.AdmissionRequest) bool { return r.UserInfo.Username == sandbox.OperatorUser })
	w.patch("spec: {suspend: false}")
	awaitHeld()
	connection.delete().gone()
	release()

	require.Empty(t, w.fails(v1.ReasonConnectionNotFound, "does not exist").Finalizers)
	patches := slices.DeleteFunc(s.operatorWrites(), func(write sandbox.Write) bool {
		return write.Name != w.name || write.Subresource != "" || write.Code != http.StatusOK
	})
	require.Len(t, patches, 2, "the finalizer is to be stored, and taken back")
	w.delete().gone()
	s.requireRows(allStudents)
}
