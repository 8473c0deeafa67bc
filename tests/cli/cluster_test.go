package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

const flagsDDL = "CREATE TABLE flags (name text PRIMARY KEY, note text)"

func flags(more string, rows ...string) string {
	return clitest.Writer("flags", "table: flags"+clitest.Rows(rows...)+more)
}

func TestSourcesAndTheDatabaseComeFromTheCluster(t *testing.T) {
	t.Parallel()
	s := newScene(t, flagsDDL)
	file := clitest.Manifest(t, clitest.Writer("flags", "table: flags\nrows: {configMapKeyRef: {name: rows, key: flags.csv}}\n"+
		"columns: [{name: note, valueFrom: {secretKeyRef: {name: s, key: note}}}]"))
	require.Contains(t, s.pgw("plan", "-f", file).Require(t, 2).Err, "ConfigMap rows is neither in the input nor in namespace "+s.namespace)
	s.create(&corev1.ConfigMap{ObjectMeta: s.named("rows"), Data: map[string]string{"flags.csv": "name\ndark\n"}})
	require.Contains(t, s.pgw("plan", "-f", file).Require(t, 1).Out, "+ flags name=dark  note: (not checked)\n")
	s.create(&corev1.Secret{ObjectMeta: s.named("s"), StringData: map[string]string{"note": "hush"}})
	require.Equal(t, "+ flags name=dark  note: (hidden)\n\nPlan: 1 to insert.\n", s.pgw("plan", "-f", file).Require(t, 1).Out)

	s.kubectl("apply", "-f", file)
	s.await("flags", isReady)
	require.Equal(t, "No changes.\n", s.pgw("plan", "-f", file).Require(t, 0).Out)
	newer := clitest.Manifest(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: rows}, data: {flags.csv: "name\ndark\nbeta\n"}}`)
	require.Contains(t, s.pgw("plan", "-f", file, "-f", newer).Require(t, 1).Out, "+ flags name=beta")
	plain := clitest.Manifest(t, flags("", "{name: dark, note: public}"))
	require.Contains(t, s.pgw("plan", "-f", plain).Require(t, 1).Out, "note: (hidden) -> public", "the live writer has it from a Secret")

	// The input may not send the cluster's password elsewhere.
	elsewhere := clitest.Manifest(t, "{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: app}, "+
		"spec: {secretRef: {name: app}, database: other}}")
	s.pgw("plan", "-f", file, "-f", elsewhere).Require(t, 0)
	unknown := clitest.Manifest(t, strings.Replace(flags(""), "{name: app}", "{name: gone}", 1))
	require.Contains(t, s.pgw("plan", "-f", unknown).Require(t, 2).Err, "reading PostgresConnection "+s.namespace+"/gone")
}

func TestAWriterThatIsNotInTheClusterYetShowsNothingThatLooksLikeASecret(t *testing.T) {
	t.Parallel()
	s := newScene(t, "CREATE TABLE flags (name text PRIMARY KEY, api_key text); INSERT INTO flags VALUES ('dark', 'hush')")
	file := clitest.Manifest(t, flags("adoptionPolicy: Manage", "{name: dark, api_key: null}"))
	require.Contains(t, s.pgw("plan", "-f", file).Require(t, 1).Out, "api_key: (hidden) -> NULL")
}

func TestTheClusterSaysWhoThePlanActsAs(t *testing.T) {
	t.Parallel()
	s := newScene(t, flagsDDL)
	local := clitest.Manifest(t, flags("", "{name: mine}"))
	require.Contains(t, s.pgw("apply", "--yes", "-f", local).Require(t, 0).Out, "Target: PostgresConnection "+s.namespace+"/app in context ")
	require.Contains(t, s.pgw("plan", "-f", local).Require(t, 2).Err, "of cluster local", "the operator would not get the row")

	file := clitest.Manifest(t, flags("", "{name: dark}"))
	s.kubectl("apply", "-f", file)
	s.await("flags", isReady)
	s.pgw("plan", "-f", file).Require(t, 0)

	rival := clitest.Manifest(t, strings.Replace(flags("adoptionPolicy: Manage", "{name: dark}"), "name: flags", "name: rival", 1))
	require.Contains(t, s.pgw("plan", "-f", rival).Require(t, 2).Err, "is held by writer "+s.namespace+"/flags")
	// The ledger gets a holder that the cluster does not have.
	s.db.Exec(t, "UPDATE postgreswriter.holders SET cluster = 'prod', name = 'gone' WHERE cluster = 'local'")
	orphaned := clitest.Manifest(t, strings.Replace(flags("adoptionPolicy: Manage", "{name: mine}"), "name: flags", "name: heir", 1))
	require.Contains(t, s.pgw("plan", "-f", orphaned).Require(t, 0).Out, "(adopted)")
}

func TestAServiceThatLeadsNowhereOrOutOfTheCluster(t *testing.T) {
	t.Parallel()
	s, file := newScene(t, flagsDDL), clitest.Manifest(t, flags("", "{name: dark}"))
	s.kubectl("patch", "pgconn", "app", "--type=merge", "--patch", `{"spec": {"host": "hush"}}`)
	require.Contains(t, s.pgw("plan", "-f", file).Require(t, 2).Err, "is a Service that the cluster does not have")

	port := int32(s.db.Login.Port) //nolint:gosec // It is a port.
	service := &corev1.Service{ObjectMeta: s.named("hush"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: port}}}}
	s.create(service, &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: s.namespace, Name: "empty", Labels: map[string]string{discoveryv1.LabelServiceName: "hush"}},
		AddressType: discoveryv1.AddressTypeIPv4,
	})
	require.Contains(t, s.pgw("plan", "-f", file).Require(t, 2).Err, "with no ready pod")

	require.NoError(t, s.Kube.Delete(t.Context(), service))
	external := corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"}
	s.create(&corev1.Service{ObjectMeta: s.named("hush"), Spec: external})
	s.pgw("plan", "-f", file).Require(t, 1)
}
