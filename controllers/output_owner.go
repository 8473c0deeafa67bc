package controllers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// outputOfAnnotation marks an output with its writer's namespace/name. Unlike an owner reference or a UID, that survives
// a restore. The namespace keeps a namesake from taking a copy that someone has put in its own namespace.
const outputOfAnnotation = "db.postgreswriter.io/output-of"

func markedFor(w *v1.PostgresWriter, output client.Object) bool {
	return output.GetAnnotations()[outputOfAnnotation] == client.ObjectKeyFromObject(w).String()
}

// refersByName says whether an owner reference is to the writer, or to an earlier one of its name.
func refersByName(owner metav1.OwnerReference, w *v1.PostgresWriter) bool {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	return kind.Group == v1.GroupVersion.Group && kind.Kind == v1.PostgresWriterKind && owner.Name == w.Name
}

// checkLostOutput decides whether the writer may take back an object that it does not control.
func (r *writerReconciler) checkLostOutput(ctx context.Context, w *v1.PostgresWriter, target reference, object client.Object) error {
	controller := metav1.GetControllerOfNoCopy(object)
	if !markedFor(w, object) || controller != nil && !refersByName(*controller, w) {
		return fail(v1.ReasonOutputConflict, "%s exists and does not belong to this writer; delete it, or give the output another name", target)
	}
	// The writer may be out of date: an orphaning deletion has freed the output, or a successor controls it.
	// Either happened before the object was read, so reading the writer afterwards shows it.
	return r.confirmWriter(ctx, w)
}

// ownOutput marks an object and makes the writer its controller. Other owners stay.
func ownOutput(w *v1.PostgresWriter, output client.Object) {
	annotations := output.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[outputOfAnnotation] = client.ObjectKeyFromObject(w).String()
	output.SetAnnotations(annotations)
	if !metav1.IsControlledBy(output, w) {
		others := slices.DeleteFunc(output.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return refersByName(owner, w) })
		output.SetOwnerReferences(append(others, *metav1.NewControllerRef(w, v1.GroupVersion.WithKind(v1.PostgresWriterKind))))
	}
}
