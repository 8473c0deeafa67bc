package writer

import (
	"cmp"
	"fmt"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// newStatus follows from the last result alone, except that a failure keeps what is known about the rows.
func newStatus(w *v1.PostgresWriter, done result, change *v1.LastChange) v1.PostgresWriterStatus {
	status := *w.Status.DeepCopy()
	status.ObservedGeneration, status.Plan, status.LastChange = w.Generation, done.held, cmp.Or(change, status.LastChange)
	status.LastHandledSyncRequest = report.Truncate(w.Annotations[v1.SyncRequestedAtAnnotation], v1.MaxSyncRequestLength)
	outcome, observing := done.outcome, w.Spec.Mode == v1.ModeObserve
	if outcome != nil && !observing {
		status.Rows, status.Retired, status.LedgerID = report.Count(outcome.Held), report.Count(outcome.KeptRetired), outcome.LedgerID
		status.Table, status.Columns = report.Truncate(outcome.Table, v1.MaxTableLength), nil
		if len(outcome.Columns.Plain)+len(outcome.Columns.Concealed) > 0 {
			status.Columns = new(v1.StatusColumns(outcome.Columns))
		}
	}

	c := &report.Conditions{Object: w, Previous: w.Status.Conditions}
	switch {
	case done.err != nil:
		c.Fail(done.err)
		status.Phase = v1.WriterFailed
	case kube.Deleting(w):
		c.Finalized()
		status.Rows, status.Retired = 0, 0
	case w.Spec.Suspend:
		// It is as its spec asks, and tools that wait for Ready would otherwise wait for ever.
		c.SetTrue(v1.ConditionReady, v1.ReasonSuspended, "the writer is suspended: it neither checks nor writes its rows")
		status.Phase = v1.WriterSuspended
	case observing:
		setObserved(c, outcome)
		status.Phase, status.Plan = v1.WriterObserved, planOf(outcome)
	default:
		c.SetTrue(v1.ConditionReady, v1.ReasonSynced, fmt.Sprintf("%s in sync in %s", fault.Plural(outcome.Held, "row"), outcome.Table))
		status.Phase = v1.WriterSynced
	}
	if kube.Deleting(w) {
		status.Phase = v1.WriterDeleting
	}
	if outcome != nil && len(outcome.Notices) > 0 {
		setAttention(c, outcome.Notices)
	}
	status.Conditions = c.List
	return status
}

func setObserved(c *report.Conditions, outcome *postgres.Outcome) {
	if outcome.Total() == 0 {
		c.SetTrue(v1.ConditionReady, v1.ReasonObserved, outcome.Table+" has the declared rows")
		return
	}
	prune := fmt.Sprintf("delete %d", outcome.Deleted)
	if outcome.Retired > 0 {
		prune = fmt.Sprintf("retire %d", outcome.Retired)
	}
	if outcome.Approval != "" {
		prune += ", which exceeds maxPrune"
	}
	message := fmt.Sprintf("in %s, mode Enforce would insert %d, update %d and %s; status.plan has the details",
		outcome.Table, outcome.Inserted, outcome.Updated, prune)
	c.SetTrue(v1.ConditionReady, v1.ReasonObserved, message)
	c.SetTrue(v1.ConditionDrifted, v1.ReasonObserved, message)
}

func setAttention(c *report.Conditions, notices []fault.Notice) {
	messages := make([]string, len(notices))
	for i, notice := range notices {
		messages[i] = notice.Message
	}
	c.SetTrue(v1.ConditionAttention, notices[0].Reason, strings.Join(messages, ". Also, "))
}

func planOf(outcome *postgres.Outcome) *v1.Plan {
	plan := &v1.Plan{
		Insert: report.Count(outcome.Inserted), Update: report.Count(outcome.Updated), Delete: report.Count(outcome.Deleted),
		Retire: report.Count(outcome.Retired), Approval: outcome.Approval,
	}
	for _, change := range outcome.Changes {
		plan.Changes = append(plan.Changes, v1.PlannedChange{
			Action: v1.Action(change.Action), Key: report.Truncate(change.Key, v1.MaxPlanKeyLength), Columns: change.Columns,
		})
	}
	return plan
}
