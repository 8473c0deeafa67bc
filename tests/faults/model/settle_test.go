package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// await calls check until it has no complaint. An error ends the wait at once.
func await(ctx context.Context, check func() (complaint, err error)) error {
	deadline := time.Now().Add(*patience)
	for pause := 40 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		complaint, err := check()
		if err != nil || complaint == nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", *patience, complaint)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// settle waits until the operator has nothing left to do, and holds the result to the oracle.
func (w *world) settle(ctx context.Context) error {
	if err := w.awaitSyncs(ctx); err != nil {
		return err
	}
	endings := w.oracle.endings(w.specs)
	var writers liveWriters
	var now snapshot
	err := await(ctx, func() (complaint, err error) {
		if writers, complaint = w.listWriters(ctx); complaint == nil {
			complaint = w.behind(writers)
		}
		if complaint != nil {
			return complaint, nil
		}
		if now, err = w.snapshot(ctx, writers); err != nil {
			return nil, err
		}
		if err := w.checkAudit(ctx); err != nil {
			return nil, err
		}
		if now.db.atRest(w.specs) && !slices.Contains(endings, now.db) {
			return nil, fmt.Errorf("the database has\n%sbut the steps lead to %d others, such as\n%v",
				now.db, len(endings), endings[:min(3, len(endings))])
		}
		return w.review(ctx, writers, now)
	})
	if err != nil {
		return err
	}
	w.count(writers, now.db, len(endings))
	w.settled = now.db
	w.oracle, w.drifted, w.story = newOracle(now.db, w.specs), false, w.opening(now.db)
	return nil
}

func (w *world) listWriters(ctx context.Context) (writers liveWriters, err error) {
	var list v1.PostgresWriterList
	err = w.kube.List(ctx, &list, client.InNamespace(w.name))
	for i := range list.Items {
		writers[slices.Index(writerNames[:], list.Items[i].Name)] = &list.Items[i]
	}
	return writers, err
}

// behind complains of a spec or a deletion that the operator has not dealt with. It gets no reminder of those.
func (w *world) behind(writers liveWriters) error {
	for n, writer := range writers {
		switch {
		case writer == nil && w.specs[n] != nil:
			return fmt.Errorf("%s has vanished", writerNames[n])
		case writer != nil && (w.specs[n] == nil || writer.Status.ObservedGeneration != writer.Generation):
			return fmt.Errorf("%s is stuck at generation %d: %+v", writer.Name, writer.Generation, writer.Status)
		}
	}
	return nil
}

// review complains of the writers whose rows or status are not final. Rather than wait out an interval or a backoff,
// it requests a sync, but not of a writer that calls itself Synced although the application has changed nothing.
func (w *world) review(ctx context.Context, writers liveWriters, now snapshot) (complaint, err error) {
	for n, writer := range writers {
		if writer == nil {
			continue
		}
		wrong := w.checkWriter(n, writer, now)
		complaint = errors.Join(complaint, wrong)
		// What is undeclared also changes when another writer takes a row, or lets go of one. A child's lookup fails when its
		// parent is renamed.
		excused := w.drifted || writer.Status.Phase == v1.WriterFailed || w.specs[n].undeclared != "" || w.family && n == childWriter
		if wrong != nil && excused && time.Since(w.requested[n]) > time.Second {
			w.requested[n] = time.Now()
			err = errors.Join(err, w.requestSync(ctx, n))
		}
	}
	if complaint != nil {
		complaint = fmt.Errorf("%w\nand the database has\n%s", complaint, now.db)
	}
	return complaint, err
}

func (w *world) checkWriter(n int, writer *v1.PostgresWriter, now snapshot) error {
	held := 0
	for _, p := range now.db {
		if p.claim.heldBy(n) {
			held++
		}
	}
	if held > 0 && !slices.Contains(writer.Finalizers, v1.CleanupFinalizer) {
		return fmt.Errorf("%s holds rows without the finalizer", writer.Name)
	}
	s, reason := *w.specs[n], readyReason(writer)
	synced := reason == v1.ReasonSynced && int(writer.Status.Rows) == s.declared() && !now.dangling[n]
	for _, end := range now.db.idleSyncs(n, s) {
		if synced && len(end.refusals) == 0 && int(writer.Status.Retired) == end.retired && reportsUndeclared(writer, end.undeclared) {
			return nil
		}
		if slices.Contains(end.refusals, reason) && (reason != v1.ReasonPruneHeld || plansToPrune(writer, len(end.pruned))) {
			return nil
		}
	}
	end := now.db.syncs(n, s)[0]
	return fmt.Errorf("%s should write %+v, prune %q, keep %d rows retired, report %d undeclared rows or fail with one of %q, "+
		"and has status %+v",
		writer.Name, end.writes, end.pruned, end.retired, end.undeclared, end.refusals, writer.Status)
}

func reportsUndeclared(writer *v1.PostgresWriter, rows int) bool {
	attention := meta.FindStatusCondition(writer.Status.Conditions, string(v1.ConditionAttention))
	if attention == nil || attention.Reason != string(v1.ReasonUndeclaredRows) {
		return rows == 0
	}
	return strings.Contains(attention.Message, fmt.Sprintf(" has %d row", rows))
}

func plansToPrune(writer *v1.PostgresWriter, rows int) bool {
	plan := writer.Status.Plan
	return plan != nil && plan.Approval != "" && int(plan.Delete+plan.Retire) == rows
}

func readyReason(writer *v1.PostgresWriter) v1.Reason {
	if ready := meta.FindStatusCondition(writer.Status.Conditions, string(v1.ConditionReady)); ready != nil {
		return v1.Reason(ready.Reason)
	}
	return ""
}

// count records what the round has exercised.
func (w *world) count(writers liveWriters, db database, endings int) {
	w.tally.add("rounds checked")
	if endings > 1 {
		w.tally.add("rounds with several legitimate endings")
	}
	for _, writer := range writers {
		if writer != nil {
			w.tally.add("settled: writer " + string(readyReason(writer)))
		}
		if writer != nil && !reportsUndeclared(writer, 0) {
			w.tally.add("settled: writer that reports undeclared rows")
		}
	}
	for at := range position(placeCount) {
		switch p := db[at]; {
		case db.claimed(at) && p.claim.copied:
			w.tally.add("settled: row of an original's")
		case db.claimed(at) && p.age == retiredAge && !p.claim.abandoned:
			w.tally.add("settled: row kept retired")
		case db.claimed(at) && p.claim.abandoned:
			w.tally.add("settled: row abandoned")
		case db.claimed(at):
			w.tally.add("settled: row " + string(p.claim.origin))
		case p.exists():
			w.tally.add("settled: row of the application's")
		}
		if db.claimed(at) && len(db.rowsOf(at.table(), at.id())) > 1 {
			w.tally.add("settled: held row whose id has duplicates")
		}
	}
}
