package compat

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listPublic lists the packages of the product that other modules can import.
var listPublic = []string{"list", "./api/...", "./controllers", "./scorecard/checks"}

// GoAPI compares the public packages of two source folders, with the program golang.org/x/exp/cmd/apidiff.
func GoAPI(ctx context.Context, apidiff, before, after string) ([]string, error) {
	old, err := linesOf(ctx, before, "go", listPublic...)
	if err != nil {
		return nil, err
	}
	now, err := linesOf(ctx, after, "go", listPublic...)
	if err != nil {
		return nil, err
	}
	var breaks []string
	for _, pkg := range old {
		changes := []string{"the package is gone"}
		if slices.Contains(now, pkg) {
			if changes, err = incompatibleChanges(ctx, apidiff, pkg, before, after); err != nil {
				return nil, err
			}
		}
		for _, change := range changes {
			breaks = append(breaks, fmt.Sprintf("Go API %s: %s", pkg, strings.TrimPrefix(change, "- ")))
		}
	}
	return breaks, nil
}

func incompatibleChanges(ctx context.Context, apidiff, pkg, before, after string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "apidiff")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	exported := filepath.Join(scratch, "before")
	if _, err := linesOf(ctx, before, apidiff, "-w", exported, pkg); err != nil {
		return nil, err
	}
	return linesOf(ctx, after, apidiff, "-incompatible", exported, pkg)
}

// linesOf runs a program in a folder, and returns its standard output.
func linesOf(ctx context.Context, dir, program string, args ...string) ([]string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w: %s", cmd, dir, err, stderr.Bytes())
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), nil
}
