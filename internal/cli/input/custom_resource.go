package input

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/schema"
)

// addCustomResource validates and adds a PostgresWriter or a PostgresConnection.
func (l *loader) addCustomResource(ctx context.Context, object *unstructured.Unstructured, from origin) {
	version := object.GroupVersionKind().Version
	definition, err := schema.For(object.GetKind(), version)
	if err != nil {
		l.problem(from, "kind", "%v", err)
		return
	}
	assumed := object.GetNamespace() == "" && !l.namespaceIsExplicit
	if !l.register(object, from) {
		return
	}
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
	var problems Problems
	if object.GetKind() == v1.PostgresWriterKind && l.namespaceIsRequired && key.Namespace != l.namespace {
		problems = append(problems, Problem{
			from.find(splitPath("metadata.namespace")).Position,
			fmt.Sprintf("the namespace is %s, and --namespace says %s; leave one of them out", key.Namespace, l.namespace),
		})
	}
	for _, v := range definition.Admit(ctx, object.Object, rulesFor(object)) {
		problems = append(problems, Problem{from.find(splitPath(v.Path)).Position, v.Path + ": " + v.Message})
	}
	if object.GetKind() == v1.PostgresConnectionKind {
		l.Connections[key] = &v1.PostgresConnection{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, l.Connections[key])
		l.Problems = append(l.Problems, problemsOrError(problems, from, err)...)
		return
	}
	w := &Writer{NamespaceAssumed: assumed, origin: from, manifests: &l.Manifests}
	w.Object, err = decodeWriter(object.Object, version)
	w.Object.Namespace, w.Object.Name, w.Problems = key.Namespace, key.Name, problemsOrError(problems, from, err)
	l.Writers = append(l.Writers, w)
}

// rulesFor skips the slow CEL rules for a v1 writer, because the operator's own validation repeats them. The exception is a
// spec with an empty string, which CEL can tell from an absent field and Go cannot.
func rulesFor(object *unstructured.Unstructured) schema.Rules {
	if object.GroupVersionKind() == v1.GroupVersion.WithKind(v1.PostgresWriterKind) && !hasEmptyText(object.Object["spec"]) {
		return schema.SkipRules
	}
	return schema.CheckRules
}

func hasEmptyText(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasEmptyText)
	case []any:
		return slices.ContainsFunc(value, hasEmptyText)
	}
	return value == ""
}

// problemsOrError returns the schema's problems, sorted. If there are none, it returns the decoder's error, if any, as a problem.
func problemsOrError(problems Problems, from origin, err error) Problems {
	if err != nil && len(problems) == 0 {
		return Problems{{from.find(nil).Position, err.Error()}}
	}
	problems.Sort()
	return problems
}

// decodeWriter converts a writer of either version to v1. The result is never nil, even with an error.
func decodeWriter(content map[string]any, version string) (*v1.PostgresWriter, error) {
	w, old := &v1.PostgresWriter{}, &v1alpha1.PostgresWriter{}
	if version == v1.GroupVersion.Version {
		return w, runtime.DefaultUnstructuredConverter.FromUnstructured(content, w)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, old); err != nil {
		return w, err
	}
	return w, old.ConvertTo(w)
}
