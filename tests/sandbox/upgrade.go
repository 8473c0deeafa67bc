package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// ExportCommit returns a folder with the files of a commit, given by its full hash, from a checkout's history.
// The folder is kept in the sandbox's cache, and must not be changed.
func ExportCommit(ctx context.Context, checkout, commit string) (string, error) {
	if said, err := exec.CommandContext(ctx, "git", "-C", checkout, "cat-file", "-e", commit+"^{commit}").CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot read commit %s in %s: in a shallow clone, run git fetch --unshallow; "+
			"without a repository, get the project with git clone (%w: %s)", commit, checkout, err, strings.TrimSpace(string(said)))
	}
	name := "commit-" + commit
	return filepath.Join(cachePath(name), "source"), install(ctx, name, "exporting commit "+commit, func(prefix string) []launch {
		archive := filepath.Join(prefix, "source.tar")
		return []launch{
			{path: "mkdir", args: []string{prefix}},
			{path: "git", args: []string{"archive", "--prefix=source/", "--output", archive, commit}, dir: checkout},
			{path: "tar", args: []string{"-xf", archive}, dir: prefix},
		}
	})
}

// Upgrade replaces the CRDs, the webhooks and the operator's roles with those of a source folder, from which later
// operators are built too. Stop the running ones first.
func (c *Cluster) Upgrade(ctx context.Context, source string) error {
	c.source = source
	grants, err := c.operatorGrants()
	if err != nil {
		return err
	}
	for _, object := range grants {
		if err := c.put(ctx, object); err != nil {
			return fmt.Errorf("upgrade the operator's roles: %w", err)
		}
	}
	if err := c.installCRDs(ctx); err != nil {
		return err
	}
	return c.installWebhooks(ctx)
}
