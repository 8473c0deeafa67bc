package controllers

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// patchFinalizers stores what change does to the finalizers. The patch replaces the whole list, so it is refused if
// the object has changed since it was read.
func (c cluster) patchFinalizers(ctx context.Context, object client.Object, change func() bool) error {
	before := slices.Clone(object.GetFinalizers())
	if !change() {
		return nil
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Finalizers = object.GetResourceVersion(), object.GetFinalizers()
	err := c.patch(ctx, object, "", types.MergePatchType, patch)
	if err != nil {
		object.SetFinalizers(before)
	}
	return staleIfRaced(err)
}

// mendFinalizers strips the finalizers that are not allowed, and restores ours on a writer that is known to hold rows.
func (r *writerReconciler) mendFinalizers(ctx context.Context, w *v1.PostgresWriter) error {
	return r.patchFinalizers(ctx, w, func() bool {
		kept := slices.DeleteFunc(slices.Clone(w.Finalizers), func(name string) bool { return !r.allowsFinalizer(name) })
		stripped := len(kept) < len(w.Finalizers)
		w.Finalizers = kept
		restored := w.Status.Rows > 0 && w.Spec.Mode != v1.ModeObserve && !deleting(w) && controllerutil.AddFinalizer(w, v1.CleanupFinalizer)
		return stripped || restored
	})
}

func (r *writerReconciler) allowsFinalizer(name string) bool {
	domain, _, _ := strings.Cut(name, "/")
	kubernetes := name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents || name == "kubernetes" ||
		strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io")
	allowed := r.options.AllowedFinalizers
	return len(allowed) == 0 || name == v1.CleanupFinalizer || kubernetes || slices.Contains(allowed, name)
}

func (r *writerReconciler) storeFinalizer(ctx context.Context, w *v1.PostgresWriter) error {
	return r.patchFinalizers(ctx, w, func() bool { return controllerutil.AddFinalizer(w, v1.CleanupFinalizer) })
}

func (r *writerReconciler) removeFinalizer(ctx context.Context, w *v1.PostgresWriter) error {
	return r.patchFinalizers(ctx, w, func() bool { return controllerutil.RemoveFinalizer(w, v1.CleanupFinalizer) })
}

func holdsFinalizer(w client.Object) bool {
	return controllerutil.ContainsFinalizer(w, v1.CleanupFinalizer)
}
