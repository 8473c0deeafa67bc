package controllers

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The cache's indexes, which lead from a changed object to those that depend on it.
const (
	// referenceIndex finds writers and connections by a Secret or ConfigMap that they name.
	referenceIndex = "reference"
	// connectionIndex finds writers by their connection.
	connectionIndex = "connection"
	// writerIndex finds outputs by their writer's UID.
	writerIndex = "writer"
	// savedForIndex finds saved credentials by their connection's name.
	savedForIndex = "savedFor"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	byWriter := func(object client.Object) []string {
		if owner := controllingWriter(object); owner != nil {
			return []string{string(owner.UID)}
		}
		return nil
	}
	return errors.Join(
		indexer.IndexField(ctx, &v1.PostgresWriter{}, referenceIndex, indexed(func(w *v1.PostgresWriter) []string {
			return referenceKeys(append(writerReferences(&w.Spec), outputOf(&w.Spec)))
		})),
		indexer.IndexField(ctx, &v1.PostgresWriter{}, connectionIndex, indexed(func(w *v1.PostgresWriter) []string {
			return []string{connectionKey(w).String()}
		})),
		indexer.IndexField(ctx, &v1.PostgresConnection{}, referenceIndex, indexed(func(c *v1.PostgresConnection) []string {
			return referenceKeys(connectionReferences(c))
		})),
		indexer.IndexField(ctx, metadataOf(secretKind), writerIndex, byWriter),
		indexer.IndexField(ctx, metadataOf(configMapKind), writerIndex, byWriter),
		indexer.IndexField(ctx, metadataOf(secretKind), savedForIndex, func(object client.Object) []string {
			if name := object.GetAnnotations()[savedForAnnotation]; name != "" {
				return []string{name}
			}
			return nil
		}),
	)
}

func indexed[T client.Object](keys func(T) []string) client.IndexerFunc {
	return func(object client.Object) []string {
		typed, _ := object.(T)
		return keys(typed)
	}
}

func referenceKeys(references []reference) []string {
	var keys []string
	for _, ref := range references {
		if ref.name != "" {
			keys = append(keys, ref.String())
		}
	}
	return keys
}

func controllingWriter(object client.Object) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != v1.PostgresWriterKind || owner.APIVersion != v1.GroupVersion.String() {
		return nil
	}
	return owner
}
