package sandbox_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// patience allows for a loaded machine.
const patience = 3 * time.Minute

const writerManifest = `
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: alex}
spec: {table: students, columns: [{name: id, value: alex}]}`

func kubectl(t *testing.T, cluster *sandbox.Cluster, input, args string) string {
	t.Helper()
	output, err := cluster.KubectlWithInput(t.Context(), input, strings.Fields(args)...)
	require.NoError(t, err)
	return output
}

func ownedConfigMap(ownerUID string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: owned
  ownerReferences:
  - {apiVersion: db.postgreswriter.io/v1, kind: PostgresWriter, name: alex, uid: %s, blockOwnerDeletion: true}`, ownerUID)
}

func TestCluster(t *testing.T) {
	cluster := sandboxtest.StartCluster(t)

	t.Run("deleting a writer collects what it owns", func(t *testing.T) {
		uid := kubectl(t, cluster, writerManifest, "create -f - -o jsonpath={.metadata.uid}")
		kubectl(t, cluster, ownedConfigMap(uid), "create -f -")
		kubectl(t, cluster, "", "delete postgreswriter alex --cascade=foreground --timeout="+patience.String())
		assert.Empty(t, kubectl(t, cluster, "", "get configmap owned --ignore-not-found"))
	})

	t.Run("deleting a namespace deletes its writers and finishes", func(t *testing.T) {
		kubectl(t, cluster, "", "create namespace doomed")
		kubectl(t, cluster, writerManifest, "create -n doomed -f -")
		kubectl(t, cluster, "", "delete namespace doomed --timeout="+patience.String())
		assert.Empty(t, kubectl(t, cluster, "", "get postgreswriters -n doomed"))
	})

	t.Run("blocking an owner's deletion takes a permission", func(t *testing.T) {
		kubectl(t, cluster, "", "create role maker --verb=create,delete --resource=configmaps")
		kubectl(t, cluster, "", "create rolebinding maker --role=maker --user=maker")
		sandboxtest.Await(t, patience, func(ctx context.Context) error { // The authorizer learns of a binding from a watch.
			_, err := cluster.Kubectl(ctx, "auth", "can-i", "create", "configmaps", "--as=maker")
			return err
		})
		_, err := cluster.KubectlWithInput(t.Context(), ownedConfigMap("any"), "create", "--as=maker", "-f", "-")
		require.ErrorContains(t, err, "cannot set blockOwnerDeletion")
	})

	t.Run("v1alpha1 needs the conversion webhook", func(t *testing.T) {
		kubectl(t, cluster, writerManifest, "create -f -")
		_, err := cluster.Kubectl(t.Context(), "get", "postgreswriters.v1alpha1.db.postgreswriter.io", "alex")
		require.ErrorContains(t, err, "conversion webhook")
	})

	t.Run("the data outlasts the API server", func(t *testing.T) {
		kubectl(t, cluster, "", "create configmap kept")
		cluster.StopAPIServer()
		_, err := cluster.Kubectl(t.Context(), "get", "configmap", "kept")
		require.ErrorContains(t, err, "refused")
		require.NoError(t, cluster.StartAPIServer(t.Context()))
		assert.Equal(t, "configmap/kept\n", kubectl(t, cluster, "", "get configmap kept -o name"))
	})

	t.Run("a second cluster shares nothing", func(t *testing.T) {
		const clusterID = "get namespace kube-system -o jsonpath={.metadata.uid}"
		assert.NotEqual(t, kubectl(t, cluster, "", clusterID), kubectl(t, sandboxtest.StartCluster(t), "", clusterID))
	})
}

func TestTheOperatorRunsConfinedAndAudited(t *testing.T) {
	t.Setenv("DATABASE_URL", "the developer's own, which would stop the manager")
	cluster := sandboxtest.StartCluster(t)
	operator := sandboxtest.StartOperator(t, cluster, sandbox.OperatorOptions{})

	mayNot, _ := cluster.Kubectl(t.Context(), "auth", "can-i", "delete", "nodes", "--as="+sandbox.OperatorUser)
	assert.Equal(t, "no\n", mayNot)
	writes, err := cluster.OperatorWrites()
	require.NoError(t, err)
	assert.Empty(t, writes)

	require.NoError(t, operator.Stop())
	assert.Zero(t, operator.PID())
	require.NoError(t, operator.Start(t.Context()))
	operator.Kill()
	operator.Options.Flags = []string{"--no-such-flag"}
	require.ErrorContains(t, operator.Start(t.Context()), "ended while starting")
	assert.Contains(t, operator.Logs(), "no-such-flag")

	operator.Options.Flags = []string{"--leader-elect"}
	require.NoError(t, operator.Start(t.Context()))
	sandboxtest.Await(t, patience, func(context.Context) error {
		writes, err = cluster.OperatorWrites()
		if err == nil && len(writes) == 0 {
			return assert.AnError
		}
		return err
	})
	writes[0].Name = ""
	assert.Equal(t, sandbox.Write{
		Verb: "create", Resource: "leases", Namespace: sandbox.OperatorNamespace, Code: http.StatusCreated,
	}, writes[0])

	series, err := operator.Series(t.Context())
	require.NoError(t, err)
	assert.Positive(t, series["go_goroutines"])
}
