package kube

import (
	"maps"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// SavedForAnnotation marks a Secret of saved credentials with the name of its connection.
// An owner reference would not do: an orphaning deletion removes it.
const SavedForAnnotation = "db.postgreswriter.io/saved-for"

// Deleting says whether the object's deletion has been asked for.
func Deleting(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

// NeedsCleanup says whether a writer has the cleanup finalizer, and so may hold rows.
func NeedsCleanup(w client.Object) bool {
	return controllerutil.ContainsFinalizer(w, v1.CleanupFinalizer)
}

// SpecVersion changes whenever an object's spec does, also by being re-created.
func SpecVersion(object client.Object) string {
	return string(object.GetUID()) + "/" + strconv.FormatInt(object.GetGeneration(), 10)
}

// Metadata is an empty object in which to read the metadata of a Secret or ConfigMap.
func Metadata(kind manifest.Kind) *metav1.PartialObjectMetadata { return metadata("v1", string(kind)) }

// NamespaceMetadata is the same for a namespace.
func NamespaceMetadata() *metav1.PartialObjectMetadata { return metadata("v1", "Namespace") }

// ConnectionMetadata is the same for a connection.
func ConnectionMetadata() *metav1.PartialObjectMetadata {
	return metadata(v1.GroupVersion.String(), v1.PostgresConnectionKind)
}

func writerMetadata() *metav1.PartialObjectMetadata {
	return metadata(v1.GroupVersion.String(), v1.PostgresWriterKind)
}

func metadata(apiVersion, kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
}

func metadataList(kind manifest.Kind) *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(kind) + "List"}}
}

// NewObject is a Secret or ConfigMap that has only its name.
func NewObject(ref manifest.ObjectRef, namespace string) client.Object {
	name := metav1.ObjectMeta{Namespace: namespace, Name: ref.Name}
	if ref.Kind == manifest.Secret {
		return &corev1.Secret{ObjectMeta: name}
	}
	return &corev1.ConfigMap{ObjectMeta: name}
}

// DataOf is the content of a Secret or ConfigMap. It is never nil.
func DataOf(object client.Object) map[string][]byte {
	data := map[string][]byte{}
	switch o := object.(type) {
	case *corev1.Secret:
		maps.Copy(data, o.Data)
	case *corev1.ConfigMap:
		maps.Copy(data, o.BinaryData)
		for key, value := range o.Data {
			data[key] = []byte(value)
		}
	}
	return data
}

// ConnectionSecrets names a connection's Secrets. The name is empty for one that it does not have.
func ConnectionSecrets(spec *v1.PostgresConnectionSpec) (login, ca, certificate string) {
	if spec.TLS != nil && spec.TLS.CASecretRef != nil {
		ca = spec.TLS.CASecretRef.Name
	}
	if spec.TLS != nil && spec.TLS.ClientSecretRef != nil {
		certificate = spec.TLS.ClientSecretRef.Name
	}
	return spec.SecretRef.Name, ca, certificate
}

// ConnectionSources lists the Secrets that a connection has.
func ConnectionSources(spec *v1.PostgresConnectionSpec) (refs []manifest.ObjectRef) {
	login, ca, certificate := ConnectionSecrets(spec)
	for _, name := range []string{login, ca, certificate} {
		if name != "" {
			refs = append(refs, manifest.ObjectRef{Kind: manifest.Secret, Name: name})
		}
	}
	return refs
}

// ControllingWriter is the writer whose output an object is, or nil.
func ControllingWriter(object client.Object) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != v1.PostgresWriterKind || owner.APIVersion != v1.GroupVersion.String() {
		return nil
	}
	return owner
}

// PerObject holds a value for each name, between reconciles. It guards the map, not the values. Its zero value is empty.
type PerObject[V any] struct{ values sync.Map }

// Get returns the name's value, which is zero at first.
func (p *PerObject[V]) Get(key client.ObjectKey) *V {
	stored, found := p.values.Load(key)
	if !found {
		stored, _ = p.values.LoadOrStore(key, new(V))
	}
	value, _ := stored.(*V)
	return value
}

// Forget drops the name's value.
func (p *PerObject[V]) Forget(key client.ObjectKey) { p.values.Delete(key) }
