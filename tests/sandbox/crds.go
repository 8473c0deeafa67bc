package sandbox

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c *Cluster) installCRDs(ctx context.Context) error {
	crds, err := ReadManifests[apiextensionsv1.CustomResourceDefinition](c.source, "config/crd/bases/*.yaml")
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if len(crd.Spec.Versions) > 1 {
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
				Strategy: apiextensionsv1.WebhookConverter,
				Webhook: &apiextensionsv1.WebhookConversion{
					ConversionReviewVersions: []string{"v1"},
					ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: c.webhookURL("/convert"), CABundle: c.authority.PEM},
				},
			}
		}
		if err := c.put(ctx, crd); err != nil {
			return fmt.Errorf("install CRD %s: %w", crd.Name, err)
		}
	}
	return c.AwaitDiscovery(ctx, crds)
}

// AwaitDiscovery waits until clients can find the CRDs' kinds, which lags behind the Established condition.
func (c *Cluster) AwaitDiscovery(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return AwaitWithin(ctx, startTimeout, func(context.Context) error {
		_, lists, err := server.ServerGroupsAndResources()
		if err != nil {
			return err
		}
		for _, crd := range crds {
			for _, version := range crd.Spec.Versions {
				if version.Served && !listsResource(lists, crd.Spec.Group+"/"+version.Name, crd.Spec.Names.Plural) {
					return fmt.Errorf("%s %s is not served", crd.Name, version.Name)
				}
			}
		}
		return nil
	})
}

func listsResource(lists []*metav1.APIResourceList, groupVersion, plural string) bool {
	return slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
		return list.GroupVersion == groupVersion &&
			slices.ContainsFunc(list.APIResources, func(resource metav1.APIResource) bool { return resource.Name == plural })
	})
}

func (c *Cluster) installWebhooks(ctx context.Context) error {
	configurations, err := ReadManifests[admissionv1.ValidatingWebhookConfiguration](c.source, "config/webhook/manifests.yaml")
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		if configuration.Kind != "ValidatingWebhookConfiguration" {
			return fmt.Errorf("the sandbox installs only validating webhooks, not a %s", configuration.Kind)
		}
		for i := range configuration.Webhooks {
			target := &configuration.Webhooks[i].ClientConfig
			*target = admissionv1.WebhookClientConfig{URL: c.webhookURL(*target.Service.Path), CABundle: c.authority.PEM}
		}
		if err := c.put(ctx, configuration); err != nil {
			return fmt.Errorf("install webhooks %s: %w", configuration.Name, err)
		}
	}
	return nil
}

// put creates an object, or replaces the one of its name.
func (c *Cluster) put(ctx context.Context, object client.Object) error {
	if err := c.admin.Create(ctx, object); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored, _ := object.DeepCopyObject().(client.Object)
		if err := c.admin.Get(ctx, client.ObjectKeyFromObject(object), stored); err != nil {
			return err
		}
		object.SetResourceVersion(stored.GetResourceVersion())
		return c.admin.Update(ctx, object)
	})
}

func (c *Cluster) webhookURL(path string) *string {
	return new("https://" + c.webhookPort.address() + path)
}
