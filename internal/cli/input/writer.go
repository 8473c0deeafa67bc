package input

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// Writer is a PostgresWriter of the input, in version v1 and with its defaults.
type Writer struct {
	Object *v1.PostgresWriter
	// Problems are what the API server would refuse. With any, only the Object's names can be relied on.
	Problems Problems

	// NamespaceAssumed says that neither the manifest nor a flag has given the namespace.
	NamespaceAssumed bool

	origin    origin
	manifests *Manifests
}

// Key is its namespace and name.
func (w *Writer) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: w.Object.Namespace, Name: w.Object.Name}
}

// Fetch reads a source that the input lacks. Its error is cluster.ErrNone if there is nowhere else to look.
type Fetch func(ctx context.Context, namespace string, ref manifest.ObjectRef) (map[string][]byte, error)

// Absence is a source that could not be read.
type Absence struct {
	manifest.ObjectRef
	// Problem says why, at the place that names the source.
	Problem Problem
}

// Declaration is what a writer asks of the engine.
type Declaration struct {
	// Request is nil if a source is absent without which nothing can be said. Else the columns of the absent ones are Unchecked.
	Request *postgres.Request
	Absent  []Absence
}

// Declare takes the operator's steps from a writer to a request. Its error is of type Problems, or the context's.
func (w *Writer) Declare(ctx context.Context, fetch Fetch, allowed manifest.Permissions) (d Declaration, err error) {
	if len(w.Problems) > 0 {
		return d, w.Problems
	}
	valid, err := manifest.Validate(w.Object)
	if err == nil {
		err = valid.Authorize(allowed)
	}
	if err != nil {
		return d, w.Locate(err)
	}
	sources := manifest.NewSources(&w.Object.Spec)
	for _, ref := range manifest.SourceRefs(&w.Object.Spec) {
		data, absence, err := w.read(ctx, fetch, ref)
		if err != nil {
			return d, err
		}
		if absence != nil {
			d.Absent, data = append(d.Absent, *absence), w.blanks(ref)
		}
		if err := sources.Add(ref, data); err != nil {
			return d, w.Locate(err)
		}
	}
	if slices.ContainsFunc(d.Absent, func(a Absence) bool { return a.ObjectRef == w.rowsRef().object }) {
		return d, nil
	}
	request, err := valid.Request(sources, allowed, "")
	if err != nil {
		return d, w.Locate(err)
	}
	if w.leaveUnchecked(&request, d.Absent) {
		d.Request = &request
	}
	return d, nil
}

// keyRef is a place in the spec that names a key of a source.
type keyRef struct {
	object manifest.ObjectRef
	key    string
	path   string
	// column is empty for the rows.
	column string
}

func eitherRef(path string, secret, configMap *v1.KeyReference) keyRef {
	switch {
	case secret != nil:
		return keyRef{object: manifest.ObjectRef{Kind: manifest.Secret, Name: secret.Name}, key: secret.Key, path: path + ".secretKeyRef"}
	case configMap != nil:
		object := manifest.ObjectRef{Kind: manifest.ConfigMap, Name: configMap.Name}
		return keyRef{object: object, key: configMap.Key, path: path + ".configMapKeyRef"}
	}
	return keyRef{}
}

func (w *Writer) rowsRef() keyRef {
	if source := w.Object.Spec.Rows; source != nil {
		return eitherRef("spec.rows", source.SecretKeyRef, source.ConfigMapKeyRef)
	}
	return keyRef{}
}

// refsTo are the places that name a source.
func (w *Writer) refsTo(object manifest.ObjectRef) []keyRef {
	refs := []keyRef{w.rowsRef()}
	for i, column := range w.Object.Spec.Columns {
		if from := column.ValueFrom; from != nil {
			ref := eitherRef(fmt.Sprintf("spec.columns[%d].valueFrom", i), from.SecretKeyRef, from.ConfigMapKeyRef)
			ref.column = column.Name
			refs = append(refs, ref)
		}
	}
	return slices.DeleteFunc(refs, func(ref keyRef) bool { return ref.object != object })
}

func (w *Writer) blanks(object manifest.ObjectRef) map[string][]byte {
	data := map[string][]byte{}
	for _, ref := range w.refsTo(object) {
		data[ref.key] = nil
	}
	return data
}

