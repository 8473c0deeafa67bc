package compat

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// makeRule matches a rule in make's database: a target that is no path, its prerequisites, and make's notes on it.
var makeRule = regexp.MustCompile(`(?m)^([a-z][\w-]*):(.*)\n((?:#.*\n)*)`)

// MakeTargets compares the Makefiles of two source folders.
func MakeTargets(ctx context.Context, before, after string) ([]string, error) {
	return compare("make target", before, after, func(dir string) (map[string]bool, error) {
		cmd := exec.CommandContext(ctx, "make", "--directory", dir, "--no-builtin-rules", "--print-data-base", "--dry-run", "Makefile")
		cmd.Env = append(os.Environ(), "LC_ALL=C", "MAKEFLAGS=")
		database, err := cmd.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("read the Makefile of %s, which takes GNU make: %w", dir, err)
		}
		targets := map[string]bool{}
		for _, rule := range makeRule.FindAllStringSubmatch(string(database), -1) {
			// A name that is left only in .PHONY is accepted, and does nothing.
			if strings.TrimSpace(rule[2]) != "" || strings.Contains(rule[3], " to execute") {
				targets[rule[1]] = true
			}
		}
		return targets, nil
	})
}
