package monitoring

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// job is the label that the ServiceMonitor gives the operator's series.
const job = "postgres-writer-operator"

// shipped is the documents of config/default and config/monitoring, by kind.
type shipped map[string][]string

func (s stage) build() shipped {
	s.t.Helper()
	documents := shipped{}
	for _, folder := range []string{"config/default", "config/monitoring"} {
		for document := range strings.SplitSeq(s.kubectl("kustomize", root+folder), "\n---\n") {
			var header metav1.TypeMeta
			require.NoError(s.t, yaml.Unmarshal([]byte(document), &header))
			documents[header.Kind] = append(documents[header.Kind], document)
		}
	}
	return documents
}

func decode[T any](t *testing.T, documents []string) []T {
	t.Helper()
	require.NotEmpty(t, documents)
	objects := make([]T, len(documents))
	for i, document := range documents {
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), &objects[i]))
	}
	return objects
}

func TestTheShippedManifestsLetPrometheusAloneScrape(t *testing.T) {
	t.Parallel()
	s := newStage(t, "--metrics-secure=true")
	documents := s.build()
	monitor := decode[monitoringv1.ServiceMonitor](t, documents["ServiceMonitor"])[0]
	requireLeadsToTheMetricsPort(t, monitor, documents)

	access := slices.Concat(documents["ServiceAccount"], documents["Secret"], documents["ClusterRole"], documents["ClusterRoleBinding"])
	_, err := s.Cluster.KubectlWithInput(t.Context(), strings.Join(access, "\n---\n"), "create", "--filename=-")
	require.NoError(t, err)
	in := "--namespace=" + monitor.Namespace
	// The sandbox runs no controller that would fill the Secret, so the token of the account that it names is asked for.
	account := s.kubectl("get", "secret", in, monitor.Spec.Endpoints[0].Authorization.Credentials.Name,
		`--output=jsonpath={.metadata.annotations.kubernetes\.io/service-account\.name}`)
	scraper := strings.TrimSpace(s.kubectl("create", "token", in, account))
	s.kubectl("create", "serviceaccount", "stranger")
	stranger := strings.TrimSpace(s.kubectl("create", "token", "stranger"))

	selfSigned := &tls.Config{InsecureSkipVerify: *monitor.Spec.Endpoints[0].TLSConfig.InsecureSkipVerify} //nolint:gosec // As shipped.
	s.awaitScrape(selfSigned, scraper)
	for token, want := range map[string]int{"": http.StatusUnauthorized, stranger: http.StatusForbidden} {
		status, page, err := s.scrape(t.Context(), selfSigned, token)
		require.NoError(t, err)
		assert.Equal(t, want, status)
		assert.NotContains(t, page, "postgreswriter_")
	}
	_, err = s.Operator.Series(t.Context())
	require.Error(t, err, "plain HTTP is served")

	t.Log("with a certificate of the user's own, the scraper can verify the server")
	verifying := &tls.Config{RootCAs: x509.NewCertPool()}
	require.True(t, verifying.RootCAs.AppendCertsFromPEM(s.Cluster.Config.CAData))
	_, _, err = s.scrape(t.Context(), verifying, scraper)
	require.ErrorContains(t, err, "unknown authority")
	require.NoError(t, s.Operator.Stop())
	s.Operator.Options.Flags = append(s.Operator.Options.Flags, "--metrics-cert-path="+filepath.Dir(s.Operator.LogFile()))
	require.NoError(t, s.Operator.Start(t.Context()))
	s.awaitScrape(verifying, scraper)
}

// requireLeadsToTheMetricsPort follows the ServiceMonitor through its Service to the manager's flag.
func requireLeadsToTheMetricsPort(t *testing.T, monitor monitoringv1.ServiceMonitor, documents shipped) {
	t.Helper()
	services := slices.DeleteFunc(decode[corev1.Service](t, documents["Service"]), func(service corev1.Service) bool {
		return !labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(service.Labels))
	})
	require.Len(t, services, 1)
	service, pod := services[0], decode[appsv1.Deployment](t, documents["Deployment"])[0].Spec.Template
	require.Equal(t, []string{sandbox.OperatorNamespace, sandbox.OperatorNamespace}, []string{monitor.Namespace, service.Namespace})
	require.Equal(t, job, service.Labels[monitor.Spec.JobLabel])
	require.Equal(t, monitor.Spec.Endpoints[0].Port, service.Spec.Ports[0].Name)
	require.Subset(t, pod.Labels, service.Spec.Selector)

	manager := pod.Spec.Containers[0]
	i := slices.IndexFunc(manager.Ports, func(port corev1.ContainerPort) bool { return port.Name == service.Spec.Ports[0].TargetPort.StrVal })
	require.GreaterOrEqual(t, i, 0)
	require.Contains(t, manager.Args, fmt.Sprint("--metrics-bind-address=:", manager.Ports[i].ContainerPort))
	require.NotContains(t, strings.Join(manager.Args, " "), "--metrics-secure")
}

func (s stage) awaitScrape(config *tls.Config, token string) {
	s.t.Helper()
	s.await(func(ctx context.Context) error {
		status, page, err := s.scrape(ctx, config, token)
		if err == nil && !strings.Contains(page, "postgreswriter_writers{") {
			err = fmt.Errorf("status %d: %.200s", status, page)
		}
		return err
	})
}

func (s stage) scrape(ctx context.Context, config *tls.Config, token string) (status int, page string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.Replace(s.Operator.MetricsURL, "http:", "https:", 1), http.NoBody)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}
