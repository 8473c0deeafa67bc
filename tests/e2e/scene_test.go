package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// patience is how long a test waits for anything. It allows for a full backoff on a loaded machine.
const patience = 2 * time.Minute

// scene is one test's namespace, and the database that its writers use.
type scene struct {
	t         *testing.T
	namespace string
	db        sandbox.Database
	// schema is the test's own, and is first on the search path of its SQL.
	schema string
}

// newScene uses the default connection. In manifests and SQL, $NS stands for the namespace and $SCHEMA for the schema.
func newScene(t *testing.T, ddl string) *scene {
	t.Helper()
	s := &scene{t: t, namespace: newNamespace(t), db: box(t).Database}
	s.schema = strings.ReplaceAll(s.namespace, "-", "_")
	s.exec("CREATE SCHEMA $SCHEMA; " + ddl)
	return s
}

// newConnectedScene has a database of its own, behind the Secret and the PostgresConnection that are both named db.
func newConnectedScene(t *testing.T, ddl string) *scene {
	t.Helper()
	s := newSceneOn(t, box(t).Postgres)
	s.exec(ddl)
	s.pgConnection("db", login(s.db), "")
	return s
}

// newSceneOn has an empty database of its own on the server, and no connection yet.
func newSceneOn(t *testing.T, server *sandbox.Postgres) *scene {
	t.Helper()
	db, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	canary.Plant(db.Password)
	return &scene{t: t, namespace: newNamespace(t), db: db, schema: "public"}
}

func (s *scene) expand(text string) string {
	return strings.NewReplacer("$NS", s.namespace, "$SCHEMA", s.schema).Replace(text)
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scene) create(object client.Object) {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Create(s.t.Context(), object))
}

// put creates or replaces an object.
func (s *scene) put(object client.Object) {
	s.t.Helper()
	if err := kube(s.t).Update(s.t.Context(), object); err != nil {
		require.NoError(s.t, client.IgnoreNotFound(err))
		s.create(object)
	}
}

// secret creates or replaces a Secret.
func (s *scene) secret(name string, data map[string]string) {
	s.t.Helper()
	s.put(&corev1.Secret{ObjectMeta: s.meta(name), StringData: data})
}

func (s *scene) tryKubectl(input string, args ...string) (string, error) {
	return box(s.t).Cluster.KubectlWithInput(s.t.Context(), s.expand(input), append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *scene) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.tryKubectl("", args...)
	require.NoError(s.t, err)
	return out
}

func (s *scene) kubectlWait(object, condition string) {
	s.t.Helper()
	s.kubectl("wait", object, "--for="+condition, "--timeout="+patience.String())
}

func (s *scene) apply(manifest string) {
	s.t.Helper()
	_, err := s.tryKubectl(manifest, "apply", "--filename=-")
	require.NoError(s.t, err)
}

// await calls check until it has no complaint.
func (s *scene) await(check func() error) {
	s.t.Helper()
	sandboxtest.Await(s.t, patience, func(context.Context) error { return check() })
}

func (s *scene) awaitGone(object client.Object) {
	s.t.Helper()
	s.await(func() error {
		err := kube(s.t).Get(s.t.Context(), client.ObjectKeyFromObject(object), object)
		if err == nil {
			return fmt.Errorf("%s is still there: %+v", object.GetName(), object)
		}
		return client.IgnoreNotFound(err)
	})
}

// warnings has a line for each Warning event in the namespace.
func (s *scene) warnings() string {
	s.t.Helper()
	return s.kubectl("get", "events", "--field-selector=type=Warning",
		`--output=jsonpath={range .items[*]}{.involvedObject.name}: {.message}{"\n"}{end}`)
}

// events are the messages of the events with a reason about an object.
func (s *scene) events(name string, reason v1.Reason) []string {
	s.t.Helper()
	var list corev1.EventList
	require.NoError(s.t, kube(s.t).List(s.t.Context(), &list, client.InNamespace(s.namespace),
		client.MatchingFields{"involvedObject.name": name, "reason": string(reason)}))
	var messages []string
	for _, event := range list.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

func (s *scene) awaitEvent(name string, reason v1.Reason, parts ...string) {
	s.t.Helper()
	s.await(func() error {
		messages := s.events(name, reason)
		if slices.ContainsFunc(messages, func(message string) bool { return s.mentions(message, parts) }) {
			return nil
		}
		return fmt.Errorf("no %s event with %q among %q", reason, parts, messages)
	})
}

func (s *scene) mentions(message string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, s.expand(part)) })
}

// operatorWrites are the operator's write requests in the namespace.
func (s *scene) operatorWrites() []sandbox.Write {
	s.t.Helper()
	writes, err := box(s.t).Cluster.OperatorWrites()
	require.NoError(s.t, err)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Namespace != s.namespace })
}

func (s *scene) removeSecret(name string) {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Delete(s.t.Context(), &corev1.Secret{ObjectMeta: s.meta(name)}))
}

func (s *scene) mergeInto(object client.Object, change string) {
	s.t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(s.expand(change)))
	require.NoError(s.t, err)
	require.NoError(s.t, kube(s.t).Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

// storeFiles creates or replaces a ConfigMap. As kubectl does, it puts what is not UTF-8 in binaryData.
func (s *scene) storeFiles(name string, files map[string]string) {
	s.t.Helper()
	object := &corev1.ConfigMap{ObjectMeta: s.meta(name), Data: map[string]string{}, BinaryData: map[string][]byte{}}
	for key, content := range files {
		if utf8.ValidString(content) {
			object.Data[key] = content
		} else {
			object.BinaryData[key] = []byte(content)
		}
	}
	s.put(object)
}

func (s *scene) requireAbsent(object client.Object) {
	s.t.Helper()
	err := kube(s.t).Get(s.t.Context(), client.ObjectKeyFromObject(object), object)
	require.True(s.t, apierrors.IsNotFound(err), "%s: %v", object.GetName(), err)
}

// series are the operator's metrics, which are also searched for canaries.
func (s *scene) series() map[string]float64 {
	s.t.Helper()
	series, err := canary.Scrape(s.t.Context(), box(s.t).Operator)
	require.NoError(s.t, err)
	return series
}
