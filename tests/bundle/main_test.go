// Package bundle_test reads the generated bundle as OLM and the OpenShift console do, and tries it on a real API server.
package bundle_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const writersCRD = "postgreswriters.db.postgreswriter.io"

type schema = apiextensionsv1.JSONSchemaProps

func load(t *testing.T) *manifests.Bundle {
	t.Helper()
	bundle, err := manifests.GetBundleFromDir("../../bundle")
	require.NoError(t, err, "run make bundle")
	return bundle
}

func readYAML[T any](t *testing.T, path string) T {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	var object T
	require.NoError(t, yaml.Unmarshal(text, &object))
	return object
}

func podOf(t *testing.T, bundle *manifests.Bundle) corev1.PodSpec {
	t.Helper()
	deployments := bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs
	require.Len(t, deployments, 1)
	return deployments[0].Spec.Template.Spec
}

func examplesOf(t *testing.T, bundle *manifests.Bundle) []*unstructured.Unstructured {
	t.Helper()
	var examples []*unstructured.Unstructured
	require.NoError(t, json.Unmarshal([]byte(bundle.CSV.Annotations["alm-examples"]), &examples))
	return examples
}

// A tab is one served version of one kind, as the console shows it.
type tab struct {
	operators.CRDDescription
	schema schema
}

func (v tab) String() string { return v.Kind + " " + v.Version }

// formsOf is each kind's newest version. The console offers no other.
func formsOf(t *testing.T, bundle *manifests.Bundle) []tab {
	t.Helper()
	return slices.DeleteFunc(tabsOf(t, bundle), func(v tab) bool { return v.Version != "v1" })
}

// prefillOf is the first example of the tab's kind and version, which the console puts into the form.
func prefillOf(t *testing.T, bundle *manifests.Bundle, v tab) *unstructured.Unstructured {
	t.Helper()
	examples := examplesOf(t, bundle)
	i := slices.IndexFunc(examples, v.has)
	require.GreaterOrEqual(t, i, 0, "%s has no example", v)
	return examples[i]
}

func (v tab) has(object *unstructured.Unstructured) bool {
	return object.GetKind() == v.Kind && object.GroupVersionKind().Version == v.Version
}

// tabsOf goes by the CRDs, so that a version that the CSV forgot is noticed.
func tabsOf(t *testing.T, bundle *manifests.Bundle) []tab {
	t.Helper()
	owned := bundle.CSV.Spec.CustomResourceDefinitions.Owned
	var tabs []tab
	for _, crd := range bundle.V1CRDs {
		for _, version := range crd.Spec.Versions {
			i := slices.IndexFunc(owned, func(d operators.CRDDescription) bool { return d.Name == crd.Name && d.Version == version.Name })
			require.GreaterOrEqual(t, i, 0, "the CSV does not own %s %s", crd.Name, version.Name)
			tabs = append(tabs, tab{owned[i], *version.Schema.OpenAPIV3Schema})
		}
	}
	require.Len(t, tabs, len(owned))
	require.NotEmpty(t, tabs)
	return tabs
}
