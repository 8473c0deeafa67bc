package faults

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// scene is one test's namespace, and the database behind its PostgresConnection db.
type scene struct {
	*application
	namespace string
	// proxy is nil if the connection takes another way.
	proxy *proxy
}

// newScene puts a proxy between the operator and a new database.
func newScene(t *testing.T) *scene {
	t.Helper()
	app := newApplication(t, box(t).Postgres)
	through := newProxy(t, app.owner)
	s := newSceneThrough(app, through.login)
	s.proxy = through
	return s
}

// newSceneThrough ends by deleting all writers and the connection, which must leave no claim and no session.
func newSceneThrough(app *application, login sandbox.Database) *scene {
	t := app.t
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "faults-"}}
	require.NoError(t, kube(t).Create(t.Context(), namespace))
	s := &scene{application: app, namespace: namespace.Name}
	s.create(&corev1.Secret{ObjectMeta: s.meta("hook"), StringData: map[string]string{"token": token}})
	s.create(s.credentials(login))
	s.create(&v1.PostgresConnection{ObjectMeta: s.meta("db"), Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: "db"}}})
	t.Cleanup(s.finish)
	return s
}

func (s *scene) finish() {
	// A failed test stops its proxy, whose port may then become another's: the operator must not keep calling it.
	defer func() {
		if err := kube(s.t).Delete(s.ctx, &corev1.Secret{ObjectMeta: s.meta("db")}); client.IgnoreNotFound(err) != nil {
			s.t.Error(err)
		}
		if s.t.Failed() {
			s.t.Log("the operator's log:\n" + sandbox.Tail(box(s.t).Operator.LogsAbout(s.namespace), 20))
			sandboxtest.DeleteAll(s.t, kube(s.t), s.namespace, &v1.PostgresWriterList{})
		}
	}()
	if s.t.Failed() {
		return
	}
	_, err := canary.Scrape(s.ctx, box(s.t).Operator)
	require.NoError(s.t, err)
	sandboxtest.DeleteAll(s.t, kube(s.t), s.namespace, &v1.PostgresWriterList{})
	s.awaitWriters("none to be left", func(all []v1.PostgresWriter) bool { return len(all) == 0 })
	s.requireRows("TABLE postgreswriter.claims")
	connection := &v1.PostgresConnection{ObjectMeta: s.meta("db")}
	require.NoError(s.t, kube(s.t).Get(s.ctx, client.ObjectKeyFromObject(connection), connection))
	require.NoError(s.t, canary.SearchJSON("a status", connection.Status))
	require.NoError(s.t, kube(s.t).Delete(s.ctx, connection))
	s.awaitRows("SELECT state, query FROM " + operatorSessions)
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) create(object client.Object) {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Create(s.ctx, object))
}

func (s *scene) credentials(login sandbox.Database) *corev1.Secret {
	canary.Plant(login.Password)
	data := login.SecretData()
	data["sslmode"] = "disable"
	return &corev1.Secret{ObjectMeta: s.meta("db"), StringData: data}
}

// writer declares rows of table plans. Its interval is too long to help a recovery.
func (s *scene) writer(name, rows string) *v1.PostgresWriter {
	return &v1.PostgresWriter{ObjectMeta: s.meta(name), Spec: v1.PostgresWriterSpec{
		ConnectionRef: &v1.ConnectionReference{Name: "db"}, Table: "plans", Key: []string{"code"}, Interval: "1h",
		Columns: []v1.Column{{Name: "token", ValueFrom: &v1.ValueSource{SecretKeyRef: &v1.KeyReference{Name: "hook", Key: "token"}}}},
		Rows:    &v1.RowSource{YAML: rows},
	}}
}

func (s *scene) patch(name, spec string) {
	s.t.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))
	require.NoError(s.t, kube(s.t).Patch(s.ctx, &v1.PostgresWriter{ObjectMeta: s.meta(name)}, patch))
}

