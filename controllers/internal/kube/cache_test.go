package kube

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestTheCacheKeepsOnlyTheAnnotationsThatAreRead(t *testing.T) {
	all := func() metav1.ObjectMeta {
		return metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{}}, Annotations: map[string]string{
			corev1.LastAppliedConfigAnnotation: "data", SavedForAnnotation: "db", v1.SyncRequestedAtAnnotation: "now",
		}}
	}
	for object, want := range map[client.Object][]string{
		&metav1.PartialObjectMetadata{ObjectMeta: all()}: {SavedForAnnotation},
		&v1.PostgresWriter{ObjectMeta: all()}:            {SavedForAnnotation, v1.SyncRequestedAtAnnotation},
	} {
		trim(object)
		assert.ElementsMatch(t, want, slices.Collect(maps.Keys(object.GetAnnotations())))
		assert.Empty(t, object.GetManagedFields())
	}
}
