package database

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// resourceDefinition is a PostgresConnection.
type resourceDefinition struct {
	api    kube.Client
	key    client.ObjectKey
	object *v1.PostgresConnection
	state  *state
}

func (d resourceDefinition) Permissions(ctx context.Context, namespaces client.Reader, name string) (manifest.Permissions, error) {
	if name == d.key.Namespace {
		return manifest.Unrestricted(), nil
	}
	namespace := kube.NamespaceMetadata()
	err := namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace)
	if apierrors.IsNotFound(err) {
		err = d.api.Live.Get(ctx, client.ObjectKey{Name: name}, namespace)
	}
	if err != nil {
		return manifest.Permissions{}, err
	}
	return sharedPermissions(d.key, d.object.Spec.Allow, &namespace.ObjectMeta)
}

// sharedPermissions are those of a namespace other than the connection's own.
func sharedPermissions(key client.ObjectKey, allow *v1.Allow, namespace *metav1.ObjectMeta) (manifest.Permissions, error) {
	selector, tables, err := compileAllow(allow)
	if !selector.Matches(labels.Set(namespace.Labels)) {
		return manifest.Permissions{}, fault.New(v1.ReasonNotAllowed,
			"%s does not serve namespace %s; have its spec.allow.namespaceSelector select this namespace", Describe(key), namespace.Name)
	}
	if err != nil {
		return manifest.Permissions{}, fault.New(v1.ReasonInvalidConnection, "%s: %v", Describe(key), err)
	}
	return manifest.Permissions{
		Tables: tables, Adoption: allow.Adoption, Cascade: allow.Cascade, Advance: allow.Advance, Connection: Describe(key),
		Remedy: func(permission string) string { return "have the connection's spec.allow." + permission + " set" },
	}, nil
}

// ValidateAllow checks a connection's spec.allow.
func ValidateAllow(allow *v1.Allow) error {
	_, _, err := compileAllow(allow)
	return err
}

// compileAllow returns a selector even with an error: that of all the namespaces that may be meant. Their writers then
// wait for the correction, where NotAllowed would make a deleted writer abandon its rows.
func compileAllow(allow *v1.Allow) (selector labels.Selector, tables catalog.AllowList, err error) {
	if allow == nil {
		return labels.Nothing(), tables, nil
	}
	if selector, err = allow.NamespaceSelector.AsSelector(); err != nil {
		return labels.Everything(), tables, fault.Permanent(v1.ReasonInvalidSpec, "spec.allow.namespaceSelector: %v", err)
	}
	if tables, err = catalog.ParseAllowList(allow.Tables, "have it added to the connection's spec.allow.tables"); err != nil {
		return selector, tables, fault.Permanent(v1.ReasonInvalidSpec, "spec.allow.tables: %v", err)
	}
	return selector, tables, nil
}

func (d resourceDefinition) Confirm(ctx context.Context) (closed bool, err error) {
	current := &v1.PostgresConnection{}
	err = d.api.Live.Get(ctx, d.key, current)
	if err == nil && kube.SpecVersion(current) != kube.SpecVersion(d.object) {
		err = kube.ErrStale
	}
	return apierrors.IsNotFound(err) || kube.Deleting(current), kube.StaleIfRaced(err)
}

func (d resourceDefinition) Protect(ctx context.Context, working endpoint.Endpoint) error {
	if err := MarkInUse(ctx, d.api, d.object); err != nil {
		return err
	}
	return saveCredentials(ctx, d.api, d.object, working, &d.state.saved)
}

func (d resourceDefinition) currentLogin(ctx context.Context) (endpoint.Endpoint, error) {
	spec := &d.object.Spec
	refs, known := kube.ConnectionSources(spec), d.state.resolved.Load()
	version, err := kube.InputVersion(ctx, d.api.Cached, d.object, refs)
	if err == nil && known != nil && known.version == version {
		return known.login, nil
	}

	secrets := map[string]map[string][]byte{}
	version, err = d.api.ReadSources(ctx, d.object, refs, func(ref manifest.ObjectRef, data map[string][]byte) error {
		secrets[ref.Name] = data
		return nil
	})
	if fault.HasReason(err, v1.ReasonSourceNotFound) {
		err = fault.New(v1.ReasonSourceNotFound, "%s: %v", Describe(d.key), err)
	}
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	credentials, ca, certificate := kube.ConnectionSecrets(spec)
	login, err := endpoint.Resolve(endpoint.Source{
		Namespace: d.key.Namespace, Secret: secrets[credentials], CA: secrets[ca], Client: secrets[certificate],
		PasswordKey: spec.SecretRef.PasswordKey, Host: spec.Host, Port: spec.Port, Database: spec.Database, User: spec.User,
		SSLMode: string(spec.SSLMode),
	})
	if err != nil {
		return login, fault.New(v1.ReasonInvalidConnection, "%s: %v", Describe(d.key), err)
	}
	d.state.resolved.Store(&versionedLogin{version, login})
	return login, nil
}

func (d resourceDefinition) savedLogin(ctx context.Context) (endpoint.Endpoint, error) {
	secret := &corev1.Secret{}
	if err := d.api.Live.Get(ctx, savedKey(d.object), secret); err != nil {
		return endpoint.Endpoint{}, errNoSavedLogin
	}
	return endpoint.Load(secret.Data)
}
