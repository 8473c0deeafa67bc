package database

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// resourceDefinition is a PostgresConnection.
type resourceDefinition struct {
	api    kube.Client
	key    client.ObjectKey
	object *v1.PostgresConnection
	state  *state
	// registry finds the connections of a copy's originals.
	registry *Registry
}

func (d resourceDefinition) Permissions(ctx context.Context, namespaces client.Reader, name string) (manifest.Permissions, error) {
	namespace := kube.NamespaceMetadata()
	namespace.Name = name
	if name != d.key.Namespace {
		err := namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace)
		if apierrors.IsNotFound(err) {
			err = d.api.Live.Get(ctx, client.ObjectKey{Name: name}, namespace)
		}
		if err != nil {
			return manifest.Permissions{}, err
		}
	}
	allowed, err := manifest.ConnectionPermissions(d.object, &namespace.ObjectMeta)
	allowed.CopyOf.Verify = d.verifyCopy
	return allowed, err
}

func (d resourceDefinition) Confirm(ctx context.Context) (closed bool, err error) {
	current := kube.ConnectionMetadata()
	err = d.api.Shared.Get(ctx, d.key, current)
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
