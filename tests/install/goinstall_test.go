package install_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const module = "github.com/postgreswriter/postgres-writer-operator"

func TestTheManagerAndThePluginFromGoInstallWriteARow(t *testing.T) {
	t.Parallel()
	url, commit := publish(t)
	bin := t.TempDir()
	run(t, []string{
		"GOBIN=" + bin, "GOPRIVATE=" + module, "GONOPROXY=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + url + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/cmd/manager@"+commit, module+"/cmd/kubectl-pgw@"+commit)

	s := sandboxtest.Start(t, sandbox.Options{})
	// The sandbox's own manager has made a certificate that the API server trusts, and leaves its port to ours.
	require.NoError(t, s.Operator.Stop())
	manager := exec.CommandContext(t.Context(), filepath.Join(bin, "manager"),
		"--webhook-cert-path="+filepath.Dir(s.Operator.LogFile()), "--webhook-host=127.0.0.1",
		"--webhook-port="+webhookPort(t, s), "--health-probe-bind-address=0")
	manager.Dir, manager.Stderr = bin, t.Output()
	manager.Env = []string{"KUBECONFIG=" + s.Cluster.Kubeconfig, "DATABASE_URL=" + s.Database.URL(), "DEFAULT_CONNECTION_TABLES=students"}
	require.NoError(t, manager.Start())
	t.Cleanup(func() { _ = manager.Wait() })

	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		_, err := s.Cluster.Kubectl(ctx, "apply", "-f", projectPath(t, "config/samples/db_v1alpha1_postgreswriter.yaml"))
		return err
	})
	sandboxtest.Kubectl(t, s.Cluster, "wait", "pgw/sample-student", "--for=condition=Ready", "--timeout="+patience.String())
	row, err := student(t.Context(), s.Database.URL(), "sample-student")
	require.NoError(t, err)
	assert.Equal(t, "alex 23 canada", row)

	usePlugin(t, s, bin, commit)
}
