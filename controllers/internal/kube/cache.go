package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	// A page of other people's objects may hold 256 KiB of annotations for each.
	metadataPage = 10
	resourcePage = 200
	// CacheSyncTimeout allows for the many pages of a large cluster.
	CacheSyncTimeout = 10 * time.Minute
)

// CacheOptions keep what the reconcilers never read out of memory.
func CacheOptions() cache.Options {
	return cache.Options{
		DefaultTransform: func(item any) (any, error) {
			trim(item)
			return item, nil
		},
		NewInformer: newInformer,
	}
}

func trim(item any) {
	switch object := item.(type) {
	case *metav1.PartialObjectMetadata:
		// Even a Secret's metadata may hold its data, in the annotation that kubectl apply leaves.
		savedFor := object.Annotations[SavedForAnnotation]
		object.Annotations, object.ManagedFields = nil, nil
		if savedFor != "" {
			object.Annotations = map[string]string{SavedForAnnotation: savedFor}
		}
	case *v1.PostgresWriter:
		object.ManagedFields = nil
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	}
}

// newInformer trims a list page by page. Where the API server cannot stream a list, it would otherwise be held whole.
func newInformer(
	lister toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	limit := int64(resourcePage)
	_, onlyMetadata := example.(*metav1.PartialObjectMetadata)
	if onlyMetadata {
		limit = metadataPage
	}
	server := toolscache.ToListerWatcherWithContext(lister)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: server.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// Given a resource version, the API server may ignore the limit.
			options.Limit, options.ResourceVersion, options.ResourceVersionMatch = limit, "", ""
			page, err := server.ListWithContext(ctx, options)
			if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				// On these errors client-go asks for the whole list at once, and would take our first page for all of it.
				return nil, errors.New("a list expired before its last page, and starts again")
			}
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(item runtime.Object) error {
				trim(item)
				return nil
			})
		},
	}, example, resync, indexers)
}

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Predicates for the watches of metadata.
var (
	VersionChanged = builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})
	LabelsChanged  = builder.WithPredicates(predicate.LabelChangedPredicate{})
)

// OnUpdate lets every creation and deletion through, and the updates that matter.
func OnUpdate[T client.Object](matters func(before, after T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(T)
		after, _ := e.ObjectNew.(T)
		return matters(before, after)
	}})
}
