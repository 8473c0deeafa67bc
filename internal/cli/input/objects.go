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

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// loader collects the objects of an input into Manifests.
type loader struct {
	Manifests
	// namespace is the default for objects that name none. It is explicit if it came from --namespace. If it is required, a writer
	// must not name a different one.
	namespace                                string
	namespaceIsExplicit, namespaceIsRequired bool
	// files are those read with -f.
	files []plainFile
	// seen has the objects read so far, by kind, namespace and name.
	seen map[string]origin
}

func (l *loader) problem(from origin, path, format string, args ...any) {
	l.Problems = append(l.Problems, Problem{from.find(splitPath(path)).Position, fmt.Sprintf(format, args...)})
}

func (l *loader) addFile(ctx context.Context, name string, content []byte) {
	documents, problem := split(name, content)
	if problem != nil {
		l.Problems = append(l.Problems, *problem)
	}
	read, earlierWriters := plainFile{name: name}, len(l.Writers)
	for _, d := range documents {
		object, problem := d.decode()
		if problem != nil {
			l.Problems = append(l.Problems, *problem)
			continue
		}
		if isKustomization(name) {
			read.kustomization, read.origin = object, documentObject{document: d}
		}
		l.addObjectOrList(ctx, object, documentObject{document: d})
	}
	read.hasWriters = len(l.Writers) > earlierWriters
	l.files = append(l.files, read)
}

func (l *loader) addObjectOrList(ctx context.Context, object map[string]any, from documentObject) {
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
		l.addObjectOrList(ctx, item, documentObject{from.document, append(slices.Clone(from.prefix), "items", strconv.Itoa(i))})
	}
}

func (l *loader) addObject(ctx context.Context, content map[string]any, from origin) {
	object := &unstructured.Unstructured{Object: content}
	group, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	kind := object.GetKind()
	switch {
	case group == v1.GroupVersion.Group:
		l.addCustomResource(ctx, object, from)
	case kind == v1.PostgresWriterKind:
		l.problem(from, "apiVersion", "a PostgresWriter needs apiVersion %s", v1.GroupVersion)
	case group != corev1.SchemeGroupVersion.String(): // Core kinds have only "v1" as their apiVersion. All others are ignored.
	case newSource(kind) != nil:
		l.addSource(object, newSource(kind), from)
	case kind == "Namespace":
		labels := map[string]string{corev1.LabelMetadataName: object.GetName()}
		maps.Copy(labels, object.GetLabels())
		l.Namespaces[object.GetName()] = &metav1.ObjectMeta{Name: object.GetName(), Labels: labels}
	}
}

// newSource returns an empty ConfigMap or Secret, or nil for any other kind.
func newSource(kind string) runtime.Object {
	switch manifest.Kind(kind) {
	case manifest.ConfigMap:
		return &corev1.ConfigMap{}
	case manifest.Secret:
		return &corev1.Secret{}
	}
	return nil
}

// register sets an object's default namespace, and records its name. If the name or the namespace is invalid, or the name is
// taken, it reports a problem and returns false.
func (l *loader) register(object *unstructured.Unstructured, from origin) bool {
	if object.GetName() == "" {
		l.problem(from, "metadata.name", "metadata.name: is required, as text")
		return false
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "namespace")
	if value != nil && value != object.GetNamespace() {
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
	// The converter's error is dropped, because it may quote a secret value.
	added.malformed = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into) != nil
	added.encrypted = object.Object["sops"] != nil
	added.data = cluster.DataOf(into)
}
