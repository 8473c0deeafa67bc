// Package certificate gives the webhooks a certificate where OLM is not there to do it. cert-controller makes and renews
// it in a Secret that all replicas share, and writes its authority into the CRD and the validating webhook.
package certificate

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The objects that are touched. config/certificate grants access to them by these names.
const (
	validationName = "postgres-writer-validating-webhook-configuration"
	secretName     = "postgres-writer-webhook-certificate" //nolint:gosec // A name, not a credential.
)

// Manage adds the certificate's upkeep to the manager, and serves the certificate through served until ctx ends.
// Call it before the manager starts.
func Manage(ctx context.Context, mgr ctrl.Manager, served *Served) error {
	service, err := conversionService(ctx, mgr.GetConfig())
	if err != nil {
		return err
	}
	secret := types.NamespacedName{Namespace: service.Namespace, Name: secretName}
	dir, err := served.follow(ctx, mgr.GetConfig(), secret)
	if err != nil {
		return err
	}
	firstStart := served.current.Load() == nil

	trusted := make(chan struct{})
	err = rotator.AddRotator(watchingByName{mgr}, &rotator.CertRotator{
		SecretKey:      secret,
		CertDir:        dir,
		CAName:         "postgres-writer-ca",
		CAOrganization: "postgres-writer-operator",
		DNSName:        service.Name + "." + service.Namespace + ".svc",
		FieldOwner:     "postgres-writer-certificate",
		IsReady:        trusted,
		Webhooks: []rotator.WebhookInfo{
			{Name: v1.PostgresWriterCRD, Type: rotator.CRDConversion}, {Name: validationName, Type: rotator.Validating},
		},
	})
	if err != nil {
		return fmt.Errorf("setting up the webhook certificate: %w", err)
	}
	if !firstStart {
		// The rotator starts after the caches, and a restart's readiness must not wait for those.
		return nil
	}
	return mgr.AddReadyzCheck("certificate", func(*http.Request) error {
		select {
		case <-trusted:
			return nil
		default:
			return errors.New("the API server has not been given the new certificate authority yet")
		}
	})
}

// conversionService is the Service that the API server calls, and so the name that the certificate must carry.
func conversionService(ctx context.Context, config *rest.Config) (*apiextensionsv1.ServiceReference, error) {
	scheme := runtime.NewScheme()
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	reader, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := reader.Get(ctx, client.ObjectKey{Name: v1.PostgresWriterCRD}, &crd); err != nil {
		return nil, fmt.Errorf("managing the webhook certificate needs the CRDs and roles of config/default: %w", err)
	}
	conversion := crd.Spec.Conversion
	if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig.Service == nil {
		return nil, fmt.Errorf("CRD %s names no Service for conversion, so there is no name to certify: "+
			"apply config/default, or supply a certificate with --webhook-cert-path instead", v1.PostgresWriterCRD)
	}
	return conversion.Webhook.ClientConfig.Service, nil
}
