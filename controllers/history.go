package controllers

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// history is what a reconciler remembers of an object between passes. Losing it costs nothing but a pass.
type history struct {
	uid types.UID
	// written is the resource version that the last pass left, which the cache may not have reached yet.
	written   string
	failures  int
	busySince time.Time
	// cause is the last one that was logged.
	cause string
}

// outdates says whether the operator has written a later version than the cached one.
func (h *history) outdates(cached client.Object) bool {
	return precedes(cached.GetResourceVersion(), h.written)
}

func precedes(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}

// readOwnWrites reads from the cache, unless that is behind the last pass, whose status would be written twice.
func (c cluster) readOwnWrites(ctx context.Context, key client.ObjectKey, into client.Object, past *history) error {
	if err := c.cached.Get(ctx, key, into); err != nil || !past.outdates(into) {
		return err
	}
	return c.live.Get(ctx, key, into)
}

// memory holds a value for each object. Unless the value is atomic, only the worker that has the object uses it.
type memory[V any] struct {
	mu     sync.Mutex
	values map[client.ObjectKey]*V
}

func (m *memory[V]) of(key client.ObjectKey) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[client.ObjectKey]*V{}
	}
	if m.values[key] == nil {
		m.values[key] = new(V)
	}
	return m.values[key]
}

func (m *memory[V]) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.values, key)
}
