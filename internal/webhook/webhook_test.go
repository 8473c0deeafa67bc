package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// post sends a body to the handler that Setup registers at a path. The manager is never started, and calls no server.
func post(t *testing.T, path string, body []byte) *httptest.ResponseRecorder {
	t.Helper()
	mgr, err := ctrl.NewManager(&rest.Config{}, ctrl.Options{Scheme: runtime.NewScheme()})
	require.NoError(t, err)
	require.NoError(t, Setup(mgr))
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	mgr.GetWebhookServer().WebhookMux().ServeHTTP(response, request)
	return response
}

func exchange[Review any](t *testing.T, path string, question Review) (answer Review) {
	t.Helper()
	body, err := json.Marshal(question)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(post(t, path, body).Body.Bytes(), &answer))
	return answer
}

func object(version, kind, rest string) runtime.RawExtension {
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion": "db.postgreswriter.io/%s", "kind": %q, %s}`, version, kind, rest)}
}

func convertToV1(t *testing.T, from runtime.RawExtension) *apiextensionsv1.ConversionResponse {
	t.Helper()
	response := exchange(t, "/convert", apiextensionsv1.ConversionReview{Request: &apiextensionsv1.ConversionRequest{
		UID: "asked", DesiredAPIVersion: v1.GroupVersion.String(), Objects: []runtime.RawExtension{from},
	}}).Response
	require.EqualValues(t, "asked", response.UID)
	return response
}

// Server-side apply converts objects that have only labels.
func TestConversionMakesUpNoSpec(t *testing.T) {
	const labels = `"metadata": {"name": "a", "labels": {"team": "b"}}`
	response := convertToV1(t, object("v1alpha1", v1.PostgresWriterKind, labels))
	require.Len(t, response.ConvertedObjects, 1, response.Result.Message)
	require.JSONEq(t, string(object("v1", v1.PostgresWriterKind, labels).Raw), string(response.ConvertedObjects[0].Raw))
}

func TestAConversionThatCannotBeMadeSaysWhy(t *testing.T) {
	for want, from := range map[string]runtime.RawExtension{
		"db.postgreswriter.io/v2": object("v2", v1.PostgresWriterKind, `"spec": {}`),
		v1.PostgresConnectionKind: object("v1alpha1", v1.PostgresConnectionKind, `"spec": {}`),
		"age":                     object("v1alpha1", v1.PostgresWriterKind, `"spec": {"age": "old"}`),
		"spec.v1 is read-only":    object("v1alpha1", v1.PostgresWriterKind, `"spec": {"v1": "not JSON"}`),
	} {
		response := convertToV1(t, from)
		assert.Equal(t, metav1.StatusFailure, response.Result.Status, want)
		assert.Contains(t, response.Result.Message, want)
		assert.Empty(t, response.ConvertedObjects)
	}
	for body := range strings.SplitSeq(`,{,{},[],{"request": 1}`, ",") {
		assert.Equal(t, http.StatusBadRequest, post(t, "/convert", []byte(body)).Code, body)
	}
}

func TestAWriterIsAdmittedOnlyWithRowsOrToFreeItsDeletion(t *testing.T) {
	const (
		sound      = `"spec": {"mode": "Enforce", "rows": {"yaml": "[]"}}`
		damaged    = `"spec": {"mode": "Enforce", "table": "t"}`
		relabelled = `"spec": {"table": "t", "name": "alex"}`
		held       = `"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z", "finalizers": ["a.example/b"]}, `
		freed      = `"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}, `
	)
	for name, c := range map[string]struct {
		old, now string
		refusal  error
	}{
		"rows":                                  {"", sound, nil},
		"columns":                               {"", `"spec": {"columns": [{"name": "id"}]}`, nil},
		"no columns":                            {"", `"spec": {"mode": "Enforce", "columns": []}`, v1.ErrNoRows},
		"rows in the wrong case":                {"", `"spec": {"mode": "Enforce", "Rows": {}}`, v1.ErrNoRows},
		"created while conversion is off":       {"", relabelled, errConversionOff},
		"rows removed":                          {sound, damaged, v1.ErrNoRows},
		"damaged before":                        {damaged, damaged, nil},
		"updated while conversion is off":       {relabelled, relabelled, errConversionOff},
		"deleted, while conversion is off":      {held + relabelled, held + relabelled, errConversionOff},
		"a finalizer removed, conversion off":   {held + relabelled, freed + relabelled, nil},
		"deleted, and changed with its mode on": {held + sound, held + damaged, nil},
	} {
		t.Run(name, func(t *testing.T) {
			request := &admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: object("v1", v1.PostgresWriterKind, c.now)}
			if c.old != "" {
				request.Operation, request.OldObject = admissionv1.Update, object("v1", v1.PostgresWriterKind, c.old)
			}
			response := exchange(t, "/validate-db-postgreswriter-io-v1-postgreswriter", admissionv1.AdmissionReview{Request: request}).Response
			require.Equal(t, c.refusal == nil, response.Allowed, response.Result)
			if c.refusal != nil {
				require.Equal(t, c.refusal.Error(), response.Result.Message)
			}
		})
	}
}
