//go:build linux

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const patience = 10 * time.Minute

//go:embed config
var configFiles embed.FS

type node struct {
	cluster  *sandbox.Cluster
	client   client.Client
	database sandbox.Database
}

func (n *node) start(ctx context.Context, o options) error {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	if err := writeConfig(); err != nil {
		return err
	}
	progress("starting the control plane, containerd and PostgreSQL")
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.startDatabase(groupCtx) })
	group.Go(func() error { return startContainerd(groupCtx, o.images) })
	group.Go(func() error { return n.startControlPlane(groupCtx, o) })
	if err := group.Wait(); err != nil {
		return err
	}
	progress("starting kubelet, kube-proxy and the scheduler")
	if err := n.join(ctx); err != nil {
		return err
	}
	if o.olm != "" {
		progress("starting OLM")
		if err := n.startOLM(ctx, o.olm); err != nil {
			return err
		}
	}
	if o.console {
		progress("starting OLM's package server")
		if err := n.prepareForConsole(ctx, o.olm); err != nil {
			return err
		}
	}
	if o.manifest != "" {
		progress("applying " + o.manifest)
		return n.apply(ctx, o.manifest)
	}
	return nil
}

// writeConfig fills in the templates, and puts them in the same places under stateDir.
func writeConfig() error {
	values := map[string]string{
		"State": stateDir, "Address": nodeAddress, "PodNetwork": podNetwork, "Bridge": bridge,
		"Plugins": cniPlugins(), "Pause": pauseImage,
	}
	//nolint:gosec // The walk is over embedded files.
	return fs.WalkDir(configFiles, "config", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := stateFile(strings.TrimPrefix(path, "config"))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o750)
		}
		source, err := template.ParseFS(configFiles, path)
		if err != nil {
			return err
		}
		file, err := os.Create(target)
		if err != nil {
			return err
		}
		// One is a script, and another is read by PostgreSQL's account.
		return errors.Join(source.Execute(file, values), file.Chmod(0o755), file.Close())
	})
}

func (n *node) startControlPlane(ctx context.Context, o options) (err error) {
	var flags []string
	if o.console {
		if flags, err = consoleAPIServerFlags(); err != nil {
			return err
		}
	}
	if n.cluster, err = sandbox.StartBareCluster(ctx, net.ParseIP(nodeAddress), flags...); err != nil {
		return err
	}
	n.client, err = n.cluster.NewClient()
	return err
}

func (n *node) startDatabase(ctx context.Context) error {
	server, err := sandbox.StartPostgres(ctx, sandbox.PostgresOptions{
		Settings: map[string]string{"listen_addresses": "127.0.0.1," + nodeAddress, "hba_file": stateFile("hba.conf")},
	})
	if err != nil {
		return err
	}
	n.database, err = server.NewDatabase(ctx)
	n.database.Host = nodeAddress
	return err
}

func startContainerd(ctx context.Context, images []image) error {
	args := []string{"--config", stateFile("containerd.toml")}
	if err := serve(ctx, "containerd", args, listening("unix", stateFile("containerd.sock"))); err != nil {
		return err
	}
	// A pod's first container only has to stay.
	for _, image := range append(images, image{name: pauseImage, programs: []string{"sleep"}, args: []string{"infinity"}}) {
		if err := image.load(ctx); err != nil {
			return fmt.Errorf("load the image %s: %w", image.name, err)
		}
	}
	return nil
}

// join makes this machine a node of the cluster, and returns once a pod could be created and run.
func (n *node) join(ctx context.Context) error {
	if err := os.WriteFile(stateFile("ca.crt"), n.cluster.Config.CAData, 0o600); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	start := func(program string, ready func(context.Context) error, args ...string) {
		path := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), program)
		group.Go(func() error { return serve(ctx, path, append(args, "--kubeconfig="+n.cluster.Kubeconfig), ready) })
	}
	start("kubelet", n.isSchedulable, "--config="+stateFile("kubelet.yaml"), "--node-ip="+nodeAddress)
	start("kube-scheduler", listening("tcp", "127.0.0.1:10259"), "--leader-elect=false", "--bind-address=127.0.0.1")
	// The API server's own Service answers once kube-proxy has written its rules. Conntrack's limits are the machine's.
	start("kube-proxy", listening("tcp", net.JoinHostPort(sandbox.APIServiceAddress, "443")),
		"--proxy-mode=iptables", "--cluster-cidr="+podNetwork, "--oom-score-adj=0", "--conntrack-max-per-core=0",
		"--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")
	return group.Wait()
}

// isSchedulable waits for the taint that a node has from its creation until it is ready.
func (n *node) isSchedulable(ctx context.Context) error {
	var registered corev1.Node
	if err := n.client.Get(ctx, client.ObjectKey{Name: nodeName}, &registered); err != nil {
		return err
	}
	if len(registered.Spec.Taints) > 0 {
		return fmt.Errorf("the node has the taints %v", registered.Spec.Taints)
	}
	return nil
}

func (n *node) apply(ctx context.Context, manifest string) error {
	if _, err := n.cluster.Kubectl(ctx, "apply", "--server-side", "--filename", manifest); err != nil {
		return err
	}
	_, err := n.cluster.Kubectl(ctx, "wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available",
		"--timeout="+patience.String())
	return err
}

func (n *node) run(ctx context.Context, command []string) error {
	// Without ctx: Ctrl-C in an interactive shell reaches us too, and is not meant for the shell.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+n.cluster.Kubeconfig, "KUBECACHEDIR="+stateFile("kubectl-cache"),
		"TEST_DATABASE_URL="+n.database.URL(), "TEST_HOST="+nodeAddress,
		"PATH="+filepath.Dir(n.cluster.KubectlCommand(ctx).Path)+":"+os.Getenv("PATH"))
	return cmd.Run()
}

func serve(ctx context.Context, program string, args []string, ready func(context.Context) error, env ...string) error {
	return sandbox.Serve(ctx, sandbox.Server{
		Path: program, Args: args, Env: append(env, "PATH="+os.Getenv("PATH")), Ready: ready,
		Log: stateFile(filepath.Base(program) + ".log"),
	})
}

func listening(network, address string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, network, address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}

var started = time.Now()

func progress(step string) {
	fmt.Fprintf(os.Stderr, "node: %s (%s)\n", step, time.Since(started).Round(time.Second))
}
