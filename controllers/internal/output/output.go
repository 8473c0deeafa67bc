// Package output stores a writer's spec.output in a Secret or ConfigMap. It overwrites only an object that the writer
// controls, or that a writer of the same name has marked as its own.
package output

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// markAnnotation has the writer's namespace/name. Unlike an owner reference or a UID, that survives a restore.
// The namespace keeps a writer from taking over a copy that someone has made of another namespace's output.
const markAnnotation = "db.postgreswriter.io/output-of"

// Publish stores the output of a sync, and then removes any that the writer had under another name.
func Publish(ctx context.Context, api kube.Client, w *v1.PostgresWriter, outcome *postgres.Outcome) error {
	target := manifest.OutputRef(&w.Spec)
	if target.Name != "" {
		data, err := encode(&w.Spec, outcome)
		if err != nil {
			return err
		}
		if err := store(ctx, api, w, target, data); err != nil {
			return err
		}
	}
	for _, kind := range []manifest.Kind{manifest.Secret, manifest.ConfigMap} {
		owned, err := api.OutputsOf(ctx, w, kind)
		if err != nil {
			return err
		}
		for _, item := range owned {
			ref := manifest.ObjectRef{Kind: kind, Name: item.Name}
			if ref == target || kube.Deleting(&item) {
				continue
			}
			if err := deleteUnchanged(ctx, api, kube.NewObject(ref, w.Namespace), &item); err != nil {
				return err
			}
		}
	}
	return nil
}

func encode(spec *v1.PostgresWriterSpec, outcome *postgres.Outcome) (map[string][]byte, error) {
	if outcome.OutputTooLarge {
		return nil, postgres.OutputTooLarge()
	}
	if spec.Rows == nil {
		data := map[string][]byte{}
		for i, name := range spec.Output.Columns {
			data[name] = []byte(outcome.Output[0][i].Text)
		}
		return data, nil
	}
	objects := make([]map[string]json.RawMessage, len(outcome.Output))
	for n, row := range outcome.Output {
		objects[n] = map[string]json.RawMessage{}
		for i, name := range spec.Output.Columns {
			objects[n][name] = row[i].JSON
		}
	}
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(objects) != nil {
		// The encoder's error would quote a value.
		return nil, fault.New(v1.ReasonDatabaseError, "a column of spec.output.columns has no valid JSON form; leave it out")
	}
	if document.Len() > declared.MaxOutputBytes {
		return nil, postgres.OutputTooLarge()
	}
	return map[string][]byte{manifest.OutputRowsKey: document.Bytes()}, nil
}

func store(ctx context.Context, api kube.Client, w *v1.PostgresWriter, target manifest.ObjectRef, data map[string][]byte) error {
	object := kube.NewObject(target, w.Namespace)
	err := api.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
	switch {
	case apierrors.IsNotFound(err):
		own(w, object)
		setData(object, data)
		return kube.StaleIfRaced(api.Live.Create(ctx, object))
	case err != nil:
		return err
	case metav1.IsControlledBy(object, w):
	case !mayReclaim(w, object):
		return fault.New(v1.ReasonOutputConflict,
			"%s exists and does not belong to this writer; delete it, or give the output another name", target)
	default:
		// Our copy of the writer may be outdated: an orphaning deletion has freed the output, or a successor controls it.
		// Either happened before the object was read, so reading the writer afterwards shows it.
		if err := api.ConfirmWriter(ctx, w); err != nil {
			return err
		}
	}
	sameData := maps.EqualFunc(kube.DataOf(object), data, bytes.Equal)
	if sameData && metav1.IsControlledBy(object, w) && isMarked(w, object) {
		return nil
	}
	own(w, object)
	// The metadata of an immutable object can still change.
	if sameData || !setData(object, data) {
		return kube.StaleIfRaced(api.Live.Update(ctx, object))
	}
	if kube.Deleting(object) {
		return fault.New(v1.ReasonOutputConflict, "%s is immutable, and its deletion waits for a finalizer; remove that finalizer", target)
	}
	// Its deletion starts the sync that creates it again.
	return deleteUnchanged(ctx, api, object, object)
}

func deleteUnchanged(ctx context.Context, api kube.Client, object, seen client.Object) error {
	unchanged := client.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())}
	return kube.StaleIfRaced(client.IgnoreNotFound(api.Live.Delete(ctx, object, unchanged)))
}

func setData(object client.Object, data map[string][]byte) (immutable bool) {
	switch o := object.(type) {
	case *corev1.Secret:
		o.Data = data
		return ptr.Deref(o.Immutable, false)
	case *corev1.ConfigMap:
		o.Data, o.BinaryData = map[string]string{}, nil
		for key, value := range data {
			o.Data[key] = string(value)
		}
		return ptr.Deref(o.Immutable, false)
	}
	return false
}

func isMarked(w *v1.PostgresWriter, object client.Object) bool {
	return object.GetAnnotations()[markAnnotation] == client.ObjectKeyFromObject(w).String()
}

// mayReclaim says whether the writer may take back an object that it does not control.
func mayReclaim(w *v1.PostgresWriter, object client.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return isMarked(w, object) && (owner == nil || refersByName(*owner, w))
}

// refersByName says whether an owner reference is to the writer, or to an earlier one of its name.
func refersByName(owner metav1.OwnerReference, w *v1.PostgresWriter) bool {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	return kind.Group == v1.GroupVersion.Group && kind.Kind == v1.PostgresWriterKind && owner.Name == w.Name
}

// own marks an object and makes the writer its controller. Other owners stay.
func own(w *v1.PostgresWriter, object client.Object) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{markAnnotation: client.ObjectKeyFromObject(w).String()}))
	if !metav1.IsControlledBy(object, w) {
		others := slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return refersByName(owner, w) })
		object.SetOwnerReferences(append(others, *metav1.NewControllerRef(w, v1.GroupVersion.WithKind(v1.PostgresWriterKind))))
	}
}
