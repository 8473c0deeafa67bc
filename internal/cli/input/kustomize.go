package input

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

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

// recordingFS is the file system that kustomize reads. Kustomize's output has no line numbers, so recordingFS keeps every file
// that was read, in which fields can be found later.
type recordingFS struct {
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

func (fs *recordingFS) ReadFile(path string) ([]byte, error) {
	content, err := fs.FileSystem.ReadFile(path)
	if err == nil {
		fs.files = append(fs.files, file{fs.displayPath(path), content})
	}
	return content, err
}

// displayPath turns the absolute path that kustomize uses into one that starts with the directory as the user typed it.
func (fs *recordingFS) displayPath(path string) string {
	root, _, err := fs.CleanedAbs(fs.dir)
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(root.String(), path)
	if err != nil {
		return path
	}
	return filepath.Join(fs.dir, relative)
}

func (fs *recordingFS) splitAll() (all []*document) {
	for _, f := range fs.files {
		documents, _ := split(f.name, f.content)
		all = append(all, documents...)
	}
	return all
}

// kustomizeLock allows one build at a time, because kustomize keeps its OpenAPI schema in a global variable.
var kustomizeLock sync.Mutex

func (l *loader) addKustomization(ctx context.Context, dir string) error {
	if !hasKustomization(dir) {
		return fmt.Errorf("%s is not a directory with a kustomization.yaml; check the path, or use -f", dir)
	}
	fs := &recordingFS{FileSystem: filesys.MakeFsOnDisk(), dir: dir}
	fs.documents = sync.OnceValue(fs.splitAll)
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(fs, dir)
	if err != nil {
		l.Problems = append(l.Problems, fs.explain(err))
		return nil
	}
	for _, r := range resources.Resources() {
		object, err := contentOf(r)
		from := kustomizedObject{fs, r.GetKind(), r.GetName(), object}
		if err != nil {
			l.problem(from, "", "kustomize cannot print %s %s; remove any key that is given twice, and put other keys in quotes",
				from.kind, from.name)
			continue
		}
		l.addObject(ctx, object, from)
	}
	return nil
}

// contentOf returns the object that kubectl would get from kustomize.
func contentOf(r *resource.Resource) (object map[string]any, err error) {
	// A trip through JSON is slow for a large file of rows. A source that converts without it has only strings, and can skip it.
	source := newSource(r.GetKind())
	if source != nil {
		content, err := r.Map()
		if err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(content, source) == nil {
			return content, nil
		}
	}
	text, err := r.MarshalJSON()
	if err == nil {
		err = kubejson.Unmarshal(text, &object)
	}
	return object, err
}

// quotedInput matches the part of a kustomize error that quotes a patch, literals or a file. That text may be from a Secret.
var quotedInput = regexp.MustCompile(
	"(?s) with config: `.*| \\[[^\\]]*\\]: invalid literal source.*|invalid utf8 bytes.*|from \\[patch: .*")

// explain turns a kustomize error into a Problem. For a YAML error it parses the last file again, to find the line.
func (fs *recordingFS) explain(err error) Problem {
	if len(fs.files) == 0 {
		return Problem{Position{File: fs.dir}, err.Error()}
	}
	last := fs.files[len(fs.files)-1]
	if strings.Contains(strings.ToLower(err.Error()), "yaml:") {
		documents, problem := split(last.name, last.content)
		for i := 0; problem == nil && i < len(documents); i++ {
			_, problem = documents[i].decode()
		}
		if problem != nil {
			return *problem
		}
	}
	message := quotedInput.ReplaceAllString(err.Error(), " (kustomize build shows the rest, which may quote a Secret)")
	return Problem{Position{fs.files[0].name, 1}, "kustomize: " + strings.Join(strings.Fields(message), " ")}
}
