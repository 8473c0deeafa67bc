//go:build cluster

package olm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5/pgxpool"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const patience = 8 * time.Minute

var crdNames = []string{"postgreswriters.db.postgreswriter.io", "postgresconnections.db.postgreswriter.io"}

// A cluster is the test's two namespaces, and its table.
type cluster struct {
	client.Client
	operator, writers string
	database          *pgxpool.Pool
	table             string
}

func newCluster(t *testing.T) *cluster {
	id, url := rand.String(5), setting(t, "TEST_DATABASE_URL")
	c := &cluster{Client: newClient(t), operator: "olm-test-operator-" + id, writers: "olm-test-writers-" + id, table: "olm_test_" + id}
	require.NoError(t, c.List(t.Context(), &operators.SubscriptionList{}, client.Limit(1)), "the cluster must have OLM")
	for _, name := range crdNames {
		err := c.Get(t.Context(), client.ObjectKey{Name: name}, &apiextensionsv1.CustomResourceDefinition{})
		require.True(t, apierrors.IsNotFound(err), "this test ends by deleting the CRD %s, so use a cluster without it (%v)", name, err)
	}

	var err error
	c.database, err = pgxpool.New(context.WithoutCancel(t.Context()), url)
	require.NoError(t, err)
	_, err = c.database.Exec(t.Context(), "CREATE TABLE "+c.table+" (id text PRIMARY KEY, name text, age integer, country text)")
	require.NoError(t, err)
	t.Cleanup(func() { c.clear(t) })

	restricted := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.operator, Labels: restricted}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.writers}},
		&operatorsv1.OperatorGroup{ObjectMeta: c.operatorMeta("all-namespaces")},
		&corev1.Secret{
			ObjectMeta: c.operatorMeta(databaseSettings[0].SecretRef.Name),
			StringData: map[string]string{"DATABASE_URL": url, "DEFAULT_CONNECTION_TABLES": c.table, "DEFAULT_CONNECTION_NAMESPACES": c.writers},
		},
	} {
		require.NoError(t, c.Create(t.Context(), object))
	}
	return c
}

func newClient(t *testing.T) client.Client {
	setting(t, "KUBECONFIG")
	log.SetLogger(logr.Discard())
	connection, err := config.GetConfig()
	require.NoError(t, err)
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, apiextensionsv1.AddToScheme,
		operators.AddToScheme, operatorsv1.AddToScheme, v1.AddToScheme, v1alpha1.AddToScheme)
	require.NoError(t, kinds.AddToScheme(scheme))
	kube, err := client.New(connection, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return kube
}

// clear removes the CRDs first, while the operator may still be there to release its finalizers.
func (c *cluster) clear(t *testing.T) {
	defer c.database.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	defer cancel()
	if t.Failed() {
		c.logInstallation(ctx, t)
	}
	var errs []error
	for _, name := range crdNames {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
		errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, crd)), sandbox.Await(ctx, c.isGone(crd)))
	}
	ctx = context.WithoutCancel(ctx)
	for _, name := range []string{c.writers, c.operator} {
		errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
	}
	_, err := c.database.Exec(ctx, "DROP TABLE "+c.table)
	assert.NoError(t, errors.Join(append(errs, err)...))
}

func (c *cluster) operatorMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.operator, Name: name}
}

func (c *cluster) writerMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.writers, Name: name}
}

func (c *cluster) read(ctx context.Context, object client.Object) error {
	return c.Get(ctx, client.ObjectKeyFromObject(object), object)
}

func (c *cluster) isGone(object client.Object) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := c.read(ctx, object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s is still there, with the finalizers %v", object.GetName(), object.GetFinalizers())
	}
}

func (c *cluster) awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	await(t, "a deletion", c.isGone(object))
}

func await(t *testing.T, what string, check func(context.Context) error) {
	t.Helper()
	require.NoError(t, sandbox.AwaitWithin(t.Context(), patience, func(ctx context.Context) error {
		err := check(ctx)
		if err != nil {
			time.Sleep(250 * time.Millisecond) // These waits are long, and the cluster may be shared.
		}
		return err
	}), "waiting for %s", what)
}

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	require.NotEmpty(t, value, "set %s: see docs/scorecard.md", name)
	return value
}
