// Package input reads the manifests that a command is given, as kubectl would, and knows the file and line of each part.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// Manifests are the objects of an input that bear on rows.
type Manifests struct {
	// Writers are in the order of the input.
	Writers     []*Writer
	Connections map[types.NamespacedName]*v1.PostgresConnection
	Namespaces  map[string]*metav1.ObjectMeta
	// Problems are those that belong to no writer. While there are any, objects may be missing.
	Problems Problems

	sources map[sourceKey]*source
}

type sourceKey struct {
	namespace string
	manifest.ObjectRef
}

// source is a ConfigMap or Secret.
type source struct {
	data   map[string][]byte
	origin origin
	// malformed matters only to a writer that reads the source. encrypted says that SOPS has yet to decrypt it.
	malformed, encrypted bool
}

// Flags say where the manifests are.
type Flags struct {
	files     []string
	kustomize string
	recursive bool
}

// AddTo gives a command -f, -k and -R.
func (f *Flags) AddTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "A manifest, a directory of them, or - for standard input. May be repeated")
	cmd.Flags().StringVarP(&f.kustomize, "kustomize", "k", "", "A directory with a kustomization")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "With -f, read the directories below too")
	// These fail only for a flag that does not exist.
	_, _ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json"), cmd.MarkFlagDirname("kustomize")
}

// NoArgs refuses a path that is given without its flag.
func NoArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments; put -f before each file or directory, or -k before a kustomization", cmd.Name())
	}
	return nil
}

// ReadsStdin says that standard input is used up by the manifests.
func (f *Flags) ReadsStdin() bool { return slices.Contains(f.files, "-") }

// ErrNoWriters is for a command to return, since a mistyped path should not look like success.
var ErrNoWriters = errors.New("the input has no PostgresWriter; check the path, or pass -R for directories below it or -k for kustomize")

// Other is the flags for a second input at path, which is read in the same way.
func (f *Flags) Other(path string) *Flags {
	plainDirectories := slices.ContainsFunc(f.files, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir()
	})
	if !plainDirectories && hasKustomization(path) {
		return &Flags{kustomize: path}
	}
	return &Flags{files: []string{path}, recursive: f.recursive}
}

// Load reads the manifests. Mistakes in them are Problems, of the result or of its writers, and no error.
func (f *Flags) Load(ctx context.Context, a *app.App) (*Manifests, error) {
	if (f.kustomize == "") == (len(f.files) == 0) {
		return nil, errors.New("give the manifests with either -f FILE|DIR|- or -k DIR")
	}
	namespace, explicit, err := a.Cluster.Namespace()
	if err != nil {
		return nil, err
	}
	l := &loader{namespace: namespace, namespaceIsExplicit: explicit, seen: map[string]origin{}, Manifests: Manifests{
		Connections: map[types.NamespacedName]*v1.PostgresConnection{}, Namespaces: map[string]*metav1.ObjectMeta{},
		sources: map[sourceKey]*source{},
	}}
	// Neither standard input nor kustomize can be cancelled, so after Ctrl-C they are left to end with the process.
	done := make(chan error, 1)
	go func() { done <- f.read(ctx, l, a.Terminal.In) }()
	select {
	case err := <-done:
		return &l.Manifests, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *Flags) read(ctx context.Context, l *loader, stdin io.Reader) error {
	if f.kustomize != "" {
		return l.addKustomization(ctx, f.kustomize)
	}
	for _, name := range f.files {
		if name == "-" {
			content, err := io.ReadAll(stdin)
			if err != nil {
				return fmt.Errorf("reading standard input: %w", err)
			}
			l.addFile(ctx, "<stdin>", content)
			continue
		}
		paths, err := f.expand(name)
		if err != nil {
			return err
		}
		for _, path := range paths {
			content, err := os.ReadFile(path) //nolint:gosec // The user names the file.
			if err != nil {
				return err
			}
			l.addFile(ctx, path, content)
		}
	}
	return nil
}

// expand returns a file's own name, and the names of a directory's manifests.
func (f *Flags) expand(name string) (paths []string, err error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; check the path", name)
	}
	if err != nil || !info.IsDir() {
		return []string{name}, err
	}
	err = fs.WalkDir(os.DirFS(name), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", name, err)
		case entry.IsDir() && path != "." && !f.recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
			paths = append(paths, filepath.Join(name, path))
		}
		return nil
	})
	return paths, err
}

// Position is a place in a file. Its line is 0 if only the file is known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is a mistake in the input, or something that may be one.
type Problem struct {
	Position
	Message string
}

func (p Problem) String() string { return p.Position.String() + ": " + p.Message }

// Problems is an error with a line for each.
type Problems []Problem //nolint:errname // It is also a plain list, such as of warnings.

func (all Problems) Error() string {
	lines := make([]string, len(all))
	for i, p := range all {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Sort orders them by file and line.
func (all Problems) Sort() {
	slices.SortStableFunc(all, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
}
