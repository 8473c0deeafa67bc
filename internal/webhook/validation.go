package webhook

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

var errConversionOff = errors.New("this write would be stored with neither columns nor rows, because conversion from v1alpha1 " +
	"is off, as it is for some seconds of an operator upgrade: try again, or use apiVersion db.postgreswriter.io/v1")

// rowsRequired refuses a spec with neither columns nor rows. OLM switches conversion
// off during an upgrade, and a write through v1alpha1 then arrives as such a spec.
type rowsRequired struct{}

func (rowsRequired) ValidateCreate(_ context.Context, w *v1.PostgresWriter) (admission.Warnings, error) {
	if w.Spec.DeclaresRows() {
		return nil, nil
	}
	return nil, refusal(w)
}

func (rowsRequired) ValidateUpdate(_ context.Context, old, w *v1.PostgresWriter) (admission.Warnings, error) {
	// With conversion off the old object is stripped too, so an equal spec proves nothing.
	alreadyDamaged := !unconverted(old) && equality.Semantic.DeepEqual(old.Spec, w.Spec)
	if w.Spec.DeclaresRows() || alreadyDamaged || freesDeletion(old, w) {
		return nil, nil
	}
	return nil, refusal(w)
}

func (rowsRequired) ValidateDelete(context.Context, *v1.PostgresWriter) (admission.Warnings, error) {
	return nil, nil
}

// freesDeletion reports whether an update may be what a terminating writer waits for.
func freesDeletion(old, w *v1.PostgresWriter) bool {
	if old.DeletionTimestamp.IsZero() {
		return false
	}
	removed := func(finalizer string) bool { return !slices.Contains(w.Finalizers, finalizer) }
	return !unconverted(w) || slices.ContainsFunc(old.Finalizers, removed)
}

// unconverted reports whether a v1alpha1 object was merely relabelled as v1. Any
// other has a mode, from the schema's default or from conversion.
func unconverted(w *v1.PostgresWriter) bool {
	return w.Spec.Mode == ""
}

func refusal(w *v1.PostgresWriter) error {
	if unconverted(w) {
		return errConversionOff
	}
	return v1.ErrNoRows
}
