package budget

// Reservation is the memory of one run of a task. It is not safe for concurrent use.
type Reservation[K comparable] struct {
	budget *Budget[K]
	task   K
	group  *group
	// held is what it has of the pool, granted what it began with, and wanted the most that it has asked for.
	held, granted, wanted int64
	refused               bool
}

// Open begins a run of a task, with the memory that has been set aside for it, if any. The caller must Close it.
func (b *Budget[K]) Open(task K, group string) *Reservation[K] {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := &Reservation[K]{budget: b, task: task, group: b.join(group)}
	switch w := b.waiters[task]; {
	case w == nil:
	case w.group != r.group:
		b.dismiss(task)
	case w.granted:
		r.held, r.granted, w.granted = w.bytes, w.bytes, false
		b.dismiss(task)
	}
	return r
}

// Grow makes sure of so many bytes in all, or returns ErrWaiting. After that it only notes how many to wait for.
func (r *Reservation[K]) Grow(bytes int64) error {
	bytes = r.budget.charge(bytes)
	r.wanted = max(r.wanted, bytes)
	if !r.refused && bytes > r.held {
		if r.refused = !r.budget.tryGrow(r.group, r.held, bytes); !r.refused {
			r.held = bytes
		}
	}
	if r.refused {
		return ErrWaiting
	}
	return nil
}

// Shrink gives back what exceeds so many bytes. A grant is kept whole, or the task might be refused again where it was before.
func (r *Reservation[K]) Shrink(bytes int64) {
	bytes = min(r.held, max(r.budget.charge(bytes), r.granted))
	r.budget.shrink(r.group, r.held, bytes)
	r.held = bytes
}

// Close gives back everything. A task that was refused then starts to wait, or keeps its place if it was waiting already.
func (r *Reservation[K]) Close() {
	b := r.budget
	b.shrink(r.group, r.held, 0)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case !r.refused:
		b.dismiss(r.task)
	case b.waiters[r.task] == nil:
		b.enqueue(r.task, r.group.name, max(r.wanted, r.granted))
	}
	b.leave(r.group)
}
