package kube

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

const (
	// ReconcileTimeout bounds the work of one reconcile. Writing the status comes on top.
	ReconcileTimeout = 2 * time.Minute
	// RequestTimeout bounds short API calls, such as those that a sync makes with a database transaction open.
	RequestTimeout = 10 * time.Second
	statusTimeout  = 30 * time.Second
)

// ErrStale means that a reconcile worked from an outdated object. It is repeated, and reports nothing.
var ErrStale = errors.New("an object changed during the reconcile")

// StaleIfRaced turns the errors that another client's write causes into ErrStale.
func StaleIfRaced(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return ErrStale
	}
	return err
}

// Client reads from the cache or from the API server, as the caller chooses.
type Client struct {
	Cached client.Reader
	Live   client.Client
	// Shared is Live for the objects that many writers read at once: connections, namespaces and the CRD.
	Shared client.Reader
}

// GetAtLeast reads from the cache, unless that is behind a resource version that the operator has written.
// The same status would otherwise be written twice.
func (c Client) GetAtLeast(ctx context.Context, key client.ObjectKey, into client.Object, written string) error {
	if err := c.Cached.Get(ctx, key, into); err != nil {
		return err
	}
	order, err := resourceversion.CompareResourceVersion(into.GetResourceVersion(), written)
	if err == nil && order < 0 {
		return c.Live.Get(ctx, key, into)
	}
	return nil
}

// ConfirmWriter returns ErrStale unless the API server agrees on the writer's spec, deletion and cleanup finalizer.
func (c Client) ConfirmWriter(ctx context.Context, w *v1.PostgresWriter) error {
	current := writerMetadata()
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(w), current); err != nil {
		return StaleIfRaced(err)
	}
	if SpecVersion(current) != SpecVersion(w) || Deleting(current) != Deleting(w) || NeedsCleanup(current) != NeedsCleanup(w) {
		return ErrStale
	}
	return nil
}

// SetFinalizers stores a list of finalizers, if it differs. It returns ErrStale if the object has changed since it was read.
func (c Client) SetFinalizers(ctx context.Context, object client.Object, finalizers []string) error {
	if slices.Equal(object.GetFinalizers(), finalizers) {
		return nil
	}
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": object.GetResourceVersion(), "finalizers": finalizers}}
	if err := c.patch(ctx, object, "", types.MergePatchType, patch); err != nil {
		return StaleIfRaced(err)
	}
	object.SetFinalizers(finalizers)
	return nil
}

// AddFinalizer is SetFinalizers with one more.
func (c Client) AddFinalizer(ctx context.Context, object client.Object, name string) error {
	if controllerutil.ContainsFinalizer(object, name) {
		return nil
	}
	return c.SetFinalizers(ctx, object, append(slices.Clone(object.GetFinalizers()), name))
}

// RemoveFinalizer is SetFinalizers with one less.
func (c Client) RemoveFinalizer(ctx context.Context, object client.Object, name string) error {
	return c.SetFinalizers(ctx, object, slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(f string) bool { return f == name }))
}

// StoreStatus writes a status that differs from the present one, and says whether the object has it now. It logs a failure.
func StoreStatus[S v1.PostgresWriterStatus | v1.PostgresConnectionStatus](
	ctx context.Context, c Client, object client.Object, present, next S,
) bool {
	if equality.Semantic.DeepEqual(present, next) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	// The test keeps it off a re-created object. Other changes do no harm: a status says which generation it describes.
	err := c.patch(ctx, object, "status", types.JSONPatchType, []map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": object.GetUID()}, {"op": "add", "path": "/status", "value": next},
	})
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot write the status")
	}
	return err == nil
}

// patch updates only the resource version of its argument. It asks for metadata alone in reply, because a writer's rows
// may be half a megabyte to decode.
func (c Client) patch(ctx context.Context, object client.Object, subresource string, form types.PatchType, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	gvk, err := c.Live.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	stored := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	stored.SetGroupVersionKind(gvk)
	if subresource == "" {
		err = c.Live.Patch(ctx, stored, client.RawPatch(form, text))
	} else {
		err = c.Live.SubResource(subresource).Patch(ctx, stored, client.RawPatch(form, text))
	}
	if err == nil {
		object.SetResourceVersion(stored.ResourceVersion)
	}
	return err
}

// ReadSources shows visit the content of each source of an object, and returns their InputVersion.
// It reads from the API server, because caching Secrets would mean holding all of the cluster's.
func (c Client) ReadSources(
	ctx context.Context, user client.Object, refs []manifest.ObjectRef, visit func(manifest.ObjectRef, map[string][]byte) error,
) (string, error) {
	version := []string{SpecVersion(user)}
	for _, ref := range refs {
		object := NewObject(ref, user.GetNamespace())
		err := c.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
		if apierrors.IsNotFound(err) {
			return "", fault.New(v1.ReasonSourceNotFound, "%s does not exist in namespace %s; create it", ref, user.GetNamespace())
		}
		if err == nil {
			err = visit(ref, DataOf(object))
		}
		if err != nil {
			return "", err
		}
		version = append(version, object.GetResourceVersion())
	}
	return strings.Join(version, " "), nil
}

// InputVersion changes whenever an object's spec or one of its sources does. It reads only metadata.
func InputVersion(ctx context.Context, reader client.Reader, user client.Object, refs []manifest.ObjectRef) (string, error) {
	version := []string{SpecVersion(user)}
	for _, ref := range refs {
		object := Metadata(ref.Kind)
		if err := reader.Get(ctx, client.ObjectKey{Namespace: user.GetNamespace(), Name: ref.Name}, object); err != nil {
			return "", err
		}
		version = append(version, object.ResourceVersion)
	}
	return strings.Join(version, " "), nil
}
