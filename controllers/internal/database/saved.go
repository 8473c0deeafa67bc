package database

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

const (
	savedDescription = "The last working credentials of a PostgresConnection, for cleaning up rows after its own Secret is gone. " +
		"This Secret stays until that connection is deleted."
	// savedSuffixLength is how much of the connection's UID ends the Secret's name.
	savedSuffixLength = 8
)

// savedKey names the Secret of a connection's saved credentials.
func savedKey(object *v1.PostgresConnection) client.ObjectKey {
	return client.ObjectKey{Namespace: object.Namespace, Name: fmt.Sprintf("%s%.*s", savedPrefix(object.Name), savedSuffixLength, object.UID)}
}

func savedPrefix(connection string) string {
	return strings.TrimRight(connection[:min(len(connection), 200)], ".-") + "-cleanup-"
}

// MarkInUse gives a connection its finalizer, unless it is too late for that.
func MarkInUse(ctx context.Context, api kube.Client, object *v1.PostgresConnection) error {
	if kube.Deleting(object) {
		return nil
	}
	return api.AddFinalizer(ctx, object, v1.InUseFinalizer)
}

// saveCredentials creates or repairs the Secret. known is what it was last seen to hold, which spares each new writer a
// request. If the cache is behind, the Secret's change starts a check of the connection, which comes here again.
func saveCredentials(
	ctx context.Context, api kube.Client, object *v1.PostgresConnection, working endpoint.Endpoint, known *atomic.Pointer[versionedLogin],
) error {
	key, cached, last := savedKey(object), kube.Metadata(manifest.Secret), known.Load()
	err := api.Cached.Get(ctx, key, cached)
	if err == nil && last != nil && *last == (versionedLogin{cached.ResourceVersion, working}) {
		return nil
	}
	secret, data := &corev1.Secret{}, working.Save()
	err = api.Live.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		secret.ObjectMeta = metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Finalizers: []string{v1.InUseFinalizer},
			Annotations:     map[string]string{kube.SavedForAnnotation: object.Name, "kubernetes.io/description": savedDescription},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(object, v1.GroupVersion.WithKind(v1.PostgresConnectionKind))},
		}
		secret.Data = data
		return kube.StaleIfRaced(api.Live.Create(ctx, secret))
	}
	if err != nil {
		return err
	}
	restored := !kube.Deleting(secret) && controllerutil.AddFinalizer(secret, v1.InUseFinalizer)
	if !restored && secret.Annotations[kube.SavedForAnnotation] == object.Name && maps.EqualFunc(secret.Data, data, bytes.Equal) {
		known.Store(&versionedLogin{secret.ResourceVersion, working})
		return nil
	}
	secret.Data = data
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, kube.SavedForAnnotation, object.Name)
	return kube.StaleIfRaced(api.Live.Update(ctx, secret))
}

// DiscardSaved deletes the saved credentials of a connection that has lost its finalizer.
func DiscardSaved(ctx context.Context, api kube.Client, object *v1.PostgresConnection) error {
	return discardSecret(ctx, api, savedKey(object), client.ObjectKeyFromObject(object))
}

// DiscardOrphans deletes the credentials that earlier connections of a name have left, as after a restore or a finalizer
// removed by hand. Nothing else would ever free them. current is the connection that has the name now, or nil.
func DiscardOrphans(ctx context.Context, api kube.Client, name client.ObjectKey, current *v1.PostgresConnection) error {
	secrets, err := api.SecretsSavedFor(ctx, name)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		key := client.ObjectKeyFromObject(&secret)
		if current != nil && key == savedKey(current) {
			continue
		}
		if err := discardSecret(ctx, api, key, name); err != nil {
			return err
		}
	}
	return nil
}

func discardSecret(ctx context.Context, api kube.Client, key, savedFor client.ObjectKey) error {
	// The Secret may have reached the cache before the connection that it belongs to.
	owner := &v1.PostgresConnection{}
	if err := api.Live.Get(ctx, savedFor, owner); client.IgnoreNotFound(err) != nil {
		return err
	}
	if savedKey(owner) == key && (!kube.Deleting(owner) || controllerutil.ContainsFinalizer(owner, v1.InUseFinalizer)) {
		return nil
	}
	secret := &corev1.Secret{}
	if err := api.Live.Get(ctx, key, secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	if controllerutil.RemoveFinalizer(secret, v1.InUseFinalizer) {
		if err := api.Live.Update(ctx, secret); err != nil {
			return kube.StaleIfRaced(err)
		}
	}
	suffix, ours := strings.CutPrefix(key.Name, savedPrefix(savedFor.Name))
	if !ours || len(suffix) != savedSuffixLength {
		// It is a user's copy, which took the annotation and the finalizer along.
		return nil
	}
	return client.IgnoreNotFound(api.Live.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}
