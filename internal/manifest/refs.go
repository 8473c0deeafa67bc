package manifest

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// Kind is the kind of a source or an output.
type Kind string

// The kinds.
const (
	Secret    Kind = "Secret"
	ConfigMap Kind = "ConfigMap"
)

// ObjectRef names a Secret or ConfigMap in the namespace of the object that refers to it.
type ObjectRef struct {
	Kind Kind
	Name string
}

func (r ObjectRef) String() string { return string(r.Kind) + " " + r.Name }

// keyRef names one key of a Secret or ConfigMap. It is zero where a spec names none.
type keyRef struct {
	object ObjectRef
	key    string
}

func (k keyRef) String() string { return "key " + k.key + " of " + k.object.String() }

func (k keyRef) isSet() bool { return k != keyRef{} }

func eitherKey(secret, configMap *v1.KeyReference) keyRef {
	switch {
	case secret != nil:
		return keyRef{ObjectRef{Secret, secret.Name}, secret.Key}
	case configMap != nil:
		return keyRef{ObjectRef{ConfigMap, configMap.Name}, configMap.Key}
	}
	return keyRef{}
}

// columnKeys has the key that each column reads, for the columns that read one.
func columnKeys(spec *v1.PostgresWriterSpec) (keys []keyRef) {
	for _, column := range spec.Columns {
		if column.ValueFrom != nil {
			keys = append(keys, eitherKey(column.ValueFrom.SecretKeyRef, column.ValueFrom.ConfigMapKeyRef))
		}
	}
	return slices.DeleteFunc(keys, func(key keyRef) bool { return !key.isSet() })
}

func rowsKey(spec *v1.PostgresWriterSpec) keyRef {
	if spec.Rows == nil {
		return keyRef{}
	}
	return eitherKey(spec.Rows.SecretKeyRef, spec.Rows.ConfigMapKeyRef)
}

// SourceRefs are the Secrets and ConfigMaps that a writer takes values from, each once.
func SourceRefs(spec *v1.PostgresWriterSpec) (refs []ObjectRef) {
	for _, key := range append(columnKeys(spec), rowsKey(spec)) {
		if key.isSet() && !slices.Contains(refs, key.object) {
			refs = append(refs, key.object)
		}
	}
	return refs
}

// OutputRowsKey is the key that holds the output of a writer with spec.rows.
const OutputRowsKey = "rows.json"

// OutputRef names the object that a writer's output goes to. Its name is empty if there is none.
func OutputRef(spec *v1.PostgresWriterSpec) ObjectRef {
	switch {
	case spec.Output == nil || spec.Mode == v1.ModeObserve:
		return ObjectRef{}
	case spec.Output.SecretName != "":
		return ObjectRef{Secret, spec.Output.SecretName}
	}
	return ObjectRef{ConfigMap, spec.Output.ConfigMapName}
}

// ConnectionKey names a writer's connection. The empty key stands for the default connection.
func ConnectionKey(w *v1.PostgresWriter) types.NamespacedName {
	ref := w.Spec.ConnectionRef
	if ref == nil {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, w.Namespace), Name: ref.Name}
}
