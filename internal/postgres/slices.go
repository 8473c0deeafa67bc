package postgres

import "slices"

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func filtered[T any](items []T, keep func(T) bool) []T {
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

func first[T any](items []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return nil
}

// slab hands out parts of larger allocations.
type slab[T any] struct {
	free []T
	made int
}

func (s *slab[T]) take(n int) []T {
	if len(s.free) < n {
		// It starts small, as most passes are.
		s.free = make([]T, max(n, min(s.made, 4096)))
		s.made += len(s.free)
	}
	part := s.free[:n:n]
	s.free = s.free[n:]
	return part
}

func (s *slab[T]) one(value T) *T {
	part := s.take(1)
	part[0] = value
	return &part[0]
}
