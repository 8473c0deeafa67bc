// Package api_test tests the schemas, defaults, conversion and admission on a real
// API server. The webhooks run in this process, and no controller touches the objects.
package api_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/internal/webhook"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const (
	writersCRD     = "postgreswriters.db.postgreswriter.io"
	connectionsCRD = "postgresconnections.db.postgreswriter.io"

	patience = 2 * time.Minute
)

var (
	cluster *sandbox.Cluster
	kube    client.Client
	// conversionOn is the CRD's stanza that leads to this process.
	conversionOn *apiextensionsv1.CustomResourceConversion
	// validationDown makes the validating webhook fail, as it does when the operator is dead.
	validationDown atomic.Bool
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if cluster, err = sandbox.StartCluster(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if kube, err = cluster.NewClient(v1.AddToScheme, v1alpha1.AddToScheme); err != nil {
		return err
	}
	server, err := serveWebhooks()
	if err != nil {
		return err
	}
	defer server.Close()
	if err := routeWebhooks(ctx, server); err != nil {
		return err
	}
	m.Run()
	return nil
}

func serveWebhooks() (*httptest.Server, error) {
	mux := http.NewServeMux()
	mgr, err := ctrl.NewManager(cluster.Config, ctrl.Options{
		Scheme:        runtime.NewScheme(),
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: ctrlwebhook.NewServer(ctrlwebhook.Options{WebhookMux: mux}),
	})
	if err != nil {
		return nil, err
	}
	if err := webhook.Setup(mgr); err != nil {
		return nil, err
	}
	return httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if validationDown.Load() && r.URL.Path != "/convert" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	})), nil
}

// routeWebhooks points the API server at this process, and waits until it calls both webhooks.
func routeWebhooks(ctx context.Context, server *httptest.Server) error {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	var validating admissionv1.ValidatingWebhookConfiguration
	if err := kube.Get(ctx, client.ObjectKey{Name: "validating-webhook-configuration"}, &validating); err != nil {
		return err
	}
	target := &validating.Webhooks[0].ClientConfig
	installed, err := url.Parse(*target.URL)
	if err != nil {
		return err
	}
	target.URL, target.CABundle = new(server.URL+installed.Path), ca
	if err := kube.Update(ctx, &validating); err != nil {
		return err
	}
	conversionOn = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(server.URL + "/convert"), CABundle: ca},
		},
	}
	if err := setConversion(ctx, conversionOn); err != nil {
		return err
	}
	probe := metav1.ObjectMeta{Namespace: "default", Name: "probe"}
	return sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
		err := kube.Create(ctx, &v1.PostgresWriter{ObjectMeta: probe, Spec: v1.PostgresWriterSpec{Table: "t"}}, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), v1.ErrNoRows.Error()) {
			return errors.Join(errors.New("the validating webhook is not called"), err)
		}
		return kube.Create(ctx, &v1alpha1.PostgresWriter{ObjectMeta: probe, Spec: v1alpha1.PostgresWriterSpec{
			Table: "t", Name: new("n"), Age: new(int32(1)), Country: new("c"),
		}}, client.DryRunAll)
	})
}

func setConversion(ctx context.Context, conversion *apiextensionsv1.CustomResourceConversion) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := kube.Get(ctx, client.ObjectKey{Name: writersCRD}, &crd); err != nil {
		return err
	}
	change := client.MergeFrom(crd.DeepCopy())
	crd.Spec.Conversion = conversion.DeepCopy()
	return kube.Patch(ctx, &crd, change)
}
