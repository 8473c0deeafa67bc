// Package lists has the few functions over slices that the standard library lacks.
package lists

import "slices"

// Map returns f's result for each item.
func Map[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Filter returns a new slice of the items to keep, or nil if there are none.
func Filter[T any](items []T, keep func(T) bool) []T {
	var out []T
	for i, item := range items {
		if !keep(item) {
			continue
		}
		if out == nil {
			out = make([]T, 0, len(items)-i)
		}
		out = append(out, item)
	}
	return slices.Clip(out)
}

// First returns the first wanted item, or nil.
func First[T any](items []*T, wanted func(*T) bool) *T {
	i := slices.IndexFunc(items, wanted)
	if i < 0 {
		return nil
	}
	return items[i]
}
