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
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
	"sigs.k8s.io/randfill"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

func post(t *testing.T, handler http.Handler, body []byte) *httptest.ResponseRecorder {
	t.Helper()
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(response, request)
	return response
}

func convert(t *testing.T, handler http.Handler, to string, objects ...runtime.RawExtension) *apiextensionsv1.ConversionResponse {
	t.Helper()
	kind := metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "ConversionReview"}
	body, err := json.Marshal(apiextensionsv1.ConversionReview{
		TypeMeta: kind, Request: &apiextensionsv1.ConversionRequest{UID: "asked", DesiredAPIVersion: to, Objects: objects},
	})
	require.NoError(t, err)
	var review apiextensionsv1.ConversionReview
	require.NoError(t, json.Unmarshal(post(t, handler, body).Body.Bytes(), &review))
	require.Equal(t, kind, review.TypeMeta)
	require.EqualValues(t, "asked", review.Response.UID)
	return review.Response
}

// taken is what the API server takes from an answer.
func taken(t *testing.T, response *apiextensionsv1.ConversionResponse) (all []any) {
	t.Helper()
	require.Equal(t, metav1.StatusSuccess, response.Result.Status, response.Result.Message)
	for _, converted := range response.ConvertedObjects {
		var o unstructured.Unstructured
		require.NoError(t, o.UnmarshalJSON(converted.Raw))
		all = append(all,
			o.GroupVersionKind(), o.GetName(), o.GetNamespace(), o.GetUID(), o.GetLabels(), o.GetAnnotations(), o.Object["spec"], o.Object["status"])
	}
	return all
}

func TestRandomWritersConvertAsWithControllerRuntimesHandler(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1.AddToScheme(scheme))
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	ours, theirs := http.HandlerFunc(serveConversion), conversion.NewWebhookHandler(scheme, conversion.NewRegistry())

	fill := randfill.NewWithSeed(1).NilChance(.3).NumElements(0, 3)
	objects := make([]runtime.RawExtension, 300)
	for i := range objects {
		w := &v1.PostgresWriter{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: v1.PostgresWriterKind}}
		for _, part := range []any{&w.Name, &w.Namespace, &w.UID, &w.Labels, &w.Annotations, &w.Spec, &w.Status}[:5+i%3] {
			fill.Fill(part)
		}
		objects[i].Object = w
	}
	for _, to := range []string{v1alpha1.GroupVersion.String(), v1.GroupVersion.String()} {
		want := convert(t, theirs, to, objects...)
		require.Equal(t, taken(t, want), taken(t, convert(t, ours, to, objects...)), to)
		objects = want.ConvertedObjects
	}
}

func TestAConversionThatCannotBeMadeSaysWhy(t *testing.T) {
	const form = `{"apiVersion": "db.postgreswriter.io/%s", "kind": %q, "metadata": {"name": "a"}, "spec": %s}`
	for object, want := range map[string]string{
		fmt.Sprintf(form, "v2", v1.PostgresWriterKind, `{}`):                       "cannot convert",
		fmt.Sprintf(form, "v1alpha1", v1.PostgresConnectionKind, `{}`):             "no versions",
		fmt.Sprintf(form, "v1alpha1", v1.PostgresWriterKind, `{"age": "old"}`):     "age",
		fmt.Sprintf(form, "v1alpha1", v1.PostgresWriterKind, `{"v1": "not JSON"}`): "spec.v1 is read-only",
	} {
		response := convert(t, http.HandlerFunc(serveConversion), v1.GroupVersion.String(), runtime.RawExtension{Raw: []byte(object)})
		assert.Equal(t, metav1.StatusFailure, response.Result.Status, object)
		assert.Contains(t, response.Result.Message, want)
		assert.Empty(t, response.ConvertedObjects)
	}
	for body := range strings.SplitSeq(`,{,{},[],{"request": 1}`, ",") {
		assert.Equal(t, http.StatusBadRequest, post(t, http.HandlerFunc(serveConversion), []byte(body)).Code, body)
	}
}
