package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

const billing = `
{apiVersion: v1, kind: Secret, metadata: {name: billing}, stringData: {uri: %q}}
---
{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: billing}, spec: {secretRef: {name: billing}}}
`

// preparePlugin builds the plugin into the folder, and sets up the table and the connection of its story.
func preparePlugin(ctx context.Context, s *sandbox.Sandbox, root, folder string) error {
	// Without debugging data it links sooner.
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-buildvcs=false", "-o", folder, "./cmd/kubectl-pgw")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the plugin: %w\n%s", err, output)
	}
	if err := s.Database.Exec(ctx, plansTable); err != nil {
		return err
	}
	_, err := s.Cluster.KubectlWithInput(ctx, fmt.Sprintf(billing, s.Database.URL()), "apply", "-f", "-")
	return err
}

// plugin runs kubectl pgw, which must end with the exit code and print want.
func (t terminal) plugin(code int, want string, args ...string) action {
	return func(ctx context.Context) error {
		cmd := t.sandbox.Cluster.KubectlCommand(ctx, append([]string{"pgw"}, args...)...)
		cmd.Env = append(cmd.Env, "PATH="+t.dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
		return t.showExiting(cmd, code, want)
	}
}

// edit stands in for a person at an editor. replacements are pairs of old and new text.
func (t terminal) edit(path, purpose string, replacements ...string) action {
	return func(context.Context) error {
		fmt.Fprintf(t.out, "\n$ $EDITOR %s  # %s\n", path, purpose)
		content, err := os.ReadFile(filepath.Join(t.dir, path))
		if err != nil {
			return err
		}
		text := string(content)
		for pair := range slices.Chunk(replacements, 2) {
			if !strings.Contains(text, pair[0]) {
				return fmt.Errorf("%s does not have %q", path, pair[0])
			}
			text = strings.Replace(text, pair[0], pair[1], 1)
		}
		return os.WriteFile(filepath.Join(t.dir, path), []byte(text), 0o600)
	}
}
