package input

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/schema"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// loader sorts objects into Manifests.
type loader struct {
	Manifests
	// namespace is for objects that name none. If it is explicit, they may name no other.
	namespace           string
	namespaceIsExplicit bool
	seen                map[string]origin
}

func (l *loader) problem(from origin, path, format string, args ...any) {
	l.Problems = append(l.Problems, Problem{from.find(steps(path)).Position, fmt.Sprintf(format, args...)})
}

func (l *loader) addFile(ctx context.Context, name string, content []byte) {
	documents, problem := split(name, content)
	if problem != nil {
		l.Problems = append(l.Problems, *problem)
	}
	for _, d := range documents {
		object, problem := d.decode()
		if problem != nil {
			l.Problems = append(l.Problems, *problem)
			continue
		}
		if changesObjects(name, object) {
			l.problem(inDocument{document: d}, "", "-f would ignore what this kustomization does; use -k for its directory")
		}
		l.addObjectOrList(ctx, object, inDocument{document: d})
	}
}

func (l *loader) addObjectOrList(ctx context.Context, object map[string]any, from inDocument) {
	kind, _ := object["kind"].(string)
	itemKind, isList := strings.CutSuffix(kind, "List")
	if !isList {
		l.addObject(ctx, object, from)
		return
	}
	items, _ := object["items"].([]any)
	for i, item := range items {
		item, _ := item.(map[string]any)
		if item != nil && item["kind"] == nil && item["apiVersion"] == nil {
			item["kind"], item["apiVersion"] = itemKind, object["apiVersion"]
		}
		l.addObjectOrList(ctx, item, inDocument{from.document, append(slices.Clone(from.prefix), "items", strconv.Itoa(i))})
	}
}

func (l *loader) addObject(ctx context.Context, content map[string]any, from origin) {
	object := &unstructured.Unstructured{Object: content}
	group, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	switch kind := object.GetKind(); {
	case group == v1.GroupVersion.Group:
		l.addOwn(ctx, object, from)
	case kind == v1.PostgresWriterKind:
		l.problem(from, "apiVersion", "a PostgresWriter needs apiVersion %s", v1.GroupVersion)
	case group != corev1.SchemeGroupVersion.String():
	case newSource(kind) != nil:
		l.addSource(object, newSource(kind), from)
	case kind == "Namespace":
		labels := map[string]string{corev1.LabelMetadataName: object.GetName()}
		maps.Copy(labels, object.GetLabels())
		l.Namespaces[object.GetName()] = &metav1.ObjectMeta{Name: object.GetName(), Labels: labels}
	}
}

// newSource is nil for a kind that is no source.
func newSource(kind string) runtime.Object {
	switch manifest.Kind(kind) {
	case manifest.ConfigMap:
		return &corev1.ConfigMap{}
	case manifest.Secret:
		return &corev1.Secret{}
	}
	return nil
}

// register gives an object its namespace, and is false if the object cannot be applied under its name.
func (l *loader) register(object *unstructured.Unstructured, from origin) bool {
	if object.GetName() == "" {
		l.problem(from, "metadata.name", "metadata.name: is required, as text")
		return false
	}
	if value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "namespace"); value != nil && value != object.GetNamespace() {
		l.problem(from, "metadata.namespace", "metadata.namespace: must be text; put it in quotes")
		return false
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), l.namespace))
	id := fmt.Sprintf("%s %s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
	if l.seen[id] != nil {
		l.problem(from, "metadata.name", "%s is also at %s; remove or rename one", id, l.seen[id].find(nil).Position)
		return false
	}
	l.seen[id] = from
	return true
}

func (l *loader) addSource(object *unstructured.Unstructured, into runtime.Object, from origin) {
	if !l.register(object, from) {
		return
	}
	ref := manifest.ObjectRef{Kind: manifest.Kind(object.GetKind()), Name: object.GetName()}
	added := &source{origin: from}
	l.sources[sourceKey{object.GetNamespace(), ref}] = added
	// The converter's error may quote a value.
	added.malformed = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into) != nil
	added.encrypted = object.Object["sops"] != nil
	added.data = cluster.DataOf(into)
}

func (l *loader) addOwn(ctx context.Context, object *unstructured.Unstructured, from origin) {
	version := object.GroupVersionKind().Version
	rules, err := schema.For(object.GetKind(), version)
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
	if object.GetKind() == v1.PostgresWriterKind && l.namespaceIsExplicit && key.Namespace != l.namespace {
		problems = append(problems, Problem{
			from.find(steps("metadata.namespace")).Position,
			fmt.Sprintf("the namespace is %s, and --namespace says %s; leave one of them out", key.Namespace, l.namespace),
		})
	}
	// The operator's own validation repeats the rules of a v1 writer.
	isV1Writer := object.GetKind() == v1.PostgresWriterKind && version == v1.GroupVersion.Version
	for _, v := range rules.Admit(ctx, object.Object, !isV1Writer || hasEmptyText(object.Object["spec"])) {
		problems = append(problems, Problem{from.find(steps(v.Path)).Position, v.Path + ": " + v.Message})
	}
	if object.GetKind() == schema.ConnectionKind {
		l.Connections[key] = &v1.PostgresConnection{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, l.Connections[key])
		l.Problems = append(l.Problems, orError(problems, from, err)...)
		return
	}
	w := &Writer{NamespaceAssumed: assumed, origin: from, manifests: &l.Manifests}
	w.Object, err = decodeWriter(object.Object, version)
	w.Object.Namespace, w.Object.Name, w.Problems = key.Namespace, key.Name, orError(problems, from, err)
	l.Writers = append(l.Writers, w)
}

// hasEmptyText finds what only the API server's rules can judge: to Go, an empty field is an absent one.
func hasEmptyText(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasEmptyText)
	case []any:
		return slices.ContainsFunc(value, hasEmptyText)
	}
	return value == ""
}

// orError falls back on the decoder's error, where the schema has found nothing that explains it.
func orError(problems Problems, from origin, err error) Problems {
	if err != nil && len(problems) == 0 {
		return Problems{{from.find(nil).Position, err.Error()}}
	}
	problems.Sort()
	return problems
}

// decodeWriter returns a writer even with an error.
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
