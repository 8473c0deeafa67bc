package controllers

import (
	"container/list"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// lookahead bounds the search for companions.
const lookahead = 256

// backlog is new and deleted writers that wait for a pass, in the order in which they came. Losing it costs only time.
type backlog struct {
	mu sync.Mutex
	// waiting are the entries that have not been taken.
	waiting list.List
	entries map[client.ObjectKey]*backlogEntry
}

type backlogEntry struct {
	// writer is the cache's own object.
	writer *v1.PostgresWriter
	seen   time.Time
	place  *list.Element
	// taken is set once another writer's pass has taken this one along.
	taken *companion
}

// see is shown each version of a writer. It adds one only if a pass is about to be queued, which takes it out again.
func (b *backlog) see(w *v1.PostgresWriter, queued bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry := b.entries[client.ObjectKeyFromObject(w)]; entry != nil {
		entry.writer, entry.seen = w, time.Now()
	} else if queued && (deleting(w) || w.Status.Phase == v1.WriterPending) {
		b.insert(&backlogEntry{writer: w, seen: time.Now()})
	}
}

func (b *backlog) insert(entry *backlogEntry) {
	if b.entries == nil {
		b.entries = map[client.ObjectKey]*backlogEntry{}
	}
	b.entries[client.ObjectKeyFromObject(entry.writer)], entry.place = entry, b.waiting.PushBack(entry)
}

// remove returns the entry, if there is one. It stays while a joint pass has the writer, so that no other pass overtakes that.
func (b *backlog) remove(key client.ObjectKey) *backlogEntry {
	b.mu.Lock()
	defer b.mu.Unlock()
	entry := b.entries[key]
	if entry != nil && (entry.taken == nil || entry.taken.finished()) {
		delete(b.entries, key)
		b.waiting.Remove(entry.place)
	}
	return entry
}

// putBack is for a writer that has not been taken, and whose pass is put off.
func (b *backlog) putBack(entry *backlogEntry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.entries[client.ObjectKeyFromObject(entry.writer)] == nil {
		b.insert(entry)
	}
}

// take gives the pass the next writers that fit, and were seen before the time. They leave the line, so one that fails
// this pass fails no other.
func (b *backlog) take(joint *jointPass, before time.Time, fits func(*v1.PostgresWriter) bool) (taken []*companion) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for next, left := b.waiting.Front(), lookahead; next != nil && left > 0 && len(taken) < maxCompanions; left-- {
		entry, _ := next.Value.(*backlogEntry)
		if next = next.Next(); entry.seen.Before(before) && fits(entry.writer) {
			b.waiting.Remove(entry.place)
			entry.taken = &companion{jointPass: joint, writer: entry.writer.DeepCopy()}
			taken = append(taken, entry.taken)
		}
	}
	return taken
}
