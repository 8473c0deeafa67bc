//go:build upgrade

package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/compat"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	patience = 2 * time.Minute
	// shop has the resources that live through the upgrade, and leaving those that are deleted in the middle of it.
	shop, leaving = "shop", "leaving"
)

// An installation is a cluster and two databases in which the last release has been at work.
type installation struct {
	t        *testing.T
	cluster  *sandbox.Cluster
	kube     client.Client
	operator *sandbox.Operator
	server   *sandbox.Postgres
	// databases go by the namespace that writes to each.
	databases map[string]database

	// What the last release has left.
	oldVersions, oldResources []string
	oldMetrics                string
	oldServerLog              string
}

func installRelease(t *testing.T) *installation {
	t.Helper()
	cluster := sandboxtest.StartClusterOf(t, release(t))
	in := &installation{t: t, cluster: cluster, kube: sandboxtest.NewClient(t, cluster)}
	in.server = sandboxtest.StartPostgres(t, sandbox.PostgresOptions{})
	in.databases = map[string]database{shop: newDatabase(t, in.server), leaving: newDatabase(t, in.server)}
	canary.Plant("client-secret-71c4")
	canary.Plant("token-90be")
	in.startOperator()

	for namespace, file := range map[string]string{shop: "testdata/resources.yaml", leaving: "testdata/leaving.yaml"} {
		require.NoError(t, in.kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		require.NoError(t, in.kube.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"},
			StringData: map[string]string{"uri": in.databases[namespace].operator.URL()},
		}))
		in.kubectl("apply", "--namespace", namespace, "--filename", file)
		in.await(func() []string { return in.unready(namespace) })
	}
	in.await(func() []string {
		// The counts are settled once they show no failure, such as that of a child that came before its parent.
		in.oldMetrics = in.metrics()
		return in.unsettledMetrics()
	})
	in.oldResources = in.resources()
	return in
}

func (in *installation) startOperator() {
	in.operator = sandboxtest.StartOperator(in.t, in.cluster, sandbox.OperatorOptions{Env: []string{
		"DATABASE_URL=" + in.databases[shop].operator.URL(), "DEFAULT_CONNECTION_TABLES=students,flags",
	}})
}

// upgradeTo replaces the CRDs and the manager with those of a source folder.
func (in *installation) upgradeTo(source string) {
	in.t.Helper()
	require.NoError(in.t, in.operator.Stop())
	for _, db := range in.databases {
		db.forbidDDL()
	}
	in.oldVersions, in.oldServerLog = in.databases[shop].versions(), in.server.Logs()

	// A sync that finds nothing to do leaves no trace. So Ready is withdrawn, and only the new manager can bring it back.
	unknown := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [
		{"type": "Ready", "status": "Unknown", "reason": "Upgrading", "message": "", "lastTransitionTime": "2000-01-01T00:00:00Z"}]}}`))
	for _, writer := range in.writers(shop) {
		require.NoError(in.t, in.kube.Status().Patch(in.t.Context(), &writer, unknown))
	}
	require.NoError(in.t, in.kube.Status().Patch(in.t.Context(), in.connection(shop), unknown))

	require.Len(in.t, in.databases[leaving].query("SELECT token FROM tokens"), 1)
	in.kubectl("delete", "--namespace", leaving, "--wait=false", "secret/db", "postgreswriter/leaving", "postgresconnection/db")

	require.NoError(in.t, in.cluster.Upgrade(in.t.Context(), source))
	in.startOperator()
}

func (in *installation) kubectl(args ...string) string {
	in.t.Helper()
	return sandboxtest.Kubectl(in.t, in.cluster, args...)
}

// await waits until check has no complaints.
func (in *installation) await(check func() []string) {
	in.t.Helper()
	sandboxtest.Await(in.t, patience, func(context.Context) error {
		if complaints := check(); len(complaints) > 0 {
			return errors.New(strings.Join(complaints, "\n"))
		}
		return nil
	})
}

func (in *installation) writers(namespace string) []v1.PostgresWriter {
	in.t.Helper()
	var list v1.PostgresWriterList
	require.NoError(in.t, in.kube.List(in.t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

func (in *installation) connection(namespace string) *v1.PostgresConnection {
	in.t.Helper()
	connection := &v1.PostgresConnection{}
	require.NoError(in.t, in.kube.Get(in.t.Context(), client.ObjectKey{Namespace: namespace, Name: "db"}, connection))
	return connection
}

// unready are the writers, and the connection, that are not Ready for their present spec.
func (in *installation) unready(namespace string) (complaints []string) {
	in.t.Helper()
	check := func(object client.Object, conditions []metav1.Condition) {
		ready := meta.FindStatusCondition(conditions, string(v1.ConditionReady))
		if ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != object.GetGeneration() {
			complaints = append(complaints, fmt.Sprintf("%s is not Ready: %v", object.GetName(), ready))
		}
	}
	for _, writer := range in.writers(namespace) {
		check(&writer, writer.Status.Conditions)
	}
	connection := in.connection(namespace)
	check(connection, connection.Status.Conditions)
	return complaints
}

// resources are what an upgrade must not change in the cluster: the specs as each version shows them, what the statuses
// say of the rows, and the content of every Secret and ConfigMap but the saved credentials.
func (in *installation) resources() (lines []string) {
	in.t.Helper()
	writer := []string{"spec", "status.phase", "status.rows", "status.table", "status.ledgerID", "status.lastChange"}
	for _, kind := range []struct {
		apiVersion, name string
		fields           []string
	}{
		{"db.postgreswriter.io/v1", "PostgresWriter", writer},
		{"db.postgreswriter.io/v1alpha1", "PostgresWriter", writer},
		{"db.postgreswriter.io/v1", "PostgresConnection", []string{"spec"}},
		{"v1", "Secret", []string{"data"}},
		{"v1", "ConfigMap", []string{"data"}},
	} {
		var list unstructured.UnstructuredList
		list.SetAPIVersion(kind.apiVersion)
		list.SetKind(kind.name + "List")
		require.NoError(in.t, in.kube.List(in.t.Context(), &list, client.InNamespace(shop)))
		for _, object := range list.Items {
			if owner := metav1.GetControllerOf(&object); owner != nil && owner.Kind == v1.PostgresConnectionKind {
				continue
			}
			for _, field := range append(kind.fields, "metadata.uid", "metadata.generation", "metadata.finalizers") {
				value, _, err := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...)
				require.NoError(in.t, err)
				text, err := json.Marshal(value)
				require.NoError(in.t, err)
				lines = append(lines, fmt.Sprintf("%s %s %s %s: %s", kind.apiVersion, kind.name, object.GetName(), field, text))
			}
		}
	}
	return lines
}

func (in *installation) metrics() string {
	in.t.Helper()
	page, err := in.operator.MetricsPage(in.t.Context())
	require.NoError(in.t, err)
	return page
}

func (in *installation) unsettledMetrics() []string {
	if _, err := compat.Metrics(release(in.t), in.oldMetrics, in.oldMetrics); err != nil {
		return []string{err.Error()}
	}
	synced := fmt.Sprintf("\npostgreswriter_writers{phase=\"Synced\",reason=\"Synced\"} %d\n", len(in.writers(""))-1) // One observes.
	if !strings.Contains(in.oldMetrics, synced) {
		return []string{"the metrics do not say" + synced}
	}
	return nil
}
