// Package compat finds what an earlier release offered and a later one does not. Each function takes the two releases'
// own files or output, and returns a sentence for each break. tests/upgrade applies them to the checkout.
package compat

import (
	"fmt"
	"maps"
	"slices"
)

// gone reports the members of before that after lacks.
func gone(kind string, before, after map[string]bool) []string {
	var breaks []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if !after[name] {
			breaks = append(breaks, fmt.Sprintf("%s %s is gone", kind, name))
		}
	}
	return breaks
}

// compare reads the names of one kind from both releases, and reports those that are gone.
func compare(kind, before, after string, read func(string) (map[string]bool, error)) ([]string, error) {
	old, err := read(before)
	if err != nil {
		return nil, err
	}
	if len(old) == 0 {
		return nil, fmt.Errorf("found no %s in the earlier release, so there is nothing to compare", kind)
	}
	now, err := read(after)
	return gone(kind, old, now), err
}

func setOf[T any](items []T, name func(T) string) map[string]bool {
	set := map[string]bool{}
	for _, item := range items {
		set[name(item)] = true
	}
	return set
}
