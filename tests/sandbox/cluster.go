package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Cluster is a Kubernetes control plane without nodes. It enforces RBAC and owner reference permissions, collects
// garbage and deletes namespaces. It has the project's CRDs and webhooks, which [Cluster.StartOperator] serves.
type Cluster struct {
	// Config is an administrator's, without a client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string

	// source is the folder from which the manifests are read and the manager is built.
	source    string
	programs  clusterPrograms
	dir       *scratchDir
	authority *Authority
	admin     client.Client

	etcdPort, peerPort, apiPort, webhookPort port
	etcd, apiServer, controllerManager       *process

	// What a cluster with a node adds to the certificate and the flags.
	addresses                              []net.IP
	apiServerFlags, controllerManagerFlags []string
}

// StartCluster starts a new cluster, installing or building its programs first if need be.
func StartCluster(ctx context.Context) (*Cluster, error) {
	checkout, err := ProjectPath(".")
	if err != nil {
		return nil, err
	}
	return StartClusterOf(ctx, checkout)
}

// StartClusterOf is [StartCluster] with the manifests and the manager of another source folder than the checkout.
func StartClusterOf(ctx context.Context, source string) (*Cluster, error) {
	c := &Cluster{source: source}
	// The garbage collector looks for new kinds only every 30 seconds, so the CRDs come before it.
	return c.start(ctx, c.startEtcd, c.StartAPIServer, c.installCRDs, c.installWebhooks, c.startControllerManager)
}

func (c *Cluster) start(ctx context.Context, steps ...func(context.Context) error) (_ *Cluster, err error) {
	if c.programs, err = findClusterPrograms(ctx); err != nil {
		return nil, err
	}
	defer showProgress("starting the control plane")()
	if c.dir, err = newScratchDir("", "cluster"); err != nil {
		return nil, err
	}
	err = c.configure()
	for _, step := range steps {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) configure() (err error) {
	if err := reservePorts(&c.etcdPort, &c.peerPort, &c.apiPort, &c.webhookPort); err != nil {
		return err
	}
	if c.authority, err = NewAuthority(); err != nil {
		return err
	}
	if err := c.authority.writeServerFiles(c.dir.path, c.addresses...); err != nil {
		return err
	}
	admin, err := c.authority.ClientCertificate("admin", "system:masters")
	if err != nil {
		return err
	}
	c.Kubeconfig = c.file("kubeconfig")
	user := clientcmdapi.AuthInfo{ClientCertificateData: admin.Certificate, ClientKeyData: admin.Key}
	if err := c.writeKubeconfig(c.Kubeconfig, &user); err != nil {
		return err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.admin, err = c.NewClient()
	return err
}

func (c *Cluster) writeKubeconfig(path string, user *clientcmdapi.AuthInfo) error {
	const name = "sandbox"
	server := clientcmdapi.Cluster{Server: "https://" + c.apiPort.address(), CertificateAuthorityData: c.authority.PEM}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: &server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

// Close ends the control plane and removes its data. Close its operators first.
func (c *Cluster) Close() error {
	c.controllerManager.kill()
	c.apiServer.kill()
	c.etcd.kill()
	releasePorts(&c.etcdPort, &c.peerPort, &c.apiPort, &c.webhookPort)
	return c.dir.remove()
}

// NewClient is an administrator's uncached client for the built-in kinds, CRDs, and those that addToScheme register.
func (c *Cluster) NewClient(addToScheme ...func(*runtime.Scheme) error) (client.WithWatch, error) {
	return newClient(c.Config, addToScheme)
}

func newClient(config *rest.Config, addToScheme []func(*runtime.Scheme) error) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme)
	builder.Register(addToScheme...)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Log: logr.FromSlogHandler(slog.Default().Handler())})
}

// KubectlCommand prepares kubectl to run as the administrator.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.programs.kubectl, args...)
	cmd.Env = append(ClientEnv(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.file("kubectl-cache"), "KUBERC=off")
	cmd.Env = append(cmd.Env, goSettings()...)
	return cmd
}

// Kubectl runs kubectl and returns its standard output. An error holds its standard error.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.KubectlWithInput(ctx, "", args...)
}

// KubectlWithInput is [Cluster.Kubectl] with a standard input, for "-f -".
func (c *Cluster) KubectlWithInput(ctx context.Context, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := c.KubectlCommand(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(stdout), err
}

func (c *Cluster) file(name string) string { return filepath.Join(c.dir.path, name) }
