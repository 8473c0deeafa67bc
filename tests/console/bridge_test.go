package console

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// newAccount creates a project and an account in it, and returns the account's token.
// The binding is "rolebinding" or "clusterrolebinding".
func newAccount(t *testing.T, project, binding, role string) string {
	t.Helper()
	kubectl(t, "create", "namespace", project)
	kubectl(t, "create", "serviceaccount", "user", "--namespace", project)
	kubectl(t, "create", binding, project, "--namespace", project, "--clusterrole", role, "--serviceaccount", project+":user")
	return kubectl(t, "create", "token", "user", "--namespace", project, "--duration=2h")
}

// serveConsole runs a console on which every visitor is the holder of userToken, and returns its URL.
// ownToken stands for the console's service account.
func serveConsole(t *testing.T, port, userToken, ownToken string) string {
	t.Helper()
	dir, private := setting(t, "CONSOLE_DIR"), t.TempDir()
	for _, name := range []string{"bridge", "static/index.html"} {
		require.FileExists(t, filepath.Join(dir, name), "CONSOLE_DIR must hold a built console: see docs/console.md")
	}
	authority := kubectl(t, "get", "configmap/kube-root-ca.crt", "--namespace=default", `--output=jsonpath={.data.ca\.crt}`)
	require.NoError(t, os.WriteFile(filepath.Join(private, "ca.crt"), []byte(authority), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(private, "token"), []byte(ownToken), 0o600))
	log, err := os.Create(filepath.Join(results, "bridge-"+port+".log"))
	require.NoError(t, err)

	address := net.JoinHostPort("127.0.0.1", port) // The node's network is its own, so the port is free.
	url := "http://" + address
	bridge := exec.CommandContext(t.Context(), filepath.Join(dir, "bridge"),
		"--listen="+url, "--base-address="+url, "--public-dir="+filepath.Join(dir, "static"),
		"--k8s-mode=off-cluster",
		"--k8s-mode-off-cluster-endpoint="+kubectl(t, "config", "view", "--output=jsonpath={.clusters[0].cluster.server}"),
		"--k8s-mode-off-cluster-service-account-bearer-token-file="+filepath.Join(private, "token"),
		"--user-auth=disabled", "--k8s-auth-bearer-token="+userToken, "--user-settings-location=localstorage",
		`--perspectives=[{"id": "dev", "visibility": {"state": "Disabled"}}]`, // It needs OpenShift's own API of projects.
		`--capabilities=[{"name": "GuidedTour", "visibility": {"state": "Disabled"}}]`)
	bridge.Env = []string{"SSL_CERT_FILE=" + filepath.Join(private, "ca.crt"), "HOME=" + private}
	bridge.Stdout, bridge.Stderr = log, log
	require.NoError(t, bridge.Start())
	t.Cleanup(func() { _, _ = bridge.Wait(), log.Close() })

	require.Eventually(t, func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	}, *patience, 200*time.Millisecond, "the console does not listen: see %s", log.Name())
	return url
}
