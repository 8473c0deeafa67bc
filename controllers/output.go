package controllers

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

const rowsKey = "rows.json"

// outputOf names the object that a writer's output goes to. Its name is empty if there is none.
func outputOf(spec *v1.PostgresWriterSpec) reference {
	switch {
	case spec.Output == nil || spec.Mode == v1.ModeObserve:
		return reference{}
	case spec.Output.SecretName != "":
		return reference{secretKind, spec.Output.SecretName}
	}
	return reference{configMapKind, spec.Output.ConfigMapName}
}

// checkOutput refuses, before any row is written, an output that could never be.
func checkOutput(spec *v1.PostgresWriterSpec) error {
	target := outputOf(spec)
	if slices.Contains(writerReferences(spec), target) {
		return invalidSpec("%s is both a source and the output of this writer; give the output another name", target)
	}
	if target.name == "" || spec.Rows != nil {
		return nil
	}
	for _, name := range spec.Output.Columns {
		if len(validation.IsConfigMapKey(name)) > 0 {
			return invalidSpec("spec.output.columns: %q cannot be a key of a %s, which takes letters, digits, '-', '_' and '.'; "+
				"leave it out, or declare the row in spec.rows to get %s", name, target.kind, rowsKey)
		}
	}
	return nil
}

// publish makes the output true, and then removes any that the writer had under another name.
func (r *writerReconciler) publish(ctx context.Context, w *v1.PostgresWriter, outcome *postgres.Outcome) error {
	target := outputOf(&w.Spec)
	if target.name != "" {
		if outcome.OutputTooLarge {
			return postgres.OutputTooLarge()
		}
		data, err := outputData(&w.Spec, outcome.Output)
		if err != nil {
			return err
		}
		if err := r.writeOutput(ctx, w, target, data); err != nil {
			return err
		}
	}
	for _, k := range []kind{secretKind, configMapKind} {
		owned := metadataListOf(k)
		if err := r.cached.List(ctx, owned, client.InNamespace(w.Namespace), client.MatchingFields{writerIndex: string(w.UID)}); err != nil {
			return err
		}
		for _, item := range owned.Items {
			if former := (reference{k, item.Name}); former != target && !deleting(&item) {
				if err := r.deleteUnchanged(ctx, former.object(w.Namespace), &item); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *writerReconciler) deleteUnchanged(ctx context.Context, object, seen client.Object) error {
	unchanged := client.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())}
	return staleIfRaced(client.IgnoreNotFound(r.live.Delete(ctx, object, unchanged)))
}

func outputData(spec *v1.PostgresWriterSpec, rows []postgres.OutputRow) (map[string][]byte, error) {
	data := map[string][]byte{}
	if spec.Rows == nil {
		for i, name := range spec.Output.Columns {
			data[name] = []byte(rows[0][i].Text)
		}
		return data, nil
	}
	objects := make([]map[string]json.RawMessage, len(rows))
	for n, row := range rows {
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
		return nil, fail(v1.ReasonDatabaseError, "a column of spec.output.columns has no valid JSON form; leave it out")
	}
	if document.Len() > declared.MaxOutputBytes {
		return nil, postgres.OutputTooLarge()
	}
	data[rowsKey] = document.Bytes()
	return data, nil
}

func (r *writerReconciler) writeOutput(ctx context.Context, w *v1.PostgresWriter, target reference, data map[string][]byte) error {
	object := target.object(w.Namespace)
	err := r.live.Get(ctx, target.in(w.Namespace), object)
	switch {
	case apierrors.IsNotFound(err):
		ownOutput(w, object)
		setData(object, data)
		return staleIfRaced(r.live.Create(ctx, object))
	case err != nil:
		return err
	case !metav1.IsControlledBy(object, w):
		if err := r.checkLostOutput(ctx, w, target, object); err != nil {
			return err
		}
	}
	sameData := maps.EqualFunc(dataOf(object), data, bytes.Equal)
	if sameData && metav1.IsControlledBy(object, w) && markedFor(w, object) {
		return nil
	}
	ownOutput(w, object)
	// The metadata of an immutable object can still change.
	if sameData || !setData(object, data) {
		return staleIfRaced(r.live.Update(ctx, object))
	}
	if deleting(object) {
		return fail(v1.ReasonOutputConflict, "%s is immutable, and its deletion waits for a finalizer; remove that finalizer", target)
	}
	// Its deletion starts the pass that makes it anew.
	return r.deleteUnchanged(ctx, object, object)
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
