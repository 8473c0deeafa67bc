//go:build linux && cluster

package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const program = "../../../bin/node"

// tour runs a pod that calls PostgreSQL, describes the node, and then waits to be killed.
const tour = `
set -e
address=${TEST_DATABASE_URL##*@}
kubectl wait --for=create serviceaccount/default --timeout=5m >&2
kubectl run visitor --image=visitor:local --restart=Never -- -c \
  ": </dev/tcp/$(echo ${address%%/*} | tr : /) && echo reached" >&2
kubectl wait pod/visitor --for=jsonpath={.status.phase}=Succeeded --timeout=5m >&2
echo "log $(kubectl logs visitor)"
echo "links" $(ip -brief link | awk '!/^veth/ {print $1}')
echo "namespace $(readlink /proc/self/ns/pid)"
echo "writable" $(awk '$2 ~ "^/sys" && $4 !~ /^ro/ {print $2}' /proc/mounts)
echo end
exec sleep infinity
`

func TestAPodRunsAndTheMachineIsLeftAlone(t *testing.T) {
	before := describeMachine(t)
	cmd := exec.CommandContext(t.Context(), program, "-image", "visitor:local=bash", "sh", "-c", tour)
	cmd.Stderr = t.Output()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	seen := map[string]string{}
	for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() != "end"; {
		name, value, _ := strings.Cut(lines.Text(), " ")
		seen[name] = value
	}

	require.Equal(t, "reached", seen["log"], "a pod reaches PostgreSQL")
	assert.Equal(t, "lo "+bridge, seen["links"], "no link leads out")
	assert.Empty(t, seen["writable"], "no cgroup can be made or changed")
	assert.Equal(t, before, describeMachine(t))
	require.NotEmpty(t, processesIn(seen["namespace"]))

	require.NoError(t, cmd.Process.Kill())
	sandboxtest.Await(t, 3*time.Minute, func(context.Context) error {
		if left := processesIn(seen["namespace"]); len(left) > 0 {
			return fmt.Errorf("these outlive the node: %v", left)
		}
		return nil
	})
	assert.Equal(t, before, describeMachine(t))
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for want, change := range map[string]func(*exec.Cmd){
		"apt-get install containerd iproute2 iptables": func(cmd *exec.Cmd) { cmd.Env = []string{"PATH=" + t.TempDir()} },
		"must hold OLM's programs":                     func(cmd *exec.Cmd) { cmd.Args = []string{program, "-olm", t.TempDir(), "true"} },
		`"absent"`:                                     func(cmd *exec.Cmd) { cmd.Args = []string{program, "-image", "tool=absent", "true"} },
	} {
		cmd := exec.CommandContext(t.Context(), program, "true")
		change(cmd)
		output, err := cmd.CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), want)
	}
}

// describeMachine is what a node would change if it were not confined.
func describeMachine(t *testing.T) map[string]string {
	links, err := net.Interfaces()
	require.NoError(t, err)
	machine := map[string]string{"links": fmt.Sprint(links)}
	files := []string{"/proc/self/mounts", "/proc/net/route", "/proc/sys/kernel/hostname", "/proc/sys/net/ipv4/ip_forward"}
	for _, setting := range kubeletSettings {
		files = append(files, "/proc/sys/"+setting)
	}
	for _, path := range files {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		machine[path] = string(text)
	}
	for _, path := range []string{
		stateDir, "/var/lib/kubelet", "/var/lib/cni", "/var/log/pods", "/opt/containerd", "/usr/libexec/kubernetes",
	} {
		_, err := os.Stat(path)
		machine[path] = fmt.Sprint(err)
	}
	return machine
}

func processesIn(namespace string) (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/ns/pid")
	for _, link := range links {
		// The first process stays as a zombie until somebody reaps it. Like any zombie, it has no program.
		_, err := os.Readlink(filepath.Join(link, "../../exe"))
		if target, _ := os.Readlink(link); target == namespace && err == nil {
			found = append(found, link)
		}
	}
	return found
}
