package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const ownerVariable = "SANDBOX_TEST_OWNER"

func TestMain(m *testing.M) {
	if os.Getenv(ownerVariable) == "" {
		os.Exit(m.Run())
	}
	if err := ownServers(context.Background()); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// ownServers stands for a test binary: it starts servers, and closes them when its input ends.
func ownServers(ctx context.Context) error {
	pg, err := sandbox.StartPostgres(ctx, sandbox.PostgresOptions{})
	if err != nil {
		return err
	}
	cluster, err := sandbox.StartCluster(ctx)
	if err != nil {
		return err
	}
	fmt.Println("running")
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, cluster.Close(), pg.Close())
}

// traces lists the files in dir and the processes that were given a path in it.
func traces(t *testing.T, dir string) (found []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	processes, err := exec.CommandContext(t.Context(), "ps", "-Aww", "-o", "args=").Output()
	require.NoError(t, err, "this test needs ps: apt-get install procps")
	for line := range strings.Lines(string(processes)) {
		if strings.Contains(line, dir) {
			found = append(found, line)
		}
	}
	return found
}

func TestNothingIsLeftBehind(t *testing.T) {
	for _, ending := range []string{"closed", "killed"} {
		t.Run(ending, func(t *testing.T) {
			dir, err := os.MkdirTemp("/tmp", "sandbox-test-") //nolint:usetesting // PostgreSQL's account must reach it.
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
			require.NoError(t, os.Chmod(dir, 0o711)) //nolint:gosec // As above.

			owner := exec.CommandContext(t.Context(), os.Args[0])
			owner.Env = append(os.Environ(), ownerVariable+"=1", "TMPDIR="+dir)
			owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			input, err := owner.StdinPipe()
			require.NoError(t, err)
			output, err := owner.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, owner.Start())
			first, _ := bufio.NewReader(output).ReadString('\n')
			require.Equal(t, "running\n", first)
			for _, server := range []string{"postgres", "etcd", "kube-apiserver", "kube-controller-manager"} {
				require.Contains(t, strings.Join(traces(t, dir), ""), "/"+server+" -")
			}

			if ending == "closed" {
				require.NoError(t, input.Close())
				require.NoError(t, owner.Wait())
				assert.Empty(t, traces(t, dir))
				return
			}
			require.NoError(t, syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
			require.Error(t, owner.Wait())
			sandboxtest.Await(t, patience, func(context.Context) error {
				if left := traces(t, dir); len(left) > 0 {
					return fmt.Errorf("left behind: %q", left)
				}
				return nil
			})
		})
	}
}