// leaveUnchecked is false if the engine could not bind the rows without the absent values.
func (w *Writer) leaveUnchecked(request *postgres.Request, absent []Absence) bool {
	for _, a := range absent {
		for _, ref := range w.refsTo(a.ObjectRef) {
			request.Unchecked = append(request.Unchecked, ref.column)
		}
	}
	for i, column := range request.Columns {
		if slices.Contains(request.Unchecked, column.Name) {
			request.Columns[i].Value, request.Columns[i].File = rows.Value{Null: true}, false
		}
	}
	// A patch cannot be NULL.
	return !slices.ContainsFunc(request.MergeJSON, func(name string) bool { return slices.Contains(request.Unchecked, name) })
}

// read prefers the input's source to the cluster's, which applying the input would replace.
func (w *Writer) read(ctx context.Context, fetch Fetch, ref manifest.ObjectRef) (map[string][]byte, *Absence, error) {
	at := func() Position { return w.origin.find(steps(w.refsTo(ref)[0].path)).Position }
	absent := func(why string) (map[string][]byte, *Absence, error) {
		return nil, &Absence{ref, Problem{at(), ref.String() + " " + why}}, nil
	}
	switch own := w.manifests.sources[sourceKey{w.Object.Namespace, ref}]; {
	case own == nil:
	case own.encrypted:
		// The cluster's is the one before the change.
		return absent("is encrypted in the input")
	case own.malformed:
		return nil, nil, Problems{{own.origin.find([]string{"data"}).Position, ref.String() + " has a value of the wrong form; " +
			"put numbers and words such as true in quotes, and write a Secret's data and a ConfigMap's binaryData in base64"}}
	default:
		return own.data, nil, w.checkSize(ref, own)
	}
	if generated := w.manifests.hashedName(w.Object.Namespace, ref); generated != "" {
		return nil, nil, Problems{{at(), fmt.Sprintf("kustomize has named %s %s, and has not put that name into the writer; "+
			"give its generator options: {disableNameSuffixHash: true}, or give the kustomization a nameReference for this field", ref, generated)}}
	}
	data, err := fetch(ctx, w.Object.Namespace, ref)
	switch {
	case err == nil || ctx.Err() != nil:
		return data, nil, ctx.Err()
	case errors.Is(err, cluster.ErrNone):
		return absent("is not in the input")
	case apierrors.IsNotFound(err):
		return absent("is neither in the input nor in namespace " + w.Object.Namespace + " of the cluster")
	}
	return absent(fmt.Sprintf("is not in the input, and the cluster did not give it (%v)", err))
}

func (w *Writer) checkSize(ref manifest.ObjectRef, s *source) error {
	size := 0
	for _, value := range s.data {
		size += len(value)
	}
	if size <= corev1.MaxSecretSize {
		return nil
	}
	key := w.refsTo(ref)[0].key
	return Problems{{s.findKey(key).Position, fmt.Sprintf("%s has %d bytes, and the API server takes %d (1 MiB); split it, and its rows over "+
		"several writers", ref, size, corev1.MaxSecretSize)}}
}

// nameHash is what kustomize appends to the name of a generated source.
var nameHash = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

// hashedName is the name that kustomize has given to the source that a reference must mean, if any.
func (m *Manifests) hashedName(namespace string, ref manifest.ObjectRef) string {
	for _, key := range slices.SortedFunc(maps.Keys(m.sources), func(a, b sourceKey) int { return strings.Compare(a.Name, b.Name) }) {
		if key.namespace == namespace && key.Kind == ref.Kind && key.Name != ref.Name && nameHash.ReplaceAllString(key.Name, "") == ref.Name {
			return key.Name
		}
	}
	return ""
}

// Warnings gives each notice its place.
func (w *Writer) Warnings(notices []fault.Notice) (all Problems) {
	for _, notice := range notices {
		all = append(all, w.locate(notice.Reason, notice.Message))
	}
	return all
}

// DefaultConnectionWarnings says what the operator's default connection would refuse, whatever its settings.
func (w *Writer) DefaultConnectionWarnings() Problems {
	if w.Object.Spec.ConnectionRef != nil {
		return nil
	}
	valid, err := manifest.Validate(w.Object)
	if err != nil {
		return w.Locate(err)
	}
	allowed := manifest.Permissions{
		Tables: manifest.Unrestricted().Tables, AdoptOwnRow: true,
		Connection: "in a cluster, the default connection", Remedy: func(string) string { return "set connectionRef" },
	}
	if err := valid.Authorize(allowed); err != nil {
		return w.Locate(err)
	}
	return nil
}
