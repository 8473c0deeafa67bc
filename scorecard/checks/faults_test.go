package checks_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A fault makes the sound operator behave as a broken one would, by changing objects on their way to storage.
type fault struct {
	// test must fail, at the step that makes this claim, and give this evidence.
	test, claim, evidence string
	// request is an operation and a resource, or CONVERT and the version wanted. WRITE is both CREATE and UPDATE.
	request string
	// field is set to value.
	field string
	value any
}

// faults are named by the namespace in which they act.
var faults = map[string]fault{
	"columns-lost-in-conversion": {
		"conversion", "a v1alpha1 writer reads as v1", "spec.columns differs",
		"CONVERT v1", "spec.columns", []any{map[string]any{"name": "id", "value": "1"}},
	},
	"settings-lost-in-conversion": {
		"conversion", "keeps what only v1 can say", "the spec differs",
		"CONVERT v1", "spec.interval", "5m",
	},
	"age-lost-in-conversion": {
		"conversion", "a v1 writer reads as v1alpha1", `"alex 0 canada"`,
		"CONVERT v1alpha1", "spec.age", int64(0),
	},
	"no-row-written": {
		"row-sync", "a new writer's rows appear", `is "kim 50 peru",`,
		"CREATE postgreswriters", "spec.mode", "Observe",
	},
	"no-row-pruned": {
		"row-sync", "prunes one", "O'Brien",
		"CREATE postgreswriters", "spec.deletionPolicy", "Retain",
	},
	"no-drift-check": {
		"drift-repair", "drift is repaired", "the table's content",
		"CREATE postgreswriters", "spec.interval", "1h",
	},
	"row-left-behind": {
		"finalizer-cleanup", "takes its own row only", "alex 23 canada",
		"CREATE postgreswriters", "spec.deletionPolicy", "Retain",
	},
	"stale-generation": {
		"status-conditions", "a corrected writer is reported Ready", "observedGeneration is 1",
		"UPDATE postgreswriters/status", "status.observedGeneration", int64(1),
	},
	"output-without-owner": {
		"owned-output", "the writer controls it", "controlled by the writer is false",
		"WRITE secrets", "metadata.ownerReferences", []any{},
	},
}

// breakWrites returns once the API server sends every write past the faults.
func breakWrites(t *testing.T, cluster *sandbox.Cluster) {
	log.SetLogger(logr.Discard())
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(applyFault)})
	t.Cleanup(server.Close)
	rule := func(group string, resources ...string) admissionv1.RuleWithOperations {
		return admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: resources},
		}
	}
	admin, err := cluster.NewClient()
	require.NoError(t, err)
	require.NoError(t, admin.Create(t.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "faults"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "faults.postgreswriter.io",
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: authorityOf(server),
			},
			Rules: []admissionv1.RuleWithOperations{
				rule("db.postgreswriter.io", "postgreswriters", "postgreswriters/status"), rule("", "secrets"),
			},
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
		}},
	}))

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.NoError(t, sandbox.Await(ctx, func(ctx context.Context) error {
		_, err := cluster.Kubectl(ctx, "create", "secret", "generic", probe, "--dry-run=server")
		if err == nil || !strings.Contains(err.Error(), "denied the request") {
			return errors.Join(errors.New("the webhook is not called yet"), err)
		}
		return nil
	}))
}

const probe = "fault-probe"

// scenarioName tells the output from the other Secrets.
var scenarioName = regexp.MustCompile(`^scorecard-[a-z-]+-\w{5}$`)

func applyFault(_ context.Context, request admission.Request) admission.Response {
	if request.Name == probe {
		return admission.Denied("the faults are at work")
	}
	fault := faults[request.Namespace]
	resource := strings.TrimSuffix(request.Resource.Resource+"/"+request.SubResource, "/")
	applies := fault.request == fmt.Sprint(request.Operation, " ", resource) || fault.request == "WRITE "+resource
	if !applies || !scenarioName.MatchString(request.Name) {
		return admission.Allowed("")
	}
	changed, err := fault.apply(request.Object.Raw)
	if err != nil {
		return admission.Denied(err.Error())
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

func (f fault) apply(text []byte) ([]byte, error) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	if err := unstructured.SetNestedField(object.Object, f.value, strings.Split(f.field, ".")...); err != nil {
		return nil, err
	}
	return object.MarshalJSON()
}

func authorityOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
