package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
)

// Flags say where the manifests are.
type Flags struct {
	files     []string
	kustomize string
	recursive bool
	// anyNamespace lets a writer name another namespace than --namespace does.
	anyNamespace bool
}

// AddTo adds -f, -k and -R to a command.
func (f *Flags) AddTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "A manifest, a directory of them, or - for standard input. May be repeated")
	cmd.Flags().StringVarP(&f.kustomize, "kustomize", "k", "", "A directory with a kustomization")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "With -f, also read subdirectories")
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

// ReadsStdin reports whether the manifests come from standard input.
func (f *Flags) ReadsStdin() bool { return slices.Contains(f.files, "-") }

// WithPath returns the flags for a second input, such as --base. A path with a kustomization is built with kustomize, unless the
// first input is a directory given with -f. Its writers may be in any namespace, since they are not being applied.
func (f *Flags) WithPath(path string) *Flags {
	plainDirectories := slices.ContainsFunc(f.files, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir()
	})
	if !plainDirectories && hasKustomization(path) {
		return &Flags{kustomize: path, anyNamespace: true}
	}
	return &Flags{files: []string{path}, recursive: f.recursive, anyNamespace: true}
}

// Load reads the manifests. Mistakes in them are not returned as an error, but as the Problems of the result or of its writers.
func (f *Flags) Load(ctx context.Context, a *app.App) (*Manifests, error) {
	if (f.kustomize == "") == (len(f.files) == 0) {
		return nil, errors.New("give the manifests with either -f FILE|DIR|- or -k DIR")
	}
	namespace, explicit, err := a.Cluster.Namespace()
	if err != nil {
		return nil, err
	}
	l := &loader{
		namespace: namespace, namespaceIsExplicit: explicit, namespaceIsRequired: explicit && !f.anyNamespace, seen: map[string]origin{},
		Manifests: Manifests{
			Connections: map[types.NamespacedName]*v1.PostgresConnection{}, Namespaces: map[string]*metav1.ObjectMeta{},
			sources: map[sourceKey]*source{},
		},
	}
	// Reading standard input and running kustomize cannot be cancelled. After Ctrl-C, this goroutine runs until the process exits.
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
	l.checkKustomizations()
	return nil
}

// expand returns the manifest files that one -f names: the file itself, or those in a directory.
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
