package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// ProjectPath is the absolute path of a file of the checkout that holds the working directory.
func ProjectPath(relative string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tests", "sandbox")); err == nil {
			return filepath.Join(dir, filepath.FromSlash(relative)), nil
		}
	}
	return "", errors.New("the sandbox needs the project's files: run it from inside the checkout")
}

// ReadManifests decodes every document of the files in a source folder that match pattern.
func ReadManifests[T any](source, pattern string) ([]*T, error) {
	paths, _ := filepath.Glob(filepath.Join(source, filepath.FromSlash(pattern)))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: %w: run make manifests", pattern, os.ErrNotExist)
	}
	var objects []*T
	for _, path := range paths {
		found, err := decodeFile[T](path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func decodeFile[T any](path string) ([]*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var objects []*T
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var object *T
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}
