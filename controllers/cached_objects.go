package controllers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// cachedWriters returns the cache's own objects, which must not be changed.
func (c cluster) cachedWriters(ctx context.Context, options ...client.ListOption) []v1.PostgresWriter {
	var found v1.PostgresWriterList
	if err := c.cached.List(ctx, &found, append(options, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list writers")
	}
	return found.Items
}

// cachedOwner returns the cache's own copy of that very writer, or nil.
func (c cluster) cachedOwner(ctx context.Context, owner ledger.Owner) *v1.PostgresWriter {
	w := &v1.PostgresWriter{}
	err := c.cached.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}, w, client.UnsafeDisableDeepCopy)
	if err != nil || string(w.UID) != owner.UID {
		return nil
	}
	return w
}

func (c cluster) writersOf(ctx context.Context, connection client.ObjectKey) []v1.PostgresWriter {
	return c.cachedWriters(ctx, client.MatchingFields{connectionIndex: connection.String()})
}

func (c cluster) cachedConnections(ctx context.Context, options ...client.ListOption) []v1.PostgresConnection {
	var found v1.PostgresConnectionList
	if err := c.cached.List(ctx, &found, options...); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list connections")
	}
	return found.Items
}

func (c cluster) connectionsUsing(ctx context.Context, secret client.Object) []client.ObjectKey {
	uses := client.MatchingFields{referenceIndex: reference{secretKind, secret.GetName()}.String()}
	found := c.cachedConnections(ctx, client.InNamespace(secret.GetNamespace()), uses)
	keys := make([]client.ObjectKey, len(found))
	for i := range found {
		keys[i] = client.ObjectKeyFromObject(&found[i])
	}
	return keys
}

// guestsIn are a namespace's writers whose right to their connection depends on the namespace's labels.
func (c cluster) guestsIn(ctx context.Context, namespace string) []v1.PostgresWriter {
	return slices.DeleteFunc(c.cachedWriters(ctx, client.InNamespace(namespace)), func(w v1.PostgresWriter) bool {
		return w.Spec.ConnectionRef == nil || connectionKey(&w).Namespace == namespace
	})
}
