package faults

import (
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// The files in testdata/format-1 are what an operator left behind. They never change: a new format gets a new folder.
func TestTheLedgerAndResourcesOfFormat1StillOpen(t *testing.T) {
	t.Parallel()
	// The writer made through v1alpha1 needs the default connection, which no other test uses.
	s := &scene{application: openApplication(t, box(t).Postgres, box(t).Database), namespace: "format-1"}
	dump, err := os.ReadFile("testdata/format-1/database.sql")
	require.NoError(t, err)
	require.NoError(t, s.owner.Exec(s.ctx, "DROP SCHEMA IF EXISTS postgreswriter, shop CASCADE; DROP TABLE students;"+string(dump)))
	const versions = `SELECT code, xmin FROM shop.plans WHERE code <> 'taken'
		UNION ALL SELECT tenant || name, xmin FROM shop.flags UNION ALL SELECT id, xmin FROM students ORDER BY 1`
	untouched := s.rows(versions)
	require.NoError(t, client.IgnoreAlreadyExists(kube(t).Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})))
	s.store("testdata/format-1/resources.json")

	// The connection's own Secret is not among them, so this cleanup has only the saved credentials.
	s.remove("taken")
	s.awaitRows("SELECT code FROM shop.plans WHERE code = 'taken'")

	// The stored statuses say Ready already; only a sync can observe a new generation.
	s.create(s.credentials(s.owner))
	held := map[string]int32{"flags": 2, "managed": 1, "plans": 2, "sample-student": 1}
	for name := range held {
		s.patch(name, `{"interval": "2h"}`)
	}
	all := s.awaitReady()
	require.Len(t, all, len(held))
	for _, w := range all {
		require.Equal(t, held[w.Name], w.Status.Rows, w.Name)
	}
	require.Equal(t, untouched, s.rows(versions), "a row was rewritten")

	old := &v1alpha1.PostgresWriter{ObjectMeta: s.meta("sample-student")}
	require.NoError(t, kube(t).Get(s.ctx, client.ObjectKeyFromObject(old), old))
	require.Equal(t, "students", old.Spec.Table)
	connection := &v1.PostgresConnection{ObjectMeta: s.meta("db")}
	s.resurvey(connection)
	require.ElementsMatch(t, []v1.AbandonedRows{
		{Owner: "format-1/departed", Table: "shop.plans", Rows: 1}, {Owner: "format-1/plans", Table: "shop.plans", Rows: 1},
	}, connection.Status.Abandoned)

	// Each claim still means what it did: a managed row and an abandoned one are not the operator's to delete.
	sandboxtest.DeleteAll(t, kube(t), s.namespace, &v1.PostgresWriterList{})
	require.Empty(t, s.awaitReady())
	s.requireRows("SELECT code FROM shop.plans UNION ALL SELECT name FROM shop.flags UNION ALL SELECT id FROM students ORDER BY 1",
		"(departed)", "(legacy)", "(managed)", "(theirs)")
	require.NoError(t, kube(t).Delete(s.ctx, connection))
	s.await(func() error {
		var secrets corev1.SecretList
		if err := kube(t).List(s.ctx, &secrets, client.InNamespace(s.namespace)); err != nil {
			return err
		}
		for _, secret := range secrets.Items {
			if len(secret.Finalizers) > 0 {
				return fmt.Errorf("the Secret %s is still held", secret.Name)
			}
		}
		return nil
	})
	sandboxtest.DeleteAll(t, kube(t), s.namespace, &corev1.SecretList{})
}

// store puts a list's objects into etcd as they are, but for the login in saved credentials, which is this run's.
func (s *scene) store(file string) {
	s.t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(s.t, err)
	var list unstructured.UnstructuredList
	require.NoError(s.t, list.UnmarshalJSON(text))
	login := s.credentials(s.owner).StringData
	for _, object := range list.Items {
		if data, ok := object.Object["data"].(map[string]any); ok && len(object.GetFinalizers()) > 0 {
			for key, value := range login {
				require.Contains(s.t, data, key)
				data[key] = base64.StdEncoding.EncodeToString([]byte(value))
			}
		}
		stored, err := object.MarshalJSON()
		require.NoError(s.t, err)
		key := path.Join("/registry", object.GroupVersionKind().Group, strings.ToLower(object.GetKind())+"s", s.namespace, object.GetName())
		require.NoError(s.t, box(s.t).Cluster.Store(s.ctx, key, stored))
	}
}

// resurvey reads a connection once the operator has written its status anew.
func (s *scene) resurvey(connection *v1.PostgresConnection) {
	s.t.Helper()
	require.NoError(s.t, kube(s.t).Patch(s.ctx, connection, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"maxConnections": 3}}`))))
	s.await(func() error {
		err := kube(s.t).Get(s.ctx, client.ObjectKeyFromObject(connection), connection)
		if status := connection.Status; status.ObservedGeneration != connection.Generation || status.Phase != v1.ConnectionConnected {
			return fmt.Errorf("the connection's status is %+v", status)
		}
		return err
	})
}
