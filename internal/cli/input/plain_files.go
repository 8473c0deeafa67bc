package input

import (
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
)

// plainFile is a file that was read with -f.
type plainFile struct {
	name       string
	hasWriters bool
	// kustomization and origin are set if the file is a kustomization.
	kustomization map[string]any
	origin        origin
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name))
}

// checkKustomizations reports each kustomization that would deploy something else than -f has read.
func (l *loader) checkKustomizations() {
	// A resource is a file, or a directory with a kustomization.
	read := map[string]bool{}
	for _, f := range l.files {
		read[absolute(f.name)] = true
		if f.kustomization != nil {
			read[absolute(filepath.Dir(f.name))] = true
		}
	}
	for _, f := range l.files {
		if f.kustomization == nil {
			continue
		}
		difference := l.differenceFrom(f, read)
		if difference != "" {
			l.problem(f.origin, "", "%s; use -k for its directory", difference)
		}
	}
}

// differenceFrom says how a kustomization differs from the files that were read. It is empty if it only lists them.
func (l *loader) differenceFrom(k plainFile, read map[string]bool) string {
	for field := range k.kustomization {
		if !slices.Contains([]string{"apiVersion", "kind", "resources"}, field) {
			return "-f would ignore what this kustomization does"
		}
	}
	dir, listed := filepath.Dir(absolute(k.name)), map[string]bool{}
	resources, _ := k.kustomization["resources"].([]any)
	for _, resource := range resources {
		name, _ := resource.(string)
		path := filepath.Join(dir, name)
		if !read[path] {
			return fmt.Sprintf("-f would ignore this kustomization's resource %q", name)
		}
		listed[path] = true
	}
	for _, f := range l.files {
		path := absolute(f.name)
		if f.hasWriters && filepath.Dir(path) == dir && !listed[path] {
			return fmt.Sprintf("-f would read %q, which this kustomization does not list", filepath.Base(path))
		}
	}
	return ""
}

func absolute(name string) string {
	path, _ := filepath.Abs(name) // It fails only without a working directory, and then no relative name could have been read.
	return path
}
