//go:build cluster

package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// relay stands for the database's pod. It listens on its own loopback alone, where only a port-forward reaches it.
const relay = `
{apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {hostname: db-0, subdomain: pods, containers: [{name: relay,
  image: "relay:local", args: ["TCP-LISTEN:6432,bind=127.0.0.1,fork", "TCP:%s"], ports: [{name: sql, containerPort: 6432}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db},
  spec: {selector: {app: db}, ports: [{name: metrics, port: 9187}, {name: postgres, port: 5432, targetPort: sql}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: pods}, spec: {selector: {app: db}, clusterIP: None}}
---
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {uri: %q}}
---
{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: app}, spec: {secretRef: {name: app}}}
`

func TestOnANodeAServiceIsReachedThroughAPortForward(t *testing.T) {
	command := clitest.Command{Kubeconfig: os.Getenv("KUBECONFIG")}
	require.NotEmpty(t, command.Kubeconfig, "run make test-forward")
	kubectl := func(input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "kubectl", append(args, "--kubeconfig", command.Kubeconfig)...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return strings.TrimSpace(string(out))
	}
	require.Equal(t, "sandbox", kubectl("", "config", "current-context"), "run make test-forward")
	database, err := url.Parse(os.Getenv("TEST_DATABASE_URL"))
	require.NoError(t, err)
	require.NotEmpty(t, database.Host, "run make test-forward")
	conn, err := pgx.Connect(t.Context(), database.String())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), flagsDDL)
	require.NoError(t, err)

	crd, err := sandbox.ProjectPath("config/crd/bases/db.postgreswriter.io_postgresconnections.yaml")
	require.NoError(t, err)
	kubectl("", "create", "-f", crd)
	kubectl("", "wait", "-f", crd, "--for=condition=Established", "--timeout="+patience.String())
	kubectl("", "wait", "serviceaccount/default", "--for=create", "--timeout="+patience.String())
	kubectl(fmt.Sprintf(relay, database.Host, database), "create", "-f", "-")
	kubectl("", "wait", "pod/db-0", "--for=condition=Ready", "--timeout="+patience.String())

	var rows []string
	ports := map[string]int{"db": 5432, "db.default": 5432, "db.default.svc.cluster.local": 5432, "db-0.pods.default.svc": 6432}
	for host, port := range ports {
		kubectl("", "patch", "pgconn", "app", "--type=merge", "--patch", fmt.Sprintf(`{"spec": {"host": %q, "port": %d}}`, host, port))
		rows = append(rows, "{name: "+host+"}")
		file := clitest.Manifest(t, flags("", rows...))
		// The Service learns of its pod a moment after that is ready.
		sandboxtest.Await(t, patience, func(context.Context) error {
			if result := command.Run(t, "apply", "--yes", "-f", file); result.Code != 0 {
				return errors.New(result.Err)
			}
			return nil
		})
		command.Run(t, "plan", "-f", file, "--cluster-id", "local").Require(t, 0)
	}
	var stored int
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM flags").Scan(&stored))
	require.Equal(t, len(rows), stored)

	kubectl("", "create", "clusterrole", "reader", "--verb=get,list", "--resource=pgconn,secrets,services,endpointslices")
	kubectl("", "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=reader")
	sandboxtest.Await(t, patience, func(context.Context) error {
		result := command.Run(t, "plan", "-f", clitest.Manifest(t, flags("")), "--as=reader").Require(t, 2)
		if !strings.Contains(result.Err, "needs the permission to create pods/portforward") {
			return errors.New(result.Err)
		}
		return nil
	})
}
