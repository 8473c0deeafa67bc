// Package webhook serves the conversion of PostgresWriters, and the one check of
// them that the schema cannot make.
//
// The API server calls it up to three times for every write, the operator's own included. controller-runtime's handlers
// parse each object several times over, managed fields and all, so these read only what they need.
package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// Failures are ignored so that a dead operator cannot block the removal of a finalizer.
// +kubebuilder:webhook:name=vpostgreswriter.db.postgreswriter.io,path=/validate-db-postgreswriter-io-v1-postgreswriter,mutating=false,groups=db.postgreswriter.io,versions=v1,resources=postgreswriters,verbs=create;update,matchPolicy=Equivalent,failurePolicy=ignore,timeoutSeconds=3,sideEffects=None,admissionReviewVersions=v1

// Setup registers /convert and the validating webhook with the manager's server.
func Setup(mgr ctrl.Manager) error {
	if err := v1.AddToScheme(mgr.GetScheme()); err != nil {
		return fmt.Errorf("registering the API: %w", err)
	}
	server := mgr.GetWebhookServer()
	server.Register("/convert", http.HandlerFunc(serveConversion))
	server.Register("/validate-db-postgreswriter-io-v1-postgreswriter",
		admitPlainCases(admission.WithValidator(mgr.GetScheme(), rowsRequired{})))
	return nil
}

func answer(w http.ResponseWriter, review any) {
	w.Header().Set("Content-Type", "application/json")
	// If the API server has hung up, it reports that itself.
	_ = json.NewEncoder(w).Encode(review)
}
