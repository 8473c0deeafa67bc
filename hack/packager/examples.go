package main

import (
	"encoding/json"
	"fmt"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// blankName is the name of the resources in config/manifests/blank_forms.yaml.
const blankName = "example"

// putBlanksFirst reorders the examples, because the console fills a kind's form with the first of that kind.
func putBlanksFirst(csv *operators.ClusterServiceVersion) error {
	var examples, blanks, others []*unstructured.Unstructured
	if err := json.Unmarshal([]byte(csv.Annotations["alm-examples"]), &examples); err != nil {
		return fmt.Errorf("alm-examples: %w", err)
	}
	for _, example := range examples {
		if example.GetName() == blankName {
			blanks = append(blanks, example)
		} else {
			others = append(others, example)
		}
	}
	text, err := json.MarshalIndent(append(blanks, others...), "", "  ")
	csv.Annotations["alm-examples"] = string(text)
	return err
}
