package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// Options say how to plan.
type Options struct {
	// ForApply plans under the cluster "local", and makes a missing Secret an error.
	ForApply bool
	// ClusterID is the writers' cluster in the ledger. If it is empty, the planner works it out.
	ClusterID string
	// Base holds the manifests before the change. It may be nil.
	Base *input.Manifests
}

// Plans is the result of planning all writers of an input.
type Plans struct {
	Report report.Report
	// Jobs are the writers that have a plan, parents before their children.
	Jobs []*Job
}

// Job is one writer, with everything that is needed to plan or sync it.
type Job struct {
	Writer  *input.Writer
	Target  *database.Target
	Request *postgres.Request
	Report  *report.Writer

	tables postgres.Tables
	// formerSecrets are the columns whose stored values may have come from a Secret.
	formerSecrets secretColumns
}

// planner makes the plans of one input.
type planner struct {
	*app.App
	Options
	manifests *input.Manifests
	databases map[*database.Target]*databaseState
	// clusterFailure is set when the cluster does not answer, so that later writers do not wait for it again.
	clusterFailure error
}

// Make plans all writers of an input. If a writer fails, its error goes into the report and is not returned.
func Make(ctx context.Context, a *app.App, manifests *input.Manifests, options Options) (*Plans, error) {
	plans := &Plans{}
	if options.Base != nil {
		// Problems in the base do not fail the plan, because the change may be the one that fixes them.
		plans.Report.BaseProblems = lists.Map(options.Base.Problems, input.Problem.String)
	}
	if len(manifests.Problems) > 0 {
		plans.Report.Errors = lists.Map(manifests.Problems, input.Problem.String)
		return plans, nil
	}
	p := &planner{App: a, Options: options, manifests: manifests, databases: map[*database.Target]*databaseState{}}
	deleted, problems := p.deletedWriters()
	plans.Report.BaseProblems = append(plans.Report.BaseProblems, lists.Map(problems, input.Problem.String)...)
	jobs := slices.Concat(lists.Map(deleted, deletedJob), lists.Map(manifests.Writers, newJob))
	if len(jobs) == 0 && len(problems) == 0 {
		return nil, input.ErrNoWriters
	}
	progress := a.Terminal.Progress("Planning")
	defer progress.Stop()
	var ready, unplanned []*Job
	for i, job := range jobs {
		progress.Stepf("Reading writer %d of %d, %s", i+1, len(jobs), job.Report)
		err := p.prepare(ctx, job)
		if err == nil && job.Request != nil && len(jobs) > 1 {
			err = p.findTables(ctx, job)
		}
		if err != nil || job.Request == nil {
			job.fail(err)
			unplanned = append(unplanned, job)
		} else {
			ready = append(ready, job)
		}
	}
	failures := RunWithRetries(ctx, parentsFirst(ready), func(job *Job) error {
		progress.Stepf("Planning writer %d of %d, %s", len(plans.Jobs)+1, len(ready), job.Report)
		err := p.plan(ctx, job)
		if err == nil {
			plans.Jobs = append(plans.Jobs, job)
		}
		return err
	})
	for _, failure := range failures {
		failure.Job.fail(failure.Err)
		unplanned = append(unplanned, failure.Job)
	}
	plans.Report.Writers = lists.Map(slices.Concat(plans.Jobs, unplanned), func(job *Job) *report.Writer { return job.Report })
	return plans, ctx.Err()
}

func newJob(w *input.Writer) *Job {
	return &Job{Writer: w, Report: &report.Writer{Namespace: w.Object.Namespace, Name: w.Object.Name, Table: w.Object.Spec.Table}}
}

func deletedJob(w *input.Writer) *Job {
	job := newJob(w)
	job.Report.OnlyInBase = true
	return job
}

// deletedWriters returns the writers that are only in the base. For those that the API server would have refused, it returns the
// problems instead: the cluster may still have such a writer, with an older spec.
func (p *planner) deletedWriters() (deleted []*input.Writer, problems input.Problems) {
	if p.Base == nil {
		return nil, nil
	}
	kept := map[types.NamespacedName]bool{}
	for _, w := range p.manifests.Writers {
		kept[w.Key()] = true
	}
	for _, w := range p.Base.Writers {
		switch {
		case kept[w.Key()]:
		case len(w.Problems) > 0:
			problems = append(problems, w.Problems...)
		default:
			deleted = append(deleted, w)
		}
	}
	return deleted, problems
}

// plan asks the engine for one writer's plan, and fills in the writer's report.
func (p *planner) plan(ctx context.Context, job *Job) (err error) {
	state := p.databases[job.Target]
	var plan *postgres.Plan
	if job.Report.OnlyInBase {
		plan, err = postgres.PlanCleanup(ctx, job.Target, job.Request.Policy)
	} else {
		request := *job.Request
		request.Earlier = state.earlier
		plan, err = postgres.MakePlan(ctx, job.Target, request, postgres.WithValues)
	}
	r := job.Report
	switch {
	case errors.Is(err, postgres.ErrUnchecked):
		job.leaveRowsUnchecked()
		return nil
	case err != nil:
		return p.withReadOnlyRemedy(err)
	}
	warnings := slices.Concat(r.Warnings, lists.Map(job.Writer.Warnings(plan.Notices()), input.Problem.String))
	if job.Request.Observe {
		r.Warnings = warnings
		counts := plan.Counts()
		r.Skipped = fmt.Sprintf("is in mode Observe; with Enforce it would delete or retire %d, update %d and insert %d",
			counts.Deleted+counts.Retired, counts.Updated, counts.Inserted)
		return nil
	}
	cascadeTables, err := plan.Cascades(ctx, job.Target)
	if err != nil {
		return err
	}
	if len(cascadeTables) > 0 {
		warnings = append(warnings, fmt.Sprintf("with deletionPolicy Cascade, the deletes of %s may delete or change rows of %s, "+
			"which are not shown", r, strings.Join(cascadeTables, ", ")))
	}
	changes := plan.Pending()
	if err := state.reserveRows(job, plan.Table(), changes); err != nil {
		return err
	}
	state.earlier = append(state.earlier, plan)
	r.Counts, r.Key, r.Approval, r.Held, r.Changes = plan.Counts(), plan.KeyColumns(), plan.Approval(), plan.Held(), changes
	r.Warnings = warnings
	job.hideSecrets()
	return nil
}
