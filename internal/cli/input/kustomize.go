package input

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func hasKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// changesObjects says that a file is a kustomization that does more than list its resources.
func changesObjects(name string, content map[string]any) bool {
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) {
		return false
	}
	for field := range content {
		if !slices.Contains([]string{"apiVersion", "kind", "resources"}, field) {
			return true
		}
	}
	return false
}

// build is the disk as kustomize sees it. Kustomize keeps no lines, so this remembers the files that it reads.
type build struct {
	filesys.FileSystem
	dir string
	// files are in the order of reading. The first is the kustomization.
	files     []file
	documents func() []*document
}

type file struct {
	name    string
	content []byte
}

func (b *build) ReadFile(path string) ([]byte, error) {
	content, err := b.FileSystem.ReadFile(path)
	if err == nil {
		b.files = append(b.files, file{b.shown(path), content})
	}
	return content, err
}

// shown spells a path, which kustomize has made absolute, the way the user spelled the directory.
func (b *build) shown(path string) string {
	root, _, err := b.CleanedAbs(b.dir)
	if err == nil {
		if relative, err := filepath.Rel(root.String(), path); err == nil {
			return filepath.Join(b.dir, relative)
		}
	}
	return path
}

func (b *build) splitAll() (all []*document) {
	for _, f := range b.files {
		documents, _ := split(f.name, f.content)
		all = append(all, documents...)
	}
	return all
}

// building guards kustomize, which keeps its OpenAPI schema in a global variable.
var building sync.Mutex

func (l *loader) addKustomization(ctx context.Context, dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !hasKustomization(dir) {
		return fmt.Errorf("%s is no directory with a kustomization.yaml; check the path, or use -f", dir)
	}
	b := &build{FileSystem: filesys.MakeFsOnDisk(), dir: dir}
	b.documents = sync.OnceValue(b.splitAll)
	building.Lock()
	defer building.Unlock()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(b, dir)
	if err != nil {
		l.Problems = append(l.Problems, b.explain(err))
		return nil
	}
	for _, r := range resources.Resources() {
		object, err := contentOf(r)
		from := built{b, r.GetKind(), r.GetName(), object}
		if err != nil {
			l.problem(from, "", "kustomize cannot print %s %s; remove any key that is given twice, and put other keys in quotes",
				from.kind, from.name)
			continue
		}
		l.addObject(ctx, object, from)
	}
	return nil
}

// contentOf is the object that kubectl would be given. Printing and parsing a large file of rows would take as long as
// reading the rows, so a source that has only texts is spared that.
func contentOf(r *resource.Resource) (object map[string]any, err error) {
	if into := newSource(r.GetKind()); into != nil {
		if object, err := r.Map(); err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(object, into) == nil {
			return object, nil
		}
	}
	text, err := r.MarshalJSON()
	if err == nil {
		err = kubejson.Unmarshal(text, &object)
	}
	return object, err
}

// quotedInput is where kustomize's errors quote a patch, literals or the bytes of a file, which may be a Secret's.
var quotedInput = regexp.MustCompile(
	"(?s) with config: `.*| \\[[^\\]]*\\]: invalid literal source.*|invalid utf8 bytes.*|from \\[patch: .*")

// explain prefers a syntax error in the last file that was read, for which it knows the line.
func (b *build) explain(err error) Problem {
	if len(b.files) == 0 {
		return Problem{Position{File: b.dir}, err.Error()}
	}
	if last := b.files[len(b.files)-1]; strings.Contains(strings.ToLower(err.Error()), "yaml:") {
		documents, problem := split(last.name, last.content)
		for i := 0; problem == nil && i < len(documents); i++ {
			_, problem = documents[i].decode()
		}
		if problem != nil {
			return *problem
		}
	}
	message := quotedInput.ReplaceAllString(err.Error(), " (kustomize build shows the rest, which may quote a Secret)")
	return Problem{Position{b.files[0].name, 1}, "kustomize: " + strings.Join(strings.Fields(message), " ")}
}

// built is an object that kustomize has put together, from a document and any number of patches.
type built struct {
	build      *build
	kind, name string
	object     map[string]any
}

// find takes the documents of that kind whose name is closest to the object's, which may have gained a prefix and a suffix.
// Of those it takes the one that has most of the path, and the value that the object ended up with.
func (o built) find(path []string) place {
	final, _, _ := unstructured.NestedString(o.object, path...)
	best, bestRank := place{Position: Position{o.build.files[0].name, 1}}, []int{0}
	for _, d := range o.build.documents() {
		candidate := inDocument{document: d}
		name := candidate.find([]string{"metadata", "name"}).value
		if name == "" || !strings.Contains(o.name, name) || candidate.find([]string{"kind"}).value != o.kind {
			continue
		}
		found := candidate.find(path)
		rank := []int{len(name), found.depth, 0}
		if found.value == final {
			rank[2] = 1
		} else {
			found.textLine = 0
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = found, rank
		}
	}
	return best
}

// findText first looks for a file that a generator has taken the text from.
func (o built) findText(path []string, text []byte) place {
	best := place{}
	for _, f := range o.build.files {
		if bytes.Equal(f.content, text) && (best.File == "" || filepath.Base(f.name) == path[len(path)-1]) {
			best = place{Position: Position{f.name, 1}, textLine: 1}
		}
	}
	if best.File == "" {
		return o.find(path)
	}
	return best
}
