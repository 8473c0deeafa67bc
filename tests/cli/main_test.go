// Package cli tests the command line beside a real cluster and the real operator.
package cli

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const patience = 3 * time.Minute

// The operator has an id of its own, which the command cannot read anywhere in the cluster.
var suite = sandboxtest.Suite{Sharers: 8, Options: sandbox.Options{Operator: sandbox.OperatorOptions{Flags: []string{"--cluster-id=prod"}}}}

func TestMain(m *testing.M) {
	clitest.HideDatabaseVariables()
	suite.Main(m)
}

// scene is a namespace with a database of its own, behind the PostgresConnection app.
type scene struct {
	*sandboxtest.Rig
	t         *testing.T
	namespace string
	db        *clitest.Database
}

var scenes atomic.Int64

func newScene(t *testing.T, ddl string) *scene {
	t.Helper()
	s := &scene{Rig: suite.Of(t), t: t, namespace: fmt.Sprint("scene-", scenes.Add(1))}
	login, err := s.Postgres.NewDatabase(t.Context())
	require.NoError(t, err)
	s.db = clitest.OpenDatabase(t, login)
	s.db.Exec(t, ddl)
	s.create(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}},
		&corev1.Secret{ObjectMeta: s.named("app"), StringData: login.SecretData()},
		&v1.PostgresConnection{ObjectMeta: s.named("app"), Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: "app"}}})
	return s
}

func (s *scene) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scene) create(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		require.NoError(s.t, s.Kube.Create(s.t.Context(), object))
	}
}

func (s *scene) kubectl(args ...string) {
	s.t.Helper()
	sandboxtest.Kubectl(s.t, s.Cluster, append(args, "--namespace", s.namespace)...)
}

// pgw has the cluster and no database of its own.
func (s *scene) pgw(args ...string) clitest.Result {
	s.t.Helper()
	result := clitest.Command{Kubeconfig: s.Cluster.Kubeconfig}.Run(s.t, append(args, "--namespace", s.namespace)...)
	for _, hidden := range []string{"hush", s.db.Login.Password, s.db.Login.Address(), s.db.Login.Name} {
		require.NotContains(s.t, result.Out+result.Err, hidden)
	}
	return result
}

// await returns the writer once the operator has dealt with it as it is, and its Ready condition is as wanted.
func (s *scene) await(name string, wanted func(ready *metav1.Condition) bool) *v1.PostgresWriter {
	s.t.Helper()
	w := &v1.PostgresWriter{}
	sandboxtest.Await(s.t, patience, func(ctx context.Context) error {
		if err := s.Kube.Get(ctx, s.key(name), w); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(w.Status.Conditions, string(v1.ConditionReady))
		current := w.Status.ObservedGeneration == w.Generation && w.Status.LastHandledSyncRequest == w.Annotations[v1.SyncRequestedAtAnnotation]
		if !current || ready == nil || !wanted(ready) {
			return fmt.Errorf("writer %s is %+v", name, ready)
		}
		return nil
	})
	return w
}

func isReady(ready *metav1.Condition) bool { return ready.Status == metav1.ConditionTrue }
