package e2e

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

var notInName = regexp.MustCompile("[^a-z0-9]+")

func newNamespace(t *testing.T) string {
	t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: fmt.Sprintf("%.24s-", name)}}
	require.NoError(t, kube(t).Create(t.Context(), namespace))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the operator's log:\n" + sandbox.Tail(box(t).Operator.LogsAbout(namespace.Name), 20))
		}
	})
	return namespace.Name
}

// neighbour is another namespace, with labels given as name=value, on the same database.
func (s *scene) neighbour(labels ...string) *scene {
	s.t.Helper()
	other := *s
	other.namespace = newNamespace(s.t)
	for _, label := range labels {
		name, value, _ := strings.Cut(label, "=")
		other.labelNamespace(name, value)
	}
	return &other
}

func (s *scene) namespaceObject() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
}

func (s *scene) labelNamespace(name, value string) {
	s.t.Helper()
	s.mergeInto(s.namespaceObject(), fmt.Sprintf("metadata: {labels: {%s: %s}}", name, value))
}

func (s *scene) removeNamespace() {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Delete(s.t.Context(), s.namespaceObject()))
}

// namespaceGone waits in stages, since Kubernetes goes through every kind several times, which is slow under load.
func (s *scene) namespaceGone() {
	s.t.Helper()
	s.awaitWriters(0, "")
	for _, list := range []client.ObjectList{&v1.PostgresConnectionList{}, &corev1.SecretList{}} {
		s.await(func() error {
			require.NoError(s.t, kube(s.t).List(s.t.Context(), list, client.InNamespace(s.namespace)))
			if meta.LenList(list) > 0 {
				return fmt.Errorf("still there: %+v", list)
			}
			return nil
		})
	}
	s.awaitGone(s.namespaceObject())
}

func (s *scene) removeWriters() {
	s.t.Helper()
	sandboxtest.DeleteAll(s.t, kube(s.t), s.namespace, &v1.PostgresWriterList{})
}

// retire takes a test's writers and connections off the shared operator, at less cost than deleting the namespace.
func (s *scene) retire() {
	s.t.Helper()
	s.removeWriters()
	s.awaitWriters(0, "")
	sandboxtest.DeleteAll(s.t, kube(s.t), s.namespace, &v1.PostgresConnectionList{})
}

// awaitWriters waits, for as long as there is progress, until the namespace has so many writers whose Ready has the
// reason. An empty reason counts all.
func (s *scene) awaitWriters(want int, reason v1.Reason) {
	s.t.Helper()
	for closest := math.MaxInt; closest > 0; {
		s.await(func() error {
			got := s.countWriters(reason)
			distance := max(got-want, want-got)
			if distance > 0 {
				time.Sleep(time.Second / 2) // Long lists in quick succession would starve the operator.
			}
			if distance >= closest {
				return fmt.Errorf("%d writers are %q, want %d", got, reason, want)
			}
			closest = distance
			return nil
		})
	}
}

func (s *scene) countWriters(reason v1.Reason) (n int) {
	s.t.Helper()
	var list v1.PostgresWriterList
	require.NoError(s.t, kube(s.t).List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	for _, w := range list.Items {
		ready := meta.FindStatusCondition(w.Status.Conditions, string(v1.ConditionReady))
		if reason == "" || ready != nil && ready.Reason == string(reason) {
			n++
		}
	}
	return n
}
