package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kind is one of the core kinds that are cached as metadata only.
type kind string

const (
	secretKind    kind = "Secret"
	configMapKind kind = "ConfigMap"
	namespaceKind kind = "Namespace"
)

func metadataOf(k kind) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(k)}}
}

func metadataListOf(k kind) *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(k) + "List"}}
}

// reference names a Secret or ConfigMap in the namespace of the object that refers to it.
type reference struct {
	kind kind
	name string
}

func (r reference) String() string { return string(r.kind) + " " + r.name }

func (r reference) in(namespace string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: r.name}
}

// object is an empty object of the reference's kind.
func (r reference) object(namespace string) client.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: r.name}
	if r.kind == secretKind {
		return &corev1.Secret{ObjectMeta: meta}
	}
	return &corev1.ConfigMap{ObjectMeta: meta}
}

// dataOf is the content of a Secret or ConfigMap. It is never nil.
func dataOf(object client.Object) map[string][]byte {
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

// specVersion changes whenever an object's spec does, also by being re-created.
func specVersion(object client.Object) string {
	return string(object.GetUID()) + "/" + strconv.FormatInt(object.GetGeneration(), 10)
}

// patch changes an object, or the named part of it, and gives it its new resource version. The answer is only metadata,
// since decoding a writer takes longer than all else here, and its rows may be half a megabyte.
func (c cluster) patch(ctx context.Context, object client.Object, part string, form types.PatchType, body any) error {
	text, err := json.Marshal(body)
	gvk, unknown := c.live.GroupVersionKindFor(object)
	if err = errors.Join(err, unknown); err != nil {
		return err
	}
	stored := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	if stored.SetGroupVersionKind(gvk); part == "" {
		err = c.live.Patch(ctx, stored, client.RawPatch(form, text))
	} else {
		err = c.live.SubResource(part).Patch(ctx, stored, client.RawPatch(form, text))
	}
	if err == nil {
		object.SetResourceVersion(stored.ResourceVersion)
	}
	return err
}
