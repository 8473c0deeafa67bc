package console

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	require.NotEmpty(t, value, "%s is not set: use make test-console", name)
	return value
}

// kubectl acts as the node's administrator. It sets the scene and checks results; users go through the browser.
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return kubectlWithInput(t, "", args...)
}

func kubectlWithInput(t *testing.T, input string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "kubectl", append([]string{"--kubeconfig", setting(t, "KUBECONFIG")}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "kubectl %v: %s", args, &stderr)
	return strings.TrimSpace(string(stdout))
}

func apply(t *testing.T, manifest string, values ...any) {
	t.Helper()
	kubectlWithInput(t, fmt.Sprintf(manifest, values...), "apply", "--filename=-")
}

// awaitKubectl waits until kubectl prints something that contains want.
func awaitKubectl(t *testing.T, want string, args ...string) {
	t.Helper()
	for deadline := time.Now().Add(*patience); !strings.Contains(kubectl(t, args...), want); time.Sleep(time.Second) {
		require.True(t, time.Now().Before(deadline), "kubectl %v does not print %q", args, want)
	}
}

func connect(t *testing.T) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), setting(t, "TEST_DATABASE_URL"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

func execute(t *testing.T, sql string) {
	t.Helper()
	_, err := connect(t).Exec(t.Context(), sql)
	require.NoError(t, err)
}

// awaitRows waits until the table holds exactly these rows, written as PostgreSQL writes a record.
func awaitRows(t *testing.T, table string, want ...string) {
	t.Helper()
	conn := connect(t)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var got []string
		require.NoError(c, conn.QueryRow(t.Context(), "SELECT array_agg(t::text) FROM "+table+" t").Scan(&got))
		assert.ElementsMatch(c, want, got)
	}, *patience, time.Second)
}

// serveCatalog offers the operator to all namespaces, and returns once the package server lists it.
func serveCatalog(t *testing.T) {
	t.Helper()
	server := exec.CommandContext(t.Context(), "../../bin/packager", "serve", "../../dist/console/catalog",
		"--listen", net.JoinHostPort(setting(t, "TEST_HOST"), "0"))
	server.Stderr = t.Output()
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err, "the catalog server ended")

	apply(t, `{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: catalog, namespace: olm},
  spec: {sourceType: grpc, displayName: Local, address: %q}}`, strings.TrimSpace(strings.TrimPrefix(line, "serving on")))
	awaitKubectl(t, packageName, "get", "packagemanifests", "--namespace=olm")
}
