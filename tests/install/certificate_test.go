package install_test

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	crdName        = "postgreswriters.db.postgreswriter.io"
	validationName = "postgres-writer-validating-webhook-configuration"
	serviceName    = "postgres-writer-webhook-service"
	serverName     = serviceName + "." + sandbox.OperatorNamespace + ".svc"
	manageFlag     = "--manage-webhook-certificate"
)

var secretKey = client.ObjectKey{Namespace: sandbox.OperatorNamespace, Name: "postgres-writer-webhook-certificate"}

// plain is a sandbox with config/default applied, whose manager is a process instead of a pod.
type plain struct {
	*sandbox.Sandbox
	kube client.Client
}

func TestTheManagerKeepsItsOwnCertificate(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Start(t, sandbox.Options{})
	p := plain{Sandbox: box, kube: sandboxtest.NewClient(t, box.Cluster)}
	require.NoError(t, p.Operator.Stop())
	p.Operator.Options.Flags = []string{manageFlag, "--webhook-cert-path="}

	t.Run("without the plain manifests it says what is missing", func(t *testing.T) {
		require.Error(t, p.Operator.Start(t.Context()))
		assert.Contains(t, p.Operator.Logs(), "apply config/default")
	})

	p.applyDefault(t)
	require.NoError(t, p.Operator.Start(t.Context()))
	first := p.awaitTrusted(t, p.Operator, nil)

	t.Run("it may change no other CRD or webhook", func(t *testing.T) {
		for _, asked := range []string{
			"update crd/postgresconnections.db.postgreswriter.io", "list crd", "delete crd/" + crdName,
			"update validatingwebhookconfiguration/other", "list validatingwebhookconfiguration",
		} {
			answer, _ := p.Cluster.Kubectl(t.Context(), strings.Fields("auth can-i --as "+sandbox.OperatorUser+" "+asked)...)
			assert.Equal(t, "no\n", answer, asked)
		}
	})

	t.Run("a restart and applying again keep the certificate", func(t *testing.T) {
		require.NoError(t, p.Operator.Stop())
		p.applyDefault(t)
		require.NoError(t, p.Operator.Start(t.Context()))
		assert.Equal(t, first.Data, p.awaitTrusted(t, p.Operator, nil).Data)
	})

	replica := sandboxtest.StartOperator(t, p.Cluster, sandbox.OperatorOptions{
		Replica: true, Flags: p.Operator.Options.Flags, Env: p.Operator.Options.Env,
	})

	t.Run("one about to expire is renewed under the same authority, on all replicas", func(t *testing.T) {
		expiring := p.expireSoon(t, first)
		renewed := p.awaitTrusted(t, p.Operator, expiring)
		p.awaitTrusted(t, replica, expiring)
		assert.Equal(t, first.Data["ca.crt"], renewed.Data["ca.crt"])
	})

	t.Run("deleting the Secret replaces the authority, on all replicas", func(t *testing.T) {
		old := p.awaitTrusted(t, p.Operator, nil)
		require.NoError(t, p.kube.Delete(t.Context(), old))
		replaced := p.awaitTrusted(t, p.Operator, old)
		p.awaitTrusted(t, replica, old)
		assert.NotEqual(t, old.Data["ca.crt"], replaced.Data["ca.crt"])
	})

	t.Run("an authority removed from the CRD comes back", func(t *testing.T) {
		sandboxtest.Kubectl(t, p.Cluster, "patch", "crd", crdName, "--type=json",
			`--patch=[{"op": "remove", "path": "/spec/conversion/webhook/clientConfig/caBundle"}]`)
		p.awaitTrusted(t, p.Operator, nil)
	})
}

