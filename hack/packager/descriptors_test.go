package main

import (
	"testing"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A form-only descriptor does not reach the bundle, so nothing later would notice its mistake.
func TestADescriptorWithoutAFieldIsNamed(t *testing.T) {
	text := schema{Type: "string"}
	spec := schema{Properties: map[string]schema{"table": text, "key": {Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}}}}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{
		Name: "v1", Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &schema{Properties: map[string]schema{"spec": spec}}},
	}}
	describeOne := func(path string) error {
		descriptor := operators.SpecDescriptor{Path: path, XDescriptors: []string{formOnly}}
		return describe(&operators.CRDDescription{Version: "v1", SpecDescriptors: []operators.SpecDescriptor{descriptor}}, crd)
	}

	require.NoError(t, describeOne("key[0]"))
	for _, path := range []string{"tabel", "table[0]", "table.name", "key[0].name"} {
		require.ErrorContains(t, describeOne(path), "there is no field spec."+path)
	}
}
