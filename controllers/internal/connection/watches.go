package connection

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

func watches(mgr ctrl.Manager, api kube.Client, writerCounts *kube.PerObject[atomic.Int64]) *builder.Builder {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1.PostgresConnection{}, kube.OnUpdate(connectionChanged)).
		Watches(&v1.PostgresWriter{}, onWriter(writerCounts), kube.OnUpdate(writerChanged)).
		WatchesMetadata(kube.Metadata(manifest.Secret), onSecret(api), kube.VersionChanged).
		WatchesMetadata(kube.NamespaceMetadata(), onNamespace(api), kube.LabelsChanged).
		WatchesRawSource(source.Func(func(_ context.Context, queue kube.Queue) error {
			queue.Add(ctrl.Request{NamespacedName: database.DefaultKey}) // No watch event would ever name it.
			return nil
		}))
}

// connectionChanged ignores the operator's writes of the status, but not the loss of one.
func connectionChanged(before, after *v1.PostgresConnection) bool {
	return kube.SpecVersion(before) != kube.SpecVersion(after) || !slices.Equal(before.Finalizers, after.Finalizers) ||
		after.Status.ObservedGeneration < before.Status.ObservedGeneration ||
		before.Annotations[v1.SyncRequestedAtAnnotation] != after.Annotations[v1.SyncRequestedAtAnnotation]
}

// writerChanged includes the status: a writer may have taken abandoned rows back, or seen the connection fail or recover.
func writerChanged(before, after *v1.PostgresWriter) bool {
	return before.UID != after.UID || kube.NeedsCleanup(before) != kube.NeedsCleanup(after) || kube.Deleting(before) != kube.Deleting(after) ||
		before.Status.Rows != after.Status.Rows || before.Status.Phase != after.Status.Phase || before.Status.Table != after.Status.Table
}

// onWriter waits, so that a burst of writers causes one check. A check's cost grows with the writers, so the wait does too.
func onWriter(writerCounts *kube.PerObject[atomic.Int64]) handler.EventHandler {
	enqueue := func(object client.Object, queue kube.Queue) {
		w, _ := object.(*v1.PostgresWriter)
		key := manifest.ConnectionKey(w)
		queue.AddAfter(ctrl.Request{NamespacedName: key}, max(time.Second, time.Duration(writerCounts.Get(key).Load())*time.Millisecond))
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue kube.Queue) { enqueue(e.Object, queue) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue kube.Queue) { enqueue(e.ObjectNew, queue) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue kube.Queue) { enqueue(e.Object, queue) },
	}
}

func onSecret(api kube.Client) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
		for _, object := range api.ConnectionsUsing(ctx, secret) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&object)})
		}
		savedFor := client.ObjectKey{Namespace: secret.GetNamespace(), Name: secret.GetAnnotations()[kube.SavedForAnnotation]}
		if savedFor.Name != "" {
			requests = append(requests, ctrl.Request{NamespacedName: savedFor})
		}
		return requests
	})
}

func onNamespace(api kube.Client) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, namespace client.Object) (requests []ctrl.Request) {
		for _, w := range api.CrossNamespaceWriters(ctx, namespace.GetName()) {
			requests = append(requests, ctrl.Request{NamespacedName: manifest.ConnectionKey(&w)})
		}
		return requests
	})
}
