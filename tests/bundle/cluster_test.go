package bundle_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const patience = 2 * time.Minute

// installed is a sandbox whose CRDs are the bundle's.
type installed struct {
	*sandbox.Sandbox
	bundle *manifests.Bundle
	kube   client.Client
}

func TestOnACluster(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{})
	c := installed{Sandbox: s, bundle: load(t), kube: sandboxtest.NewClient(t, s.Cluster)}

	require.NoError(t, s.Operator.Stop())
	require.True(t, t.Run("the API server accepts the CRDs", c.replaceCRDs))
	require.NoError(t, s.Operator.Start(t.Context()))
	t.Run("the pod passes restricted Pod Security", c.admitPod)
	t.Run("each complete example reaches Ready", c.submitExamples)
	t.Run("a form is refused until its reference is picked, and then reaches Ready", c.submitForms)
	t.Run("the first condition, which a details page puts on top, is Ready", c.readFirstCondition)
	t.Run("a form is accepted with a box ticked and cleared again", c.submitClearedBoxes)
	t.Run("each box of a details page can be ticked alone", c.tickBoxes)
	t.Run("the generic lists have few columns", c.haveShortLists)
	t.Run("config/openshift lets every user read our CRDs, and no other", c.readCRDs)
	t.Run("each YAML sample of the console reaches Ready", c.submitSamples)
	t.Run("the operator turns ready with no database configured", c.startUnconfigured)
}

// replaceCRDs does as OLM does: it creates the CRDs as they are, and adds the conversion afterwards.
func (c installed) replaceCRDs(t *testing.T) {
	var old apiextensionsv1.CustomResourceDefinition
	require.NoError(t, c.kube.Get(t.Context(), client.ObjectKey{Name: writersCRD}, &old))
	c.kubectl(t, "delete", "crd", "--all")
	for _, crd := range c.bundle.V1CRDs {
		created := crd.DeepCopy()
		require.NoError(t, c.kube.Create(t.Context(), created, client.FieldValidation(metav1.FieldValidationStrict)))
		if crd.Name == writersCRD {
			patch := client.MergeFrom(created.DeepCopy())
			created.Spec.Conversion = old.Spec.Conversion
			require.NoError(t, c.kube.Patch(t.Context(), created, patch))
		}
	}
	c.kubectl(t, "wait", "crd", "--all", "--for=condition=Established", "--timeout="+patience.String())
	require.NoError(t, c.Cluster.AwaitDiscovery(t.Context(), c.bundle.V1CRDs))
}

func (c installed) admitPod(t *testing.T) {
	const namespace = "restricted"
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "manager"}, Spec: podOf(t, c.bundle)}
	c.kubectl(t, "create", "namespace", namespace)
	c.kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	c.kubectl(t, "create", "serviceaccount", "-n", namespace, pod.Spec.ServiceAccountName)

	lax := pod.DeepCopy()
	lax.Spec.SecurityContext = nil
	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		if err := c.kube.Create(ctx, lax.DeepCopy(), client.DryRunAll); err == nil || !strings.Contains(err.Error(), "PodSecurity") {
			return fmt.Errorf("the namespace is not guarded yet: %w", err)
		}
		return nil
	})
	require.NoError(t, c.kube.Create(t.Context(), pod, client.DryRunAll))
}

func (c installed) submitExamples(t *testing.T) {
	examples := examplesOf(t, c.bundle)[len(formsOf(t, c.bundle)):] // The forms' blanks come first.
	for _, v := range tabsOf(t, c.bundle) {
		assert.True(t, slices.ContainsFunc(examples, v.has), "%s has no example", v)
	}
	c.reachReady(t, "examples", examples)
	assert.Subset(t, c.students(t), []string{"alex", "sam"})
}

func (c installed) submitSamples(t *testing.T) {
	text, err := os.ReadFile("../../config/openshift/samples.yaml")
	require.NoError(t, err)
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var sample struct {
			Spec struct {
				TargetResource metav1.TypeMeta
				YAML           string
			}
		}
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(document), &sample))
		require.NoError(t, yaml.Unmarshal([]byte(sample.Spec.YAML), object))
		assert.Equal(t, sample.Spec.TargetResource.GroupVersionKind(), object.GroupVersionKind(), "it would be offered for another kind")
		objects = append(objects, object)
	}
	c.reachReady(t, "samples", objects)
	assert.Contains(t, c.students(t), "robin")
	assert.NotContains(t, c.students(t), "kim", "the preview wrote")
}

func (c installed) startUnconfigured(t *testing.T) {
	require.NoError(t, c.Operator.Stop())
	c.Operator.Options = sandbox.OperatorOptions{Flags: []string{"--leader-elect"}}
	require.NoError(t, c.Operator.Start(t.Context()))
	for _, source := range podOf(t, c.bundle).Containers[0].EnvFrom {
		assert.Equal(t, new(true), source.SecretRef.Optional, "the pod would wait for Secret %s", source.SecretRef.Name)
	}
}

// reachReady creates the objects in a new namespace, with the one Secret that their descriptions ask for.
func (c installed) reachReady(t *testing.T, namespace string, objects []*unstructured.Unstructured) {
	t.Helper()
	c.kubectl(t, "create", "namespace", namespace)
	c.kubectl(t, "create", "secret", "generic", "-n", namespace, "school-database", "--from-literal=uri="+c.Database.URL())
	for _, object := range objects {
		object.SetNamespace(namespace)
		require.NoError(t, c.kube.Create(t.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	}
	if _, err := c.Cluster.Kubectl(t.Context(),
		"wait", "-n", namespace, "pgw,pgconn", "--all", "--for=condition=Ready", "--timeout="+patience.String()); err != nil {
		t.Fatalf("%v\n%s", err, c.kubectl(t, "get", "-n", namespace, "pgw,pgconn", "-o", "wide"))
	}
}

func (c installed) students(t *testing.T) (names []string) {
	t.Helper()
	conn, err := c.Database.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT array_agg(name) FROM students").Scan(&names))
	return names
}

func (c installed) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return sandboxtest.Kubectl(t, c.Cluster, args...)
}
