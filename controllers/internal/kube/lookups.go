package kube

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// The cache's indexes, which lead from a changed object to those that depend on it.
const (
	// referenceIndex finds writers and connections by a Secret or ConfigMap that they name.
	referenceIndex = "reference"
	// connectionIndex finds writers by their connection.
	connectionIndex = "connection"
	// writerIndex finds outputs by their writer's UID.
	writerIndex = "writer"
	// savedForIndex finds saved credentials by their connection's name.
	savedForIndex = "savedFor"
)

// AddIndexes sets up the indexes that the Client's lookups need.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	byWriter := func(object *metav1.PartialObjectMetadata) []string {
		owner := ControllingWriter(object)
		if owner == nil {
			return nil
		}
		return []string{string(owner.UID)}
	}
	return errors.Join(
		index(ctx, indexer, &v1.PostgresWriter{}, referenceIndex, func(w *v1.PostgresWriter) []string {
			return referenceKeys(append(manifest.SourceRefs(&w.Spec), manifest.OutputRef(&w.Spec)))
		}),
		index(ctx, indexer, &v1.PostgresWriter{}, connectionIndex, func(w *v1.PostgresWriter) []string {
			return []string{manifest.ConnectionKey(w).String()}
		}),
		index(ctx, indexer, &v1.PostgresConnection{}, referenceIndex, func(c *v1.PostgresConnection) []string {
			return referenceKeys(ConnectionSources(&c.Spec))
		}),
		index(ctx, indexer, Metadata(manifest.Secret), writerIndex, byWriter),
		index(ctx, indexer, Metadata(manifest.ConfigMap), writerIndex, byWriter),
		index(ctx, indexer, Metadata(manifest.Secret), savedForIndex, func(secret *metav1.PartialObjectMetadata) []string {
			if secret.Annotations[SavedForAnnotation] == "" {
				return nil
			}
			return []string{secret.Annotations[SavedForAnnotation]}
		}),
	)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, example T, name string, keys func(T) []string) error {
	return indexer.IndexField(ctx, example, name, func(object client.Object) []string {
		typed, _ := object.(T)
		return keys(typed)
	})
}

func referenceKeys(refs []manifest.ObjectRef) (keys []string) {
	for _, ref := range refs {
		if ref.Name != "" {
			keys = append(keys, ref.String())
		}
	}
	return keys
}

// Writers lists the cache's own objects, which must not be changed. So do the other lookups of writers.
func (c Client) Writers(ctx context.Context, options ...client.ListOption) []v1.PostgresWriter {
	var found v1.PostgresWriterList
	err := c.Cached.List(ctx, &found, append(options, client.UnsafeDisableDeepCopy)...)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list writers")
	}
	return found.Items
}

// WritersOf are the writers that name a connection.
func (c Client) WritersOf(ctx context.Context, connection client.ObjectKey) []v1.PostgresWriter {
	return c.Writers(ctx, client.MatchingFields{connectionIndex: connection.String()})
}

// WritersUsing are the writers that have an object as a source or as their output.
func (c Client) WritersUsing(ctx context.Context, namespace string, ref manifest.ObjectRef) []v1.PostgresWriter {
	return c.Writers(ctx, client.InNamespace(namespace), client.MatchingFields{referenceIndex: ref.String()})
}

// CrossNamespaceWriters are a namespace's writers whose connection is in another, so that its labels decide their access.
func (c Client) CrossNamespaceWriters(ctx context.Context, namespace string) []v1.PostgresWriter {
	return slices.DeleteFunc(c.Writers(ctx, client.InNamespace(namespace)), func(w v1.PostgresWriter) bool {
		return w.Spec.ConnectionRef == nil || manifest.ConnectionKey(&w).Namespace == namespace
	})
}

// CachedOwner is the writer that an owner in the ledger stands for, or nil. A re-created writer does not count.
func (c Client) CachedOwner(ctx context.Context, owner ledger.Owner) *v1.PostgresWriter {
	w := &v1.PostgresWriter{}
	err := c.Cached.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}, w, client.UnsafeDisableDeepCopy)
	if err != nil || string(w.UID) != owner.UID {
		return nil
	}
	return w
}

// OwnerExists asks the API server before it says no, since the owner's rows are then free to take.
func (c Client) OwnerExists(ctx context.Context, owner ledger.Owner) (bool, error) {
	if c.CachedOwner(ctx, owner) != nil {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	current := writerMetadata()
	err := c.Live.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}, current)
	return string(current.UID) == owner.UID, client.IgnoreNotFound(err)
}

// Connections lists the cached connections.
func (c Client) Connections(ctx context.Context, options ...client.ListOption) []v1.PostgresConnection {
	var found v1.PostgresConnectionList
	err := c.Cached.List(ctx, &found, options...)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list connections")
	}
	return found.Items
}

// ConnectionsUsing are the connections that name a Secret.
func (c Client) ConnectionsUsing(ctx context.Context, secret client.Object) []v1.PostgresConnection {
	ref := manifest.ObjectRef{Kind: manifest.Secret, Name: secret.GetName()}
	return c.Connections(ctx, client.InNamespace(secret.GetNamespace()), client.MatchingFields{referenceIndex: ref.String()})
}

// OutputsOf are the objects of a kind that a writer controls.
func (c Client) OutputsOf(ctx context.Context, w *v1.PostgresWriter, kind manifest.Kind) ([]metav1.PartialObjectMetadata, error) {
	found := metadataList(kind)
	err := c.Cached.List(ctx, found, client.InNamespace(w.Namespace), client.MatchingFields{writerIndex: string(w.UID)})
	return found.Items, err
}

// SecretsSavedFor are the Secrets whose SavedForAnnotation names a connection.
func (c Client) SecretsSavedFor(ctx context.Context, connection client.ObjectKey) ([]metav1.PartialObjectMetadata, error) {
	found := metadataList(manifest.Secret)
	err := c.Cached.List(ctx, found, client.InNamespace(connection.Namespace), client.MatchingFields{savedForIndex: connection.Name})
	return found.Items, err
}
