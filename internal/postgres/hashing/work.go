package hashing

import (
	"context"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// maxRounds ends a chase after hashes that change faster than they can be verified.
const maxRounds = 8

// ErrTooCostly says that a stored hash is past the bounds, so that nothing can be said about it.
var ErrTooCostly = errors.New("the stored hash is too costly to verify")

// Work answers a transaction's questions from a Memory, and collects what has to be computed for the others.
// It holds plain texts until it has been done.
type Work struct {
	memory *Memory
	// writing says that a value without a right hash needs a new one.
	writing bool
	tasks   []task
}

// task verifies a value's stored hash, if it has one. If that is not right and a new one is wanted, it makes that.
type task struct {
	value Value
	text  string
	// stored is nil if there is nothing to verify.
	stored *storedHash
}

// Begin starts a transaction's questions. Without writing, no new hashes are made.
func (m *Memory) Begin(writing bool) *Work { return &Work{memory: m, writing: writing} }

// Answer is what is known about a value and its stored hash. It counts only if Work.Needed then returns nil.
type Answer struct {
	// Verifies says that the stored hash is one of the value.
	Verifies bool
	// New is the hash to write otherwise. It is empty if the transaction does not write.
	New string
}

// Ask takes an empty text where nothing is stored. It computes no hash.
func (w *Work) Ask(v Value, stored string) (Answer, error) {
	known := w.memory.get(v.ID)
	if known.verifies(stored) {
		return Answer{Verifies: true}, nil
	}
	t := task{value: v, text: stored}
	if stored != known.wrong {
		t.stored = parse(v.Scheme.Algorithm, stored)
	}
	switch {
	case t.stored != nil && t.stored.tooCostly:
		return Answer{}, ErrTooCostly
	case t.stored != nil:
	case !w.writing:
		return Answer{}, nil
	case known.hasUnused(v.Scheme):
		return Answer{New: known.made}, nil
	case known.failure != nil:
		return Answer{}, known.failure
	}
	// The text may be part of a large document, which the task is not to keep alive.
	t.value.plain = strings.Clone(v.plain)
	w.tasks = append(w.tasks, t)
	return Answer{}, nil
}

// NeededError ends a transaction that has to wait for its Work.
type NeededError struct{ *Work }

func (e NeededError) Error() string { return fmt.Sprintf("%d values have to be hashed first", e.Len()) }

// Needed is nil if every question had its answer. Otherwise it is a NeededError, unless work has not helped too many times.
func (w *Work) Needed() error {
	m := w.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case len(w.tasks) == 0:
		m.rounds = 0
		return nil
	case m.rounds >= maxRounds:
		m.rounds = 0
		return fault.New(v1.ReasonDatabaseError, "the stored hashes change faster than they can be verified; "+
			"look for what rewrites them, or list their column in insertOnly. The operator keeps trying")
	}
	return NeededError{w}
}

// Len is the number of values that are still to be hashed.
func (w *Work) Len() int { return len(w.tasks) }

// Do does the work here and now. If the context ends, what has been done is kept.
func (w *Work) Do(ctx context.Context) error {
	for w.Len() > 0 {
		if ctx.Err() != nil {
			return fault.New(v1.ReasonDatabaseError, "the hashing was interrupted, with %d to go; allow more time, or lower the cost", w.Len())
		}
		w.doNext()
	}
	return nil
}

// nextNeeds are the bytes and the processors that doNext takes.
func (w *Work) nextNeeds() (memory int64, lanes int) {
	t := w.tasks[0]
	if t.stored != nil {
		memory, lanes = t.stored.memory, t.stored.lanes
	}
	if w.writing {
		memory = max(memory, t.value.Scheme.memory())
	}
	return memory, max(lanes, 1)
}

func (w *Work) doNext() {
	w.do(w.tasks[0])
	w.tasks[0], w.tasks = task{}, w.tasks[1:]
	if len(w.tasks) == 0 {
		w.memory.mu.Lock()
		defer w.memory.mu.Unlock()
		w.memory.rounds++
	}
}

// do looks in the memory again, since earlier Work may have got to the value after this was collected.
func (w *Work) do(t task) {
	v := t.value
	known := w.memory.get(v.ID)
	if known.verifies(t.text) {
		return
	}
	if t.stored != nil && t.text != known.wrong {
		if t.stored.verifies(v.plain) {
			w.memory.update(v.ID, func(k *knowledge) { k.right = t.text })
			return
		}
		w.memory.update(v.ID, func(k *knowledge) { k.wrong = t.text })
	}
	if !w.writing || known.hasUnused(v.Scheme) {
		return
	}
	made, err := v.Scheme.hash(v.plain)
	w.memory.update(v.ID, func(k *knowledge) {
		if err != nil {
			// The libraries refuse only settings, as in FIPS mode, and quote no text.
			k.failure = fault.New(v1.ReasonInvalidValue, "%s cannot be computed (%v); choose another algorithm", v.Scheme.Algorithm, err)
			return
		}
		k.made, k.madeCost, k.stored = made, v.Scheme.Cost, false
	})
}
