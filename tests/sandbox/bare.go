package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// APIServiceAddress is the address of the Service kubernetes, at which pods call the API server.
const APIServiceAddress = "10.96.0.1"

var nodePrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet"}

// StartBareCluster starts a control plane for a node that has the given address: it runs every controller, and has
// nothing of this project's installed. It listens on all interfaces, so the caller must have a network of its own.
func StartBareCluster(ctx context.Context, address net.IP, apiServerFlags ...string) (*Cluster, error) {
	c := &Cluster{addresses: []net.IP{address, net.ParseIP(APIServiceAddress)}}
	admitNode := func(context.Context) error {
		c.apiServerFlags = append([]string{
			"--bind-address=0.0.0.0",
			"--advertise-address=" + address.String(),
			"--endpoint-reconciler-type=lease",
			"--kubelet-preferred-address-types=InternalIP",
			"--kubelet-client-certificate=" + c.file("admin.crt"),
			"--kubelet-client-key=" + c.file("admin.key"),
		}, apiServerFlags...)
		c.controllerManagerFlags = []string{
			"--controllers=*",
			"--root-ca-file=" + c.file("ca.crt"),
			"--flex-volume-plugin-dir=" + c.file("volume-plugins"), // It creates the folder.
			"--node-monitor-grace-period=10m",                      // A busy machine is not a lost node.
		}
		return writeFiles(c.dir.path, map[string][]byte{"admin.crt": c.Config.CertData, "admin.key": c.Config.KeyData})
	}
	return c.start(ctx, admitNode, c.startEtcd, c.StartAPIServer, c.startControllerManager)
}

// NodePrograms is a folder that has a node's Kubernetes programs beside the control plane's. It installs one if need be.
func NodePrograms(ctx context.Context) (string, error) {
	if dir, found := searchNodePrograms(); found {
		return dir, nil
	}
	err := installKubernetes(ctx)
	if dir, found := searchNodePrograms(); found {
		return dir, nil
	}
	return "", errors.Join(fmt.Errorf("no folder has all of %s: name one in KUBEBUILDER_ASSETS, "+
		"or install micromamba, with which the sandbox fetches them", strings.Join(nodePrograms, ", ")), err)
}

func searchNodePrograms() (string, bool) {
	for _, dir := range programFolders() {
		dir, _ = filepath.Abs(dir)
		lacks := func(name string) bool {
			_, err := exec.LookPath(filepath.Join(dir, name))
			return err != nil
		}
		if !slices.ContainsFunc(nodePrograms, lacks) {
			return dir, true
		}
	}
	return "", false
}

// A Server is one more program to run beside the sandbox's own.
type Server struct {
	Path string
	Args []string
	// Env is the whole environment.
	Env []string
	// Log is the file for both outputs.
	Log   string
	Ready func(context.Context) error
}

// Serve starts a server that runs until this process ends, and waits until it is ready.
func Serve(ctx context.Context, server Server) error {
	_, err := launch{path: server.Path, args: server.Args, env: server.Env, log: server.Log}.serve(ctx, server.Ready)
	return err
}
