package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// report writes the status once, at the end of a pass, and schedules the next.
func (r *writerReconciler) report(ctx context.Context, w *v1.PostgresWriter, past *writerHistory, done result) ctrl.Result {
	defer func() { past.written = w.ResourceVersion }()
	recordRows(done.written)
	if early, ok := errors.AsType[tooEarlyError](done.err); ok {
		return ctrl.Result{RequeueAfter: early.wait}
	}
	if later, undecided := past.postpone(done.err); undecided {
		return later
	}
	recordPass(done)
	past.logCause(ctx, done.err)
	if ctx.Err() != nil || deleting(w) && len(w.Finalizers) == 0 {
		return ctrl.Result{}
	}
	before, after := *w.Status.DeepCopy(), writerStatus(w, done, past.unreported)
	if !storeStatus(ctx, r.cluster, w, before, after) {
		return past.next(true, maxBackoff)
	}
	past.unreported = nil
	r.transition(ctx, w, before.Conditions, after.Conditions)

	switch {
	case done.err == nil && (deleting(w) || w.Spec.Suspend):
		return ctrl.Result{}
	case !past.deadline.IsZero():
		return past.next(true, max(firstBackoff, min(w.Spec.SyncInterval(), time.Until(past.deadline))))
	}
	return past.next(done.err != nil, w.Spec.SyncInterval())
}

// writerStatus is a function of the last pass alone, but for what is known about the rows, which a failure keeps.
func writerStatus(w *v1.PostgresWriter, done result, change *v1.LastChange) v1.PostgresWriterStatus {
	status := *w.Status.DeepCopy()
	status.ObservedGeneration, status.Plan = w.Generation, nil
	if change != nil {
		status.LastChange = change
	}
	observing := w.Spec.Mode == v1.ModeObserve
	if outcome := done.outcome; outcome != nil && !observing {
		status.Rows, status.Table, status.LedgerID = count(outcome.Held), cut(outcome.Table, v1.MaxTableLength), outcome.LedgerID
	}

	c := conditions{object: w, previous: w.Status.Conditions}
	switch {
	case done.err != nil:
		c.failed(failureOf(done.err))
		status.Phase = v1.WriterFailed
	case deleting(w):
		c.released()
		status.Rows = 0
	case w.Spec.Suspend:
		// Ready, because it is as its spec asks, and tools that wait for it would wait for ever.
		c.raise(v1.ConditionReady, v1.ReasonSuspended, "the writer is suspended: it neither checks nor writes its rows")
		status.Phase = v1.WriterSuspended
	case observing:
		status.Phase, status.Plan = v1.WriterObserved, planOf(done.outcome)
		c.observed(done.outcome)
	default:
		c.raise(v1.ConditionReady, v1.ReasonSynced, fmt.Sprintf("%s in sync in %s", plural(done.outcome.Held, "row"), done.outcome.Table))
		status.Phase = v1.WriterSynced
	}
	if deleting(w) {
		status.Phase = v1.WriterDeleting
	}
	if done.outcome != nil {
		c.attend(done.outcome.Notices)
	}
	status.Conditions = c.list
	return status
}

func (c *conditions) observed(outcome *postgres.Outcome) {
	if outcome.Total() == 0 {
		c.raise(v1.ConditionReady, v1.ReasonObserved, outcome.Table+" has the declared rows")
		return
	}
	message := fmt.Sprintf("in %s, mode Enforce would insert %d, update %d and delete %d; status.plan has the details",
		outcome.Table, outcome.Inserted, outcome.Updated, outcome.Deleted)
	c.raise(v1.ConditionReady, v1.ReasonObserved, message)
	c.raise(v1.ConditionDrifted, v1.ReasonObserved, message)
}

func (c *conditions) attend(notices []fault.Notice) {
	if len(notices) == 0 {
		return
	}
	messages := make([]string, len(notices))
	for i, notice := range notices {
		messages[i] = notice.Message
	}
	c.raise(v1.ConditionAttention, v1.Reason(notices[0].Reason), strings.Join(messages, ". Also, "))
}

func planOf(outcome *postgres.Outcome) *v1.Plan {
	plan := &v1.Plan{Insert: count(outcome.Inserted), Update: count(outcome.Updated), Delete: count(outcome.Deleted)}
	for _, change := range outcome.Changes {
		plan.Changes = append(plan.Changes, v1.PlannedChange{
			Action: v1.Action(change.Action), Key: cut(change.Key, v1.MaxPlanKeyLength), Columns: change.Columns,
		})
	}
	return plan
}
