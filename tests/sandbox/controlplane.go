package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// goSettings is the environment of etcd's and Kubernetes' programs. Under go test they trade memory for CPU time.
// Elsewhere they keep Go's defaults, so that the benchmarks measure against an ordinary API server.
func goSettings() []string {
	if testing.Testing() {
		return []string{"GOGC=400", "GOMEMLIMIT=512MiB"}
	}
	return nil
}

func (c *Cluster) startEtcd(ctx context.Context) (err error) {
	clients, peers := "http://"+c.etcdPort.address(), "http://"+c.peerPort.address()
	c.etcd, err = launch{
		path: c.programs.etcd,
		log:  c.file("etcd.log"),
		env:  append(goSettings(), "ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH), // etcd 3.4 wants it on Arm.
		args: []string{
			"--data-dir=" + c.file("etcd"),
			"--listen-client-urls=" + clients,
			"--advertise-client-urls=" + clients,
			"--listen-peer-urls=" + peers,
			"--initial-advertise-peer-urls=" + peers,
			"--initial-cluster=default=" + peers,
			"--unsafe-no-fsync",
		},
	}.serve(ctx, answersOK(http.DefaultClient, clients+"/health"))
	return err
}

// StartAPIServer brings a stopped API server back, on the same port and with the same data.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if c.apiServer.running() {
		return nil
	}
	if err := writeFiles(c.dir.path, map[string][]byte{"audit-policy.yaml": []byte(auditPolicy)}); err != nil {
		return err
	}
	admin, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	c.apiServer, err = launch{
		path: c.programs.apiServer,
		log:  c.file("kube-apiserver.log"),
		env:  goSettings(),
		args: append([]string{
			"--etcd-servers=http://" + c.etcdPort.address(),
			"--bind-address=" + loopback,
			"--advertise-address=" + loopback,
			"--secure-port=" + c.apiPort.String(),
			"--endpoint-reconciler-type=none", // An endpoint may not be a loopback address.
			"--service-cluster-ip-range=10.96.0.0/16",
			"--tls-cert-file=" + c.file("tls.crt"),
			"--tls-private-key-file=" + c.file("tls.key"),
			"--client-ca-file=" + c.file("ca.crt"),
			"--service-account-issuer=https://kubernetes.default.svc",
			"--service-account-key-file=" + c.file("tls.key"),
			"--service-account-signing-key-file=" + c.file("tls.key"),
			"--authorization-mode=RBAC",
			"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
			"--audit-policy-file=" + c.file("audit-policy.yaml"),
			"--audit-log-path=" + c.file(auditLog),
			"--audit-log-maxsize=100000", // Never rotate.
		}, c.apiServerFlags...),
	}.serve(ctx, func(ctx context.Context) error {
		if err := answersOK(admin, c.Config.Host+"/readyz")(ctx); err != nil {
			return err
		}
		return answersOK(admin, c.Config.Host+"/api/v1/namespaces/default")(ctx)
	})
	return err
}

// StopAPIServer ends the API server abruptly. The cluster's data and ports are kept.
func (c *Cluster) StopAPIServer() { c.apiServer.kill() }

// startControllerManager returns once the garbage collector has removed an object whose owner does not exist.
func (c *Cluster) startControllerManager(ctx context.Context) (err error) {
	orphan := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceDefault, Name: "sandbox-orphan",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}},
	}}
	if err := c.admin.Create(ctx, orphan); err != nil {
		return err
	}
	c.controllerManager, err = launch{
		path: c.programs.controllerManager,
		log:  c.file("kube-controller-manager.log"),
		env:  goSettings(),
		args: append([]string{
			"--kubeconfig=" + c.Kubeconfig,
			"--controllers=namespace,garbagecollector,clusterrole-aggregation",
			"--leader-elect=false",
			"--secure-port=0",
			// What remains of a namespace's deletion is a pause of 5 seconds that is built into the controller.
			"--kube-api-qps=1000",
			"--kube-api-burst=2000",
			"--concurrent-namespace-syncs=20",
		}, c.controllerManagerFlags...),
	}.serve(ctx, func(ctx context.Context) error {
		err := c.admin.Get(ctx, client.ObjectKeyFromObject(orphan), orphan)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New("the garbage collector is not at work"), err)
	})
	return err
}

func answersOK(via *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := via.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, response.Status)
		}
		return nil
	}
}
