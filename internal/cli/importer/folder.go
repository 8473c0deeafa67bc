package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kustomizationNames are those that kustomize accepts.
var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

const emptyKustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"

// Save writes the manifests to a folder, and adds them to its kustomization, which it creates if there is none. It returns
// the kustomization's path. Unless overwrite is set, it writes nothing if one of the manifests exists with other content.
func (r *Result) Save(dir string, overwrite bool) (string, error) {
	var files []File
	for _, t := range r.Tables {
		files = append(files, t.Files...)
		// Left in place, its rows would conflict with the new writers'. Removing it is for a person to decide, as that may delete rows.
		surplus := filepath.Join(dir, t.stem+partInfix+strconv.Itoa(len(t.Files)+1)+".yaml")
		if _, err := os.Stat(surplus); err == nil {
			return "", fmt.Errorf("nothing was written, since %s is left over from an import of more rows; remove the table's files first", surplus)
		}
	}
	changed, err := changedFiles(dir, files, overwrite)
	if err != nil {
		return "", err
	}
	kustomization, current, err := readKustomization(dir)
	if err != nil {
		return "", err
	}
	updated, err := withResources(current, files)
	if err != nil {
		return "", fmt.Errorf("nothing was written, since %s cannot be extended: %w", filepath.Join(dir, kustomization), err)
	}
	if updated != nil {
		changed = append(changed, File{kustomization, updated})
	}
	// The files are for a repository, so the user's umask decides who reads them.
	if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // See above.
		return "", err
	}
	for _, file := range changed {
		if err := os.WriteFile(filepath.Join(dir, file.Name), file.Content, 0o666); err != nil { //nolint:gosec // See above.
			return "", err
		}
	}
	return filepath.Join(dir, kustomization), nil
}

// changedFiles are those that the folder does not have as they are.
func changedFiles(dir string, files []File, overwrite bool) (changed []File, err error) {
	var inTheWay []string
	for _, file := range files {
		location := filepath.Join(dir, file.Name)
		current, err := os.ReadFile(location) //nolint:gosec // The user names the folder.
		switch {
		case errors.Is(err, fs.ErrNotExist):
			changed = append(changed, file)
		case err != nil:
			return nil, err
		case !bytes.Equal(current, file.Content):
			changed, inTheWay = append(changed, file), append(inTheWay, location)
		}
	}
	if len(inTheWay) > 0 && !overwrite {
		return nil, fmt.Errorf("nothing was written, since that would replace %s; pass --overwrite, or another folder as --out",
			strings.Join(inTheWay, ", "))
	}
	return changed, nil
}

func readKustomization(dir string) (name string, content []byte, err error) {
	for _, name := range kustomizationNames {
		content, err := os.ReadFile(filepath.Join(dir, name)) //nolint:gosec // The user names the folder.
		if !errors.Is(err, fs.ErrNotExist) {
			return name, content, err
		}
	}
	return kustomizationNames[0], []byte(emptyKustomization), nil
}

// withResources adds the files to a kustomization, and keeps its other fields and its comments. It returns nil if all are there.
func withResources(kustomization []byte, files []File) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(kustomization, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return withResources(slices.Concat(kustomization, []byte("\n"+emptyKustomization)), files)
	}
	resources, err := resourcesOf(document.Content[0])
	if err != nil {
		return nil, err
	}
	before := len(resources.Content)
	for _, file := range files {
		if !slices.ContainsFunc(resources.Content, func(entry *yaml.Node) bool { return filepath.Clean(entry.Value) == file.Name }) {
			resources.Content = append(resources.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: file.Name})
		}
	}
	if len(resources.Content) == before {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// resourcesOf finds the list, or adds it.
func resourcesOf(root *yaml.Node) (*yaml.Node, error) {
	if root.Kind != yaml.MappingNode {
		return nil, errors.New("it is not a mapping")
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value != "resources" {
			continue
		}
		list := pair[1]
		if list.ShortTag() == "!!null" {
			*list = yaml.Node{Kind: yaml.SequenceNode}
		}
		if list.Kind != yaml.SequenceNode {
			return nil, errors.New("its resources are not a list")
		}
		return list, nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "resources"}, list)
	return list, nil
}