func (s *scene) declare(name, rows string) {
	s.t.Helper()
	s.patch(name, fmt.Sprintf(`{"rows": {"yaml": %q}}`, rows))
}

func (s *scene) remove(name string) {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Delete(s.ctx, &v1.PostgresWriter{ObjectMeta: s.meta(name)}))
}

// awaitWriters returns the namespace's writers, by name, once they are as wanted.
func (s *scene) awaitWriters(want string, satisfied func([]v1.PostgresWriter) bool) []v1.PostgresWriter {
	s.t.Helper()
	var list v1.PostgresWriterList
	s.await(func() error {
		list = v1.PostgresWriterList{}
		if err := kube(s.t).List(s.ctx, &list, client.InNamespace(s.namespace)); err != nil {
			return err
		}
		var seen strings.Builder
		for _, w := range list.Items {
			require.NoError(s.t, canary.SearchJSON("a status", w.Status))
			fmt.Fprintf(&seen, "\n%s: %+v", w.Name, verdict(w))
		}
		if !satisfied(list.Items) {
			return fmt.Errorf("waiting for %s among the writers:%s", want, &seen)
		}
		return nil
	})
	return list.Items
}

// verdict is the Ready condition, or nothing while that describes an earlier spec.
func verdict(w v1.PostgresWriter) metav1.Condition {
	ready := meta.FindStatusCondition(w.Status.Conditions, string(v1.ConditionReady))
	if ready == nil || w.Status.ObservedGeneration != w.Generation {
		return metav1.Condition{}
	}
	return *ready
}

// awaitFailure waits until every writer fails for a reason, with a text in its message. No fault may stall one.
func (s *scene) awaitFailure(reason v1.Reason, text string) {
	s.t.Helper()
	for _, w := range s.awaitWriters(fmt.Sprintf("%s %q", reason, text), func(all []v1.PostgresWriter) bool {
		return len(all) > 0 && !slices.ContainsFunc(all, func(w v1.PostgresWriter) bool {
			return verdict(w).Reason != string(reason) || !strings.Contains(verdict(w).Message, text)
		})
	}) {
		require.Equal(s.t, metav1.ConditionFalse, verdict(w).Status)
		require.False(s.t, meta.IsStatusConditionTrue(w.Status.Conditions, string(v1.ConditionStalled)))
		require.Equal(s.t, w.DeletionTimestamp != nil, meta.IsStatusConditionTrue(w.Status.Conditions, string(v1.ConditionDeletionBlocked)))
	}
}

// awaitReady waits, for as long as there is progress, until every deleted writer is gone and every other is Ready.
func (s *scene) awaitReady() (writers []v1.PostgresWriter) {
	s.t.Helper()
	for fewest := math.MaxInt; fewest > 0; {
		writers = s.awaitWriters("all to be Ready", func(all []v1.PostgresWriter) bool {
			before := fewest
			fewest = min(fewest, countUnsettled(all))
			return fewest < before
		})
		if fewest > 0 {
			time.Sleep(200 * time.Millisecond) // Long lists in quick succession would starve the operator.
		}
	}
	return writers
}

// countUnsettled counts the writers that are being deleted, or are not Ready.
func countUnsettled(all []v1.PostgresWriter) (n int) {
	for _, w := range all {
		if w.DeletionTimestamp != nil || verdict(w).Status != metav1.ConditionTrue {
			n++
		}
	}
	return n
}

// awaitRecovery is called when a fault ends. How long the writers take is logged, since it depends on the machine's load.
func (s *scene) awaitRecovery() []v1.PostgresWriter {
	s.t.Helper()
	ended := time.Now()
	all := s.awaitReady()
	s.t.Logf("recovered %.1f s after the fault's end", time.Since(ended).Seconds())
	return all
}

func (s *scene) awaitSent(text string, times int) {
	s.t.Helper()
	s.await(func() error {
		if sent := s.proxy.count(text); sent < times {
			return fmt.Errorf("the operator has sent %q %d times, not %d", text, sent, times)
		}
		return nil
	})
}
