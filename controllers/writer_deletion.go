package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// deletion is the state of one attempt to finalize a writer.
type deletion struct {
	*writerReconciler
	writer *v1.PostgresWriter
	past   *writerHistory
	// removed says that the API server no longer has the writer.
	removed bool
	// retain says that no row is to be deleted, so that nothing is worth waiting for.
	retain bool
	// conn is nil if the attempt did not get as far as finding it.
	conn    *connection
	granted access
	written postgres.Counts
}

// abandonment is a reason to leave the rows and their claims as they are.
type abandonment string

func (a abandonment) Error() string { return string(a) }

// finalize cleans up and removes the finalizer, or says what blocks that.
func (r *writerReconciler) finalize(ctx context.Context, w *v1.PostgresWriter, past *writerHistory) result {
	if !holdsFinalizer(w) {
		return result{}
	}
	d := &deletion{writerReconciler: r, writer: w, past: past}
	err := d.conclude(ctx, d.cleanUp(ctx))
	return result{written: d.written, err: err}
}

// conclude lets the writer go, unless its cleanup's failure has to hold it.
func (d *deletion) conclude(ctx context.Context, err error) error {
	w := d.writer
	if _, undecided := d.past.postpone(err); undecided || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	why, abandons := d.abandons(err)
	if err != nil && !abandons {
		return d.blocked(err)
	}
	if _, chosen := errors.AsType[abandonment](err); !chosen {
		d.past.logCause(ctx, err)
	}
	// The pass may have used up its time on the database.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), confirmTimeout)
	defer cancel()
	held := w.Status.DeepCopy()
	if err := d.removeFinalizer(ctx, w); err != nil {
		return err
	}
	if abandons && held.Rows > 0 {
		d.warn(ctx, w, v1.ReasonRowsAbandoned,
			fmt.Sprintf("left %s in %s, because %s. To remove them, %s", plural(int(held.Rows), "row"), held.Table, why, abandonedRemedy))
	} else if abandons {
		d.warn(ctx, w, v1.ReasonRowsAbandoned, "left any rows that it wrote, because "+why)
	}
	return nil
}

// cleanUp decides from the API server, not the cache: what it decides cannot be undone.
func (d *deletion) cleanUp(ctx context.Context) error {
	w := d.writer
	switch {
	case w.Spec.Mode == v1.ModeObserve:
		return abandonment("a writer in mode Observe writes nothing")
	case !w.Spec.DeclaresRows():
		return abandonment("its spec has neither columns nor rows, and may have been damaged")
	}
	var err error
	if d.retain = w.Spec.DeletionPolicy == v1.DeletionRetain; !d.retain {
		if d.retain, err = uninstalling(ctx, d.live); err != nil {
			return err
		}
	}
	if d.conn, err = d.connections.find(ctx, d.live, connectionKey(w)); err != nil {
		return err
	}
	d.granted, err = d.connections.access(ctx, d.live, d.conn, w.Namespace)
	switch {
	case err != nil && failureOf(err).reason == v1.ReasonNotAllowed:
		return abandonment(d.conn.String() + " no longer serves this namespace")
	case err != nil:
		return err
	case w.Spec.Suspend && !d.retain && d.removed:
		return abandonment("it was suspended")
	case w.Spec.Suspend && !d.retain:
		return fail(v1.ReasonSuspended, "the writer is suspended. To have its rows cleaned up, run: %s", d.patchCommand(`{"suspend":false}`))
	}
	return d.endClaims(ctx, d.granted.terms(w, d.options.ClusterID))
}

// uninstalling says that writers go because their CRD does, which is no order to delete rows. The API server marks the
// CRD before it deletes any of them.
func uninstalling(ctx context.Context, live client.Reader) (bool, error) {
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err := live.Get(ctx, client.ObjectKey{Name: v1.PostgresWriterCRD}, crd)
	return deleting(crd), err
}

func (d *deletion) endClaims(ctx context.Context, terms postgres.Terms) error {
	lease, err := d.connections.leaseForCleanup(ctx, d.conn)
	if errors.Is(err, errDatabaseDropped) {
		log.FromContext(ctx).Info("Nothing to clean up: the database has been dropped")
		return nil
	}
	if err != nil {
		return err
	}
	defer lease.Release()
	memory := d.openMemory(d.writer)
	defer memory.Close()
	if err := memory.reserveCleanup(&terms); err != nil {
		return err
	}
	if d.retain {
		terms.Deletion = postgres.Retain
	}
	terms.BeforeWrite, terms.FailedWrite = d.confirm, d.past.failedWrite
	outcome, err := lease.Cleanup(ctx, terms)
	d.past.failedWrite = outcome.FailedWrite
	if err != nil {
		return err
	}
	d.written = outcome.Counts
	log.FromContext(ctx).Info("Cleaned up", "deleted", outcome.Deleted)
	if d.removed {
		// The other claims under its name may be those of a living namesake.
		outcome.Abandoned = nil
	}
	d.announceLeftRows(ctx, d.writer, outcome)
	if !d.retain {
		d.announceLostClaims(ctx, d.writer, outcome, false)
	}
	return nil
}

func (d *deletion) confirm(ctx context.Context, _ bool) error {
	if d.removed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	return d.confirmWriter(ctx, d.writer)
}

// abandons says whether, and why, the deletion goes ahead although the cleanup did not.
func (d *deletion) abandons(err error) (string, bool) {
	if why, ok := errors.AsType[abandonment](err); ok {
		return string(why), true
	}
	if err == nil {
		return "", false
	}
	if d.retain {
		return "they are retained, and their claims could not be released: " + failureOf(err).message, true
	}
	if deadline, bounded := d.deadline(); bounded && !time.Now().Before(deadline) {
		return "the connection's deletionTimeout ran out: " + failureOf(err).message, true
	}
	return "", false
}

func (d *deletion) deadline() (time.Time, bool) {
	if d.conn == nil {
		return time.Time{}, false
	}
	timeout := d.connections.deletionTimeout(d.conn)
	return d.writer.DeletionTimestamp.Add(timeout), timeout > 0
}

// blocked adds the ways out to the cause.
func (d *deletion) blocked(cause error) error {
	f := *failureOf(cause)
	f.message += ". To finish the deletion and leave the rows in the database, run: " + d.patchCommand(`{"deletionPolicy":"Retain"}`)
	d.past.deadline = time.Time{}
	if deadline, bounded := d.deadline(); bounded {
		f.message = fmt.Sprintf("until %s, when the rows are abandoned: %s", deadline.UTC().Format(time.RFC3339), f.message)
		d.past.deadline = deadline
	}
	if errors.Is(cause, postgres.ErrBusy) {
		return errors.Join(&f, postgres.ErrBusy)
	}
	return &f
}

func (d *deletion) patchCommand(spec string) string {
	return fmt.Sprintf(`kubectl patch postgreswriters.v1.%s %s -n %s --type=merge -p '{"spec":%s}'`,
		v1.GroupVersion.Group, d.writer.Name, d.writer.Namespace, spec)
}
