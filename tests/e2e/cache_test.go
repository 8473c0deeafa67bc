package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/postgreswriter/postgres-writer-operator/controllers"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestTheCacheIsFilledInTrimmedPagesAndIsWholeEvenIfAListExpires(t *testing.T) {
	t.Parallel()
	const objects = 25
	s := &scene{t: t, namespace: newNamespace(t)}
	for n := range objects {
		named := s.meta(fmt.Sprint("secret-", n))
		named.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "its data"}
		s.create(&corev1.Secret{ObjectMeta: named})
	}
	secrets := metadata.NewForConfigOrDie(box(t).Cluster.Config).
		Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(s.namespace)
	var expired atomic.Bool
	// The real server, but as one that cannot stream a list, and that is compacted during the first.
	server := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.Continue != "" && expired.CompareAndSwap(false, true) {
				return nil, apierrors.NewResourceExpired("the continue parameter is too old")
			}
			return secrets.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, apierrors.NewBadRequest("sendInitialEvents is forbidden")
			}
			return secrets.Watch(ctx, options)
		},
	}
	informer := controllers.CacheOptions().NewInformer(server, &metav1.PartialObjectMetadata{}, 0, nil)
	go informer.RunWithContext(t.Context())
	require.Eventually(t, informer.HasSynced, patience, 50*time.Millisecond)

	assert.True(t, expired.Load(), "the list came in one piece")
	assert.Len(t, informer.GetStore().ListKeys(), objects)
	for _, item := range informer.GetStore().List() {
		assert.NotContains(t, fmt.Sprint(item), "its data")
	}
}

// It runs alone, so that nothing else moves the operator's heap.
func TestTheOperatorDoesNotHoldOtherSecretsOrConfigMaps(t *testing.T) {
	suite.Alone(t)
	const objects, size = 16, 240 << 10
	s := newScene(t, "CREATE TABLE marks (secret text, map text, PRIMARY KEY (secret, map))")
	t.Cleanup(func() {
		sandboxtest.DeleteAll(t, kube(t), s.namespace, &corev1.SecretList{})
		sandboxtest.DeleteAll(t, kube(t), s.namespace, &corev1.ConfigMapList{})
	})
	// A watch is in order, so the operator has seen everything that came before a mark that it has written.
	mark := func(value string) {
		s.secret("mark", map[string]string{"a": value})
		s.awaitRows("SELECT secret FROM marks", "("+value+")")
		s.storeFiles("mark", map[string]string{"a": value})
		s.awaitRows("SELECT map FROM marks", "("+value+")")
	}
	s.storeFiles("mark", map[string]string{"a": "none"})
	w := s.writer("marks", `{table: $SCHEMA.marks, columns: [
  {name: secret, valueFrom: {secretKeyRef: {name: mark, key: a}}}, {name: map, valueFrom: {configMapKeyRef: {name: mark, key: a}}}]}`)
	mark("before")
	before := s.liveHeap()

	// kubectl apply repeats the content in an annotation. Holding either copy of either kind costs objects * size.
	var manifests strings.Builder
	for i := range objects {
		for kind, field := range map[string]string{"Secret": "stringData", "ConfigMap": "data"} {
			fmt.Fprintf(&manifests, `{"apiVersion": "v1", "kind": %q, "metadata": {"name": "large-%d"}, %q: {"a": %q}}`+"\n",
				kind, i, field, strings.Repeat("x", size))
		}
	}
	s.apply(manifests.String())
	mark("after")

	// Buffers are let go of within a few collections; a cache never is.
	s.await(func() error {
		growth := s.liveHeap() - before
		if growth > objects*size*3/4 {
			return fmt.Errorf("the operator's live heap has grown by %.0f bytes", growth)
		}
		t.Logf("the live heap grew by %.0f KiB, for %d KiB in the cluster", growth/1024, 4*objects*size/1024)
		return nil
	})
	w.delete().gone()
}

// liveHeap is what a collection that began after the call has left. Serving metrics makes the garbage that starts it.
func (s *scene) liveHeap() (live float64) {
	s.t.Helper()
	const cycles = "go_gc_cycles_total_gc_cycles_total"
	wanted := s.series()[cycles] + 2
	s.await(func() error {
		for range 10 {
			if series := s.series(); series[cycles] >= wanted {
				live = series["go_gc_heap_live_bytes"]
				return nil
			}
		}
		return fmt.Errorf("the operator has not reached collection %.0f", wanted)
	})
	require.Positive(s.t, live)
	return live
}