// applyDefault leads the Service to the process, and gives the process the role of these manifests.
func (p plain) applyDefault(t *testing.T) {
	t.Helper()
	sandboxtest.Kubectl(t, p.Cluster, "delete", "validatingwebhookconfiguration", "validating-webhook-configuration", "--ignore-not-found")
	sandboxtest.Kubectl(t, p.Cluster, "patch", "crd", crdName, "--type=merge",
		`--patch={"spec": {"conversion": {"webhook": {"clientConfig": {"url": null, "service": {"namespace": "a", "name": "a"}}}}}}`)
	sandboxtest.Kubectl(t, p.Cluster, "apply", "--server-side", "--force-conflicts", "-k", projectPath(t, "config/default"))

	port := webhookPort(t, p.Sandbox)
	for _, patch := range [][3]string{
		{"service/" + serviceName, "/spec", `{"type": "ExternalName", "externalName": "localhost"}`},
		{"crd/" + crdName, "/spec/conversion/webhook/clientConfig/service/port", port},
		{"validatingwebhookconfiguration/" + validationName, "/webhooks/0/clientConfig/service/port", port},
		{"clusterrolebinding/postgres-writer-manager-rolebinding", "/subjects", `[{"kind": "User", "name": "` + sandbox.OperatorUser + `"}]`},
	} {
		sandboxtest.Kubectl(t, p.Cluster, "patch", "-n", sandbox.OperatorNamespace, patch[0], "--type=json",
			fmt.Sprintf(`--patch=[{"op": "add", "path": %q, "value": %s}]`, patch[1], patch[2]))
	}
}

// awaitTrusted waits until the operator serves the Secret's certificate, which is not that of replaced, and the API
// server calls both webhooks with it.
func (p plain) awaitTrusted(t *testing.T, operator *sandbox.Operator, replaced *corev1.Secret) *corev1.Secret {
	t.Helper()
	var secret *corev1.Secret
	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		secret = &corev1.Secret{}
		if err := p.kube.Get(ctx, secretKey, secret); err != nil {
			return err
		}
		if replaced != nil && bytes.Equal(secret.Data["tls.crt"], replaced.Data["tls.crt"]) {
			return errors.New("the certificate is still the old one")
		}
		return errors.Join(serves(ctx, operator, secret), p.injected(ctx, secret.Data["ca.crt"]))
	})
	sandboxtest.Await(t, patience, p.callsBothWebhooks)
	return secret
}

func serves(ctx context.Context, operator *sandbox.Operator, secret *corev1.Secret) error {
	want, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: serverName, VerifyConnection: func(state tls.ConnectionState) error {
		if !state.PeerCertificates[0].Equal(want.Leaf) {
			return errors.New("another certificate is served")
		}
		return nil
	}}}
	conn, err := dialer.DialContext(ctx, "tcp", strings.TrimPrefix(operator.WebhookURL, "https://"))
	if err != nil {
		return err
	}
	return conn.Close()
}

func (p plain) injected(ctx context.Context, authority []byte) error {
	var crd apiextensionsv1.CustomResourceDefinition
	var validation admissionv1.ValidatingWebhookConfiguration
	err := errors.Join(
		p.kube.Get(ctx, client.ObjectKey{Name: crdName}, &crd),
		p.kube.Get(ctx, client.ObjectKey{Name: validationName}, &validation),
	)
	if err != nil {
		return err
	}
	if !bytes.Equal(crd.Spec.Conversion.Webhook.ClientConfig.CABundle, authority) ||
		!bytes.Equal(validation.Webhooks[0].ClientConfig.CABundle, authority) {
		return errors.New("the authority is not in both the CRD and the validating webhook")
	}
	return nil
}

func (p plain) callsBothWebhooks(ctx context.Context) error {
	create := func(version, spec string) error {
		manifest := "apiVersion: db.postgreswriter.io/" + version + "\nkind: PostgresWriter\nmetadata: {name: a}\nspec: " + spec
		_, err := p.Cluster.KubectlWithInput(ctx, manifest, "create", "--dry-run=server", "--validate=false", "-f", "-")
		return err
	}
	if err := create("v1", `{"table": "students"}`); err == nil || !strings.Contains(err.Error(), "denied the request") {
		return fmt.Errorf("the validating webhook did not refuse a writer without rows: %w", err)
	}
	return create("v1alpha1", `{"table": "students", "name": "alex", "age": 23, "country": "canada"}`)
}

// expireSoon stores a certificate that has a day left.
func (p plain) expireSoon(t *testing.T, secret *corev1.Secret) *corev1.Secret {
	t.Helper()
	authority, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
	require.NoError(t, err)
	key, ok := authority.PrivateKey.(*rsa.PrivateKey)
	require.True(t, ok)
	maker := rotator.CertRotator{DNSName: serverName, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	expiring := secret.DeepCopy()
	expiring.Data["tls.crt"], expiring.Data["tls.key"], err = maker.CreateCertPEM(
		&rotator.KeyPairArtifacts{Cert: authority.Leaf, Key: key}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour))
	require.NoError(t, err)
	require.NoError(t, p.kube.Update(t.Context(), expiring))
	return expiring
}
