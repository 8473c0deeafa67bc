package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func finishCommand() *cobra.Command {
	var released string
	cmd := &cobra.Command{
		Use:   "finish BUNDLE",
		Short: "Finish, in place, a bundle that operator-sdk generated",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			date, err := time.Parse(time.DateOnly, released)
			if err != nil {
				return fmt.Errorf("--released is %q: give a date as YYYY-MM-DD", released)
			}
			return finish(filepath.Join(args[0], "manifests"), date)
		},
	}
	cmd.Flags().StringVar(&released, "released", "", "the date of the release, as YYYY-MM-DD")
	return cmd
}

func finish(dir string, released time.Time) error {
	crds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	err := errors.Join(
		// OLM adds the conversion itself, with its own Service and certificate. A stanza left here points at neither
		// during an upgrade, and a short outage then fails the upgrade for good.
		editEach(dir, "CustomResourceDefinition", func(crd *apiextensionsv1.CustomResourceDefinition) error {
			crd.Spec.Conversion = nil
			dropWideColumns(crd)
			crds[crd.Name] = crd
			return nil
		}),
		editEach(dir, "ClusterServiceVersion", func(csv *operators.ClusterServiceVersion) error {
			return finishCSV(csv, crds, released)
		}),
		// The CSV's descriptors have changed the schemas.
		editEach(dir, "CustomResourceDefinition", func(crd *apiextensionsv1.CustomResourceDefinition) error {
			*crd = *crds[crd.Name]
			return nil
		}),
	)
	if err != nil {
		return err
	}
	// operator-sdk needs the Service to find the webhooks. OLM makes its own.
	services, err := filepath.Glob(filepath.Join(dir, "*-webhook-service_v1_service.yaml"))
	for _, path := range services {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// dropWideColumns removes the columns of kubectl get -o wide. The console always draws them, which leaves a name no room.
func dropWideColumns(crd *apiextensionsv1.CustomResourceDefinition) {
	for i := range crd.Spec.Versions {
		columns := &crd.Spec.Versions[i].AdditionalPrinterColumns
		*columns = slices.DeleteFunc(*columns, func(c apiextensionsv1.CustomResourceColumnDefinition) bool { return c.Priority > 0 })
	}
}

func finishCSV(csv *operators.ClusterServiceVersion, crds map[string]*apiextensionsv1.CustomResourceDefinition, released time.Time) error {
	// operator-sdk writes the time of the run, which would make every bundle differ.
	csv.Annotations["createdAt"] = released.Format(time.RFC3339)

	csv.Spec.RelatedImages = nil
	for _, deployment := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			csv.Spec.RelatedImages = append(csv.Spec.RelatedImages, operators.RelatedImage{Name: container.Name, Image: container.Image})
		}
	}
	if len(csv.Spec.RelatedImages) == 0 {
		return errors.New("it has no deployment: config/manifests must include the manager")
	}
	csv.Annotations["containerImage"] = csv.Spec.RelatedImages[0].Image

	for i := range csv.Spec.CustomResourceDefinitions.Owned {
		owned := &csv.Spec.CustomResourceDefinitions.Owned[i]
		if err := describe(owned, crds[owned.Name]); err != nil {
			return fmt.Errorf("%s %s: %w", owned.Kind, owned.Version, err)
		}
	}
	return putBlanksFirst(csv)
}

// editEach rewrites the manifests of one kind, of which there must be at least one.
func editEach[T any](dir, kind string, edit func(*T) error) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	found := false
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		text, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			return err
		}
		var header struct{ Kind string }
		if err := yaml.Unmarshal(text, &header); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if header.Kind != kind {
			continue
		}
		found = true
		if err := rewrite(path, text, edit); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if !found {
		return fmt.Errorf("%s has no %s: run make bundle", dir, kind)
	}
	return nil
}

func rewrite[T any](path string, text []byte, edit func(*T) error) error {
	object := new(T)
	if err := yaml.UnmarshalStrict(text, object); err != nil {
		return err
	}
	if err := edit(object); err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(fields, "status")
	unstructured.RemoveNestedField(fields, "metadata", "creationTimestamp")
	if text, err = yaml.Marshal(fields); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600) // The file exists, and keeps its mode.
}
