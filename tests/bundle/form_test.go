package bundle_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// submitted is what the console's form sends for a prefilled value. It fills in the schema's defaults, even inside an
// object that nobody opened, and drops whatever is empty. What it cannot draw is dropped too: a user could not have set it.
func submitted(t *testing.T, node schema, value any) any {
	t.Helper()
	if value == nil && node.Default != nil {
		require.NoError(t, json.Unmarshal(node.Default.Raw, &value))
	}
	switch {
	case !drawable(node), value == "":
		return nil
	case node.Type == "object":
		given, _ := value.(map[string]any)
		kept := map[string]any{}
		for name, field := range node.Properties {
			if v := submitted(t, field, given[name]); v != nil {
				kept[name] = v
			}
		}
		return unlessEmpty(kept, len(kept))
	case node.Type == "array":
		given, _ := value.([]any)
		var kept []any
		for _, item := range given {
			if v := submitted(t, *node.Items.Schema, item); v != nil {
				kept = append(kept, v)
			}
		}
		return unlessEmpty(kept, len(kept))
	default:
		return value
	}
}

func unlessEmpty(value any, size int) any {
	if size == 0 {
		return nil
	}
	return value
}

func TestTheFormsModelFillsAndStrips(t *testing.T) {
	text := schema{Type: "string"}
	flag := schema{Type: "boolean", Default: &apiextensionsv1.JSON{Raw: []byte("false")}}
	node := schema{Type: "object", Properties: map[string]schema{
		"kept": text, "blank": text,
		"list":     {Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}},
		"unopened": {Type: "object", Properties: map[string]schema{"flag": flag}},
	}}
	got := submitted(t, node, map[string]any{"kept": "a", "blank": "", "list": []any{""}})
	assert.Equal(t, map[string]any{"kept": "a", "unopened": map[string]any{"flag": false}}, got)
}

// A default inside an optional object makes the form send that object, without the fields that it requires.
func TestAnUntouchedFormSendsNoOptionalObject(t *testing.T) {
	for _, v := range tabsOf(t, load(t)) {
		for path, field := range fieldsOf(v.schema.Properties["spec"], "") {
			if field.Type == "object" {
				assert.Nil(t, submitted(t, field, nil), "%s %s: remove the defaults of its fields", v, path)
			}
		}
	}
}

// The form draws every object and list as a closed section, and a menu hides a name that it does not list.
func TestAFormIsPrefilledWithNothingOutOfSight(t *testing.T) {
	bundle := load(t)
	for _, v := range formsOf(t, bundle) {
		spec, _, err := unstructured.NestedMap(prefillOf(t, bundle, v).Object, "spec")
		require.NoError(t, err)
		for name, value := range spec {
			assert.Empty(t, value, "%s would send %s unseen", v, name)
		}
	}
}
