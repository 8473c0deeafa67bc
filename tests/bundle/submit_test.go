package bundle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// leastInput is the least that a person enters in each kind's form.
var leastInput = map[string]string{
	"PostgresConnection": `{secretRef: {name: school-database}}`,
	"PostgresWriter":     `{connectionRef: {name: example}, table: students, rows: {csv: "id,name\nf1,lee"}}`,
}

func formOf(t *testing.T, bundle *manifests.Bundle, kind string) tab {
	t.Helper()
	forms := formsOf(t, bundle)
	i := slices.IndexFunc(forms, func(v tab) bool { return v.Kind == kind })
	require.GreaterOrEqual(t, i, 0)
	return forms[i]
}

// fill is what the form sends after these inputs. An object that is empty in the prefill is sent even so.
func (c installed) fill(t *testing.T, v tab, inputs ...string) *unstructured.Unstructured {
	t.Helper()
	object := prefillOf(t, c.bundle, v)
	prefill, _, err := unstructured.NestedMap(object.Object, "spec")
	require.NoError(t, err)
	spec := maps.Clone(prefill)
	for _, input := range inputs {
		var entered map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(input), &entered))
		maps.Copy(spec, entered)
	}
	sent, _ := submitted(t, v.schema.Properties["spec"], spec).(map[string]any)
	maps.Copy(prefill, sent)
	object.Object["spec"] = prefill
	object.SetNamespace("default")
	return object
}

func (c installed) submitForms(t *testing.T) {
	writer, connection := formOf(t, c.bundle, "PostgresWriter"), formOf(t, c.bundle, "PostgresConnection")
	unpicked := c.fill(t, writer, `{table: students, rows: {csv: "id\nf1"}}`)
	require.ErrorContains(t, c.kube.Create(t.Context(), unpicked, client.DryRunAll), "spec.connectionRef.name: Required")
	require.ErrorContains(t, c.kube.Create(t.Context(), c.fill(t, connection), client.DryRunAll), "spec.secretRef.name: Required")

	c.reachReady(t, "forms", []*unstructured.Unstructured{
		c.fill(t, connection, leastInput[connection.Kind]), c.fill(t, writer, leastInput[writer.Kind]),
	})
	conn, err := c.Database.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var row string
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT s::text FROM students s WHERE id = 'f1'").Scan(&row))
	assert.Equal(t, "(f1,lee,,)", row, "a column that nobody named was written")
}

// readFirstCondition changes the writer of submitForms, and so goes from one state to the next as a real one does.
func (c installed) readFirstCondition(t *testing.T) {
	for _, state := range []struct{ spec, second, reason string }{
		{`{"rows": {"csv": "id,age\nf1,old"}}`, "Stalled", "InvalidValue"},
		{`{"rows": {"csv": "id,age\nf1,7"}, "mode": "Observe"}`, "Drifted", "Observed"},
		{`{"rows": {"csv": "id,height\nf1,7"}, "mode": "Enforce"}`, "Reconciling", "ColumnNotFound"},
		{`{"suspend": true}`, "DeletionBlocked", "Suspended"},
	} {
		c.kubectl(t, "patch", "-n", "forms", "pgw/example", "--type=merge", `--patch={"spec": `+state.spec+`}`)
		if state.second == "DeletionBlocked" {
			c.kubectl(t, "delete", "-n", "forms", "pgw/example", "--wait=false")
		}
		c.kubectl(t, "wait", "-n", "forms", "pgw/example", "--for=condition="+state.second, "--timeout="+patience.String())
		assert.Equal(t, "Ready "+state.reason,
			c.kubectl(t, "get", "-n", "forms", "pgw/example", "--output=jsonpath={.status.conditions[0]['type', 'reason']}"))
	}
	assert.Equal(t, "Ready", c.kubectl(t, "get", "-n", "forms", "pgconn/example", "--output=jsonpath={.status.conditions[0].type}"))
}

// withBoolean is the least input and one boolean. In a list it goes into an item that is valid without it.
func (c installed) withBoolean(t *testing.T, v tab, path string, value bool) *unstructured.Unstructured {
	t.Helper()
	list, name, inList := strings.Cut(path, "[0].")
	if inList {
		policy := map[string]string{"columns": "Delete", "retire": "Retire"}[list]
		return c.fill(t, v, leastInput[v.Kind],
			fmt.Sprintf(`{deletionPolicy: %s, %s: [{name: age, value: "7", %s: %t}]}`, policy, list, name, value))
	}
	depth := strings.Count(path, ".") + 1
	input := fmt.Sprintf("{%s: %t%s", strings.ReplaceAll(path, ".", ": {"), value, strings.Repeat("}", depth))
	return c.fill(t, v, leastInput[v.Kind], input)
}

// The form then sends false, and with it the object around the box.
func (c installed) submitClearedBoxes(t *testing.T) {
	var boxes []string
	for _, v := range formsOf(t, c.bundle) {
		for path, field := range fieldsOf(v.schema.Properties["spec"], "") {
			if field.Type == "boolean" {
				boxes = append(boxes, path)
				require.NoError(t, c.kube.Create(t.Context(), c.withBoolean(t, v, path, false), client.DryRunAll), "%s %s", v, path)
			}
		}
	}
	assert.Contains(t, boxes, "allow.adoption")

	for _, path := range []string{"allow.adoption", "allow.cascade", "allow.advance"} {
		err := c.kube.Create(t.Context(), c.withBoolean(t, formOf(t, c.bundle, "PostgresConnection"), path, true), client.DryRunAll)
		require.ErrorContains(t, err, "spec.allow.namespaceSelector: Required", path)
		require.ErrorContains(t, err, "spec.allow.tables: Required", path)
	}
}

// A box on a details page sends its field alone.
func (c installed) tickBoxes(t *testing.T) {
	var boxes []string
	for _, v := range formsOf(t, c.bundle) {
		for path, d := range v.drawn("spec") {
			assert.NotContains(t, d.XDescriptors, booleanSwitch, "%s %s: a switch is labelled True when it is off too", v, path)
			if slices.Contains(d.XDescriptors, checkbox) {
				boxes = append(boxes, path)
				assert.NoError(t, c.kube.Create(t.Context(), c.withBoolean(t, v, path, true), client.DryRunAll), "%s %s", v, path)
			}
		}
	}
	assert.Contains(t, boxes, "suspend")
}

func (c installed) readCRDs(t *testing.T) {
	may := func(verb, name string) bool {
		_, err := c.Cluster.Kubectl(t.Context(), "auth", "can-i", verb, "customresourcedefinitions/"+name, "--all-namespaces", "--as=anyone")
		return err == nil
	}
	require.False(t, may("get", writersCRD))
	c.kubectl(t, "apply", "--filename=../../config/openshift/crd_reader.yaml")
	for _, crd := range c.bundle.V1CRDs {
		require.Eventually(t, func() bool { return may("get", crd.Name) }, patience, time.Second, crd.Name)
		assert.False(t, may("update", crd.Name))
	}
	assert.False(t, may("get", "others.example.com"))
}

func (c installed) haveShortLists(t *testing.T) {
	for _, crd := range c.bundle.V1CRDs {
		columns := strings.Fields(c.kubectl(t, "get", "crd", crd.Name,
			`--output=jsonpath={.spec.versions[?(@.name=="v1")].additionalPrinterColumns[*].name}`))
		assert.Subset(t, columns, []string{"Phase", "Ready", "Reason", "Note"})
		assert.LessOrEqual(t, len(columns), 8, "more columns leave a name no room on a laptop's screen")
	}
}
