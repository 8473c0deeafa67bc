//go:build cluster

package install_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const throughConnection = `
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: connected}
spec:
  connectionRef: {name: school}
  table: students
  columns: [{name: id, valueFrom: {identity: NamespacedName}}, {name: name, value: kim}]
`

func TestOnANodeTheInstallerWritesARow(t *testing.T) {
	text, err := os.ReadFile(projectPath(t, "dist/install.yaml"))
	require.NoError(t, err, "run make build-installer")
	followTheManual(t, "-f", writeFile(t, "install.yaml", string(text)))
}

func TestOnANodeAGitURLWritesARow(t *testing.T) {
	url, _ := publish(t)
	followTheManual(t, "-k", url+"//config/default?ref=main")
}

// followTheManual takes the steps of docs/install.md: install, configure, write, apply again, uninstall.
func followTheManual(t *testing.T, flag, source string) {
	t.Helper()
	require.Equal(t, "sandbox", run(t, nil, "kubectl", "config", "current-context"), "this deletes the CRDs: run make test-install")
	database := os.Getenv("TEST_DATABASE_URL")
	require.NotEmpty(t, database, "run make test-install")
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "DROP SCHEMA IF EXISTS postgreswriter CASCADE; DROP TABLE IF EXISTS students; "+sandbox.StudentsTable)
	require.NoError(t, err)

	const deployment, inNamespace = "deployment/postgres-writer-controller-manager", "--namespace=" + sandbox.OperatorNamespace
	timeout := "--timeout=" + patience.String()
	kubectl := func(args ...string) string { return run(t, nil, "kubectl", args...) }

	kubectl("apply", "--server-side", flag, source)
	kubectl("rollout", "status", inNamespace, deployment, timeout)

	kubectl("create", "secret", "generic", inNamespace, "postgres-writer-default-connection",
		"--from-literal=DATABASE_URL="+database, "--from-literal=DEFAULT_CONNECTION_TABLES=students")
	kubectl("rollout", "restart", inNamespace, deployment)
	kubectl("rollout", "status", inNamespace, deployment, timeout)

	// kube-proxy learns of the new pod a moment after the rollout ends.
	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		return exec.CommandContext(ctx, "kubectl", "apply", "-f", projectPath(t, "config/samples/db_v1alpha1_postgreswriter.yaml")).Run()
	})
	// A connection that has been written through has finalizers too, which the uninstall must get past.
	kubectl("create", "secret", "generic", "school-database", "--from-literal=uri="+database)
	kubectl("apply", "-f", projectPath(t, "config/samples/db_v1_postgresconnection.yaml"),
		"-f", writeFile(t, "writer.yaml", throughConnection))
	kubectl("wait", "pgw", "--all", "--for=condition=Ready", timeout)

	kubectl("apply", "--server-side", flag, source)
	assert.Equal(t, "alex", kubectl("get", "postgreswriters.v1alpha1.db.postgreswriter.io/sample-student", "-o=jsonpath={.spec.name}"))

	kubectl("delete", "crd", crdName, timeout)
	kubectl("delete", "crd", "postgresconnections.db.postgreswriter.io", timeout)
	kubectl("delete", "--ignore-not-found", flag, source, timeout)
	kubectl("delete", "secret", "school-database")
	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		left, err := exec.CommandContext(ctx, "kubectl", "get", "secrets", "-o=name").Output()
		if len(left) > 0 {
			return fmt.Errorf("still there: %s", left)
		}
		return err
	})
	for writer, want := range map[string]string{"sample-student": "alex 23 canada", "connected": "kim"} {
		row, err := student(t.Context(), database, writer)
		require.NoError(t, err, "the row must outlive the operator")
		assert.Equal(t, want, row)
	}
}
