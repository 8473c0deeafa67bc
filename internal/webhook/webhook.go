// Package webhook serves the conversion of PostgresWriters, and the one check of
// them that the schema cannot make.
package webhook

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
)

// Failures are ignored so that a dead operator cannot block the removal of a finalizer. The condition spares all other
// writes the call; OLM drops it, and the webhook then accepts them itself.
// +kubebuilder:webhook:name=vpostgreswriter.db.postgreswriter.io,path=/validate-db-postgreswriter-io-v1-postgreswriter,mutating=false,groups=db.postgreswriter.io,versions=v1,resources=postgreswriters,verbs=create;update,matchPolicy=Equivalent,failurePolicy=ignore,timeoutSeconds=3,sideEffects=None,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"declares-no-rows","expression":"!has(object.spec) || !(has(object.spec.rows) || has(object.spec.columns) && size(object.spec.columns) > 0)"}]}`

// Setup registers /convert and the validating webhook with the manager's server.
func Setup(mgr ctrl.Manager) error {
	// The builder silently leaves out /convert unless the scheme has both versions.
	if err := errors.Join(v1.AddToScheme(mgr.GetScheme()), v1alpha1.AddToScheme(mgr.GetScheme())); err != nil {
		return err
	}
	return ctrl.NewWebhookManagedBy(mgr, &v1.PostgresWriter{}).WithValidator(rowsRequired{}).Complete()
}
