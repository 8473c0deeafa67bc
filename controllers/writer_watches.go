package controllers

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func (r *writerReconciler) watch(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1.PostgresWriter{}, onUpdate(writerChanged)).
		Watches(&v1.PostgresWriter{}, r.late.handler()).
		Watches(&v1.PostgresConnection{}, handler.EnqueueRequestsFromMapFunc(r.throughConnection), onUpdate(connectionChanged)).
		WatchesMetadata(metadataOf(secretKind), r.throughReference(secretKind), versionChanged).
		WatchesMetadata(metadataOf(configMapKind), r.throughReference(configMapKind), versionChanged).
		WatchesMetadata(metadataOf(namespaceKind), handler.EnqueueRequestsFromMapFunc(r.throughNamespace), labelsChanged).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.options.Workers, CacheSyncTimeout: cacheSyncTimeout, NewQueue: r.queue.open}).
		Complete(r)
}

// writerChanged ignores the operator's own writes, which are a status and the adding of its finalizer.
func writerChanged(before, after *v1.PostgresWriter) bool {
	ownFinalizer := slices.Equal(after.Finalizers, append(slices.Clone(before.Finalizers), v1.CleanupFinalizer))
	// A new failure may be the last word of a deposed leader, which is not there to retry.
	statusLost := after.Status.ObservedGeneration < before.Status.ObservedGeneration ||
		after.Status.Phase == v1.WriterFailed && before.Status.Phase != v1.WriterFailed
	return specVersion(before) != specVersion(after) || deleting(before) != deleting(after) || statusLost ||
		!slices.Equal(before.Finalizers, after.Finalizers) && !ownFinalizer ||
		before.Annotations[v1.SyncRequestedAtAnnotation] != after.Annotations[v1.SyncRequestedAtAnnotation]
}

// connectionChanged includes a recovery, so that the writers need not wait out their backoff.
func connectionChanged(before, after *v1.PostgresConnection) bool {
	recovered := before.Status.Phase == v1.ConnectionFailed && after.Status.Phase == v1.ConnectionConnected
	return specVersion(before) != specVersion(after) || recovered
}

func (r *writerReconciler) throughConnection(ctx context.Context, object client.Object) []ctrl.Request {
	return requestsFor(r.writersOf(ctx, client.ObjectKeyFromObject(object)))
}

func (r *writerReconciler) throughReference(k kind) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		names := client.MatchingFields{referenceIndex: reference{k, object.GetName()}.String()}
		requests := requestsFor(r.cachedWriters(ctx, client.InNamespace(object.GetNamespace()), names))
		if owner := controllingWriter(object); owner != nil {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}})
		}
		if k == secretKind {
			for _, key := range r.connectionsUsing(ctx, object) {
				requests = append(requests, requestsFor(r.writersOf(ctx, key))...)
			}
		}
		return requests
	})
}

func (r *writerReconciler) throughNamespace(ctx context.Context, namespace client.Object) []ctrl.Request {
	return requestsFor(r.guestsIn(ctx, namespace.GetName()))
}

func requestsFor(writers []v1.PostgresWriter) []ctrl.Request {
	requests := make([]ctrl.Request, len(writers))
	for i := range writers {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&writers[i])
	}
	return requests
}
