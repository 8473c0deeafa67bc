package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// built holds the cache entries that this process has brought up to date.
var built sync.Map

// BuildManager puts the manager of a source folder at target.
func BuildManager(ctx context.Context, source, target string) error {
	return placeManager(ctx, source, target, false)
}

// placeManager puts a copy at target, so that a later build does not change a running test.
func placeManager(ctx context.Context, root, target string, race bool) error {
	race = race || os.Getenv("SANDBOX_RACE") == "1"
	entry := cachePath(fmt.Sprintf("manager-%.6x", sha256.Sum256(fmt.Append(nil, root, race, os.Getenv("GOFLAGS")))))
	defer showProgress("building the operator")()
	return withLock(ctx, entry, func() error {
		if _, fresh := built.Load(entry); !fresh {
			touchSources(root)
			// Without debugging data it links sooner, and without git's state a commit does not make it stale.
			args := []string{"build", fmt.Sprint("-race=", race), "-ldflags=-w", "-buildvcs=false", "-o", entry, "./cmd/manager"}
			if err := runStep(ctx, entry+".log", launch{path: "go", args: args, dir: root}); err != nil {
				return err
			}
			built.Store(entry, true)
		}
		// Were this process to write the file, a concurrent fork could keep it open and make it fail to run.
		return runStep(ctx, entry+".log", launch{path: "cp", args: []string{entry, target}})
	})
}

// touchSources lists the manager's source folders. go test reuses a result until something that the test itself has
// opened changes, and it does not see what the compiler reads.
func touchSources(root string) {
	for _, dir := range []string{"api", "cmd", "controllers", "internal"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
}
