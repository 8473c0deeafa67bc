package certificate

import (
	"net/http"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// watchingByName narrows the cache that the rotator builds from a manager's config. Left alone it would hold every CRD
// and webhook of the cluster in memory, and need a role that is not limited by resourceNames.
type watchingByName struct{ ctrl.Manager }

func (m watchingByName) GetConfig() *rest.Config {
	config := rest.CopyConfig(m.Manager.GetConfig())
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return selectByName{next} })
	return config
}

var nameByResource = map[string]string{
	"customresourcedefinitions":       v1.PostgresWriterCRD,
	"validatingwebhookconfigurations": validationName,
	"secrets":                         secretName,
}

// selectByName turns a list or watch of a resource into one of our object alone.
type selectByName struct{ next http.RoundTripper }

func (s selectByName) RoundTrip(request *http.Request) (*http.Response, error) {
	if name, ok := nameByResource[path.Base(request.URL.Path)]; ok && request.Method == http.MethodGet {
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("fieldSelector", fields.OneTermEqualSelector(metav1.ObjectNameField, name).String())
		request.URL.RawQuery = query.Encode()
	}
	return s.next.RoundTrip(request)
}
