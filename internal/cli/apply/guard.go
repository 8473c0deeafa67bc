package apply

import (
	"context"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/plan"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/prune"
)

var errOtherPrune = fault.New(v1.ReasonPruneHeld,
	"the table has changed since the plan, and the writer would now remove rows that were not shown, so it wrote nothing; run apply again")

// syncAsShown removes no row that the plan did not show. Fewer are fine, since a parent's cascade may have taken some.
// It allows no prune but the one that it has just compared, whose token the sync then checks under its own locks.
func syncAsShown(ctx context.Context, job *plan.Job) (postgres.Outcome, error) {
	request := *job.Request
	request.MaxPrune, request.Approvals = &prune.Limit{}, nil
	if job.Report.Deleted+job.Report.Retired > 0 {
		now, err := postgres.MakePlan(ctx, job.Target, request, false)
		if err != nil {
			return postgres.Outcome{}, err
		}
		shown := removals(job.Report.Changes)
		for row, count := range removals(now.Pending()) {
			if count > shown[row] {
				return postgres.Outcome{}, errOtherPrune
			}
		}
		request.Approvals = []string{now.Approval()}
	}
	outcome, err := postgres.Sync(ctx, job.Target, request)
	if outcome.Approval != "" && fault.HasReason(err, v1.ReasonPruneHeld) {
		return postgres.Outcome{}, errOtherPrune
	}
	return outcome, err
}

type removal struct{ table, key string }

// removals are counted, since keys from a Secret all look alike.
func removals(changes []postgres.Change) map[removal]int {
	counts := map[removal]int{}
	for _, change := range changes {
		if change.Action.Prunes() {
			counts[removal{change.OtherTable, change.Key}]++
		}
	}
	return counts
}
