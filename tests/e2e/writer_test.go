package e2e

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

// writer is a PostgresWriter that a test acts on, as a user would.
type writer struct {
	*scene
	name string
}

// writer creates a v1 writer from the YAML of its spec.
func (s *scene) writer(name, spec string, finalizers ...string) writer {
	s.t.Helper()
	object := &v1.PostgresWriter{ObjectMeta: s.meta(name)}
	object.Finalizers = finalizers
	require.NoError(s.t, yaml.UnmarshalStrict([]byte(s.expand(spec)), &object.Spec))
	s.create(object)
	return writer{s, name}
}

// get also holds every status that a test sees to the conventions.
func (w writer) get() *v1.PostgresWriter {
	w.t.Helper()
	object := &v1.PostgresWriter{}
	require.NoError(w.t, kube(w.t).Get(w.t.Context(), w.key(w.name), object))
	require.NoError(w.t, canary.SearchJSON("a status", object.Status))
	require.NoError(w.t, checkConventions(object), "status: %+v", object.Status)
	return object
}

// patch merges YAML into the writer, such as "spec: {suspend: true}".
func (w writer) patch(change string) writer {
	w.t.Helper()
	w.mergeInto(w.object(), change)
	return w
}

func (w writer) object() *v1.PostgresWriter { return &v1.PostgresWriter{ObjectMeta: w.meta(w.name)} }

func (w writer) requestSync() writer {
	w.t.Helper()
	return w.patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", v1.SyncRequestedAtAnnotation, time.Now().Format(time.RFC3339Nano)))
}

func (w writer) declares(rows string) writer {
	w.t.Helper()
	return w.patch(fmt.Sprintf("spec: {rows: {yaml: %q}}", rows))
}

func (w writer) delete(options ...client.DeleteOption) writer {
	w.t.Helper()
	require.NoError(w.t, kube(w.t).Delete(w.t.Context(), w.object(), options...))
	return w
}

func (w writer) gone() {
	w.t.Helper()
	w.awaitGone(w.object())
}

func (w writer) synced() *v1.PostgresWriter {
	w.t.Helper()
	return w.reaches(v1.ConditionReady, v1.ReasonSynced)
}

// fails waits for a failure whose message has all the parts.
func (w writer) fails(reason v1.Reason, parts ...string) *v1.PostgresWriter {
	w.t.Helper()
	object := w.reaches(v1.ConditionReady, reason, parts...)
	require.Equal(w.t, v1.WriterFailed, object.Status.Phase)
	return object
}

// stalls waits for a failure that only a change of the spec can end.
func (w writer) stalls(reason v1.Reason, parts ...string) {
	w.t.Helper()
	conditions := w.fails(reason, parts...).Status.Conditions
	require.True(w.t, meta.IsStatusConditionTrue(conditions, string(v1.ConditionStalled)), "%+v", conditions)
}

// keepsTrying waits for a failure that may end without a change of the spec.
func (w writer) keepsTrying(reason v1.Reason, parts ...string) {
	w.t.Helper()
	conditions := w.fails(reason, parts...).Status.Conditions
	require.True(w.t, meta.IsStatusConditionTrue(conditions, string(v1.ConditionReconciling)), "%+v", conditions)
}

func (w writer) blocked(reason v1.Reason, parts ...string) {
	w.t.Helper()
	w.reaches(v1.ConditionDeletionBlocked, reason, parts...)
}

// reaches waits until the status of the present spec has a condition with the reason and all the parts.
func (w writer) reaches(kind v1.ConditionType, reason v1.Reason, parts ...string) (object *v1.PostgresWriter) {
	w.t.Helper()
	w.await(func() error {
		object = w.get()
		return w.hasCondition(object, object.Status.Conditions, kind, reason, parts)
	})
	return object
}

func (w writer) runWayOut() {
	w.t.Helper()
	w.pasteWayOut(w.get().Status.Conditions)
}
