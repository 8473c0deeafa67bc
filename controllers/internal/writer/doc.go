// Package writer reconciles PostgresWriters. A sync makes a writer's rows true, and a cleanup applies its deletion
// policy. Either returns a result, from which the reconciler writes the status once.
//
// # The finalizer handshake
//
// No row may be written that no cleanup will follow, and a writer that never tried to write must not be held by a
// finalizer. So the finalizer is stored only when the engine is about to write, in this order:
//
//  1. The connection gets its own finalizer and saves its credentials, so that a cleanup will be possible.
//  2. The writer gets its finalizer, by a patch that fails if the writer has changed.
//  3. The connection is read from the API server. If it is deleted by now, the finalizer is taken back. A deleted
//     connection does the reverse: it lists the writers that have finalizers. So at least one of the two sees the other.
//  4. A writer that holds no row yet waits for firstWriteDelay, and starts again.
//
// The wait is for a race with DELETE. The API server looks for finalizers only at the start of a DELETE, and removes the
// writer even if ours is stored just after that. The wait lets such a DELETE end, and protects the rows even if the
// operator is killed. If the DELETE takes longer still, a late cleanup runs from the writer's last watch event.
//
// Before every later write, the writer, its sources and its connection are confirmed with the API server. That stops a
// sync that works from an outdated cache, or in a leader that was paused and has been replaced.
package writer
