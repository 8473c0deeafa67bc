package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// Options say whose plan it is.
type Options struct {
	// Local plans for apply: as cluster local, and with no Secret left unchecked.
	Local bool
	// ClusterID is empty to find the cluster out.
	ClusterID string
	// Base, if set, are the manifests before the change.
	Base *input.Manifests
}

// Plans are those of an input.
type Plans struct {
	Report report.Report
	// Jobs are the writers that have a plan, parents before their children.
	Jobs []*Job
}

// Job is one writer on its way to a plan.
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
	// clusterFailure is set once the cluster has not answered, so that it is not waited for again.
	clusterFailure error
}

// Make plans all writers of an input. A writer's failure is in the report, and no error.
func Make(ctx context.Context, a *app.App, manifests *input.Manifests, options Options) (*Plans, error) {
	plans := &Plans{}
	if options.Base != nil {
		// They are no errors, since the change may be the one that mends them.
		plans.Report.BaseProblems = lists.Map(options.Base.Problems, input.Problem.String)
	}
	if len(manifests.Problems) > 0 {
		plans.Report.Errors = lists.Map(manifests.Problems, input.Problem.String)
		return plans, nil
	}
	p := &planner{App: a, Options: options, manifests: manifests, databases: map[*database.Target]*databaseState{}}
	jobs := slices.Concat(lists.Map(p.deletedWriters(), deletedJob), lists.Map(manifests.Writers, newJob))
	if len(jobs) == 0 {
		return nil, input.ErrNoWriters
	}
	progress := a.Terminal.Progress("Planning")
	defer progress.Stop()
	var ready, others []*Job
	for i, job := range jobs {
		progress.Stepf("Reading writer %d of %d, %s", i+1, len(jobs), job.Report)
		if err := p.prepare(ctx, job, len(jobs) > 1); err != nil || job.Request == nil {
			job.fail(err)
			others = append(others, job)
		} else {
			ready = append(ready, job)
		}
	}
	failures := InRounds(ctx, parentsFirst(ready), func(job *Job) error {
		progress.Stepf("Planning writer %d of %d, %s", len(plans.Jobs)+1, len(ready), job.Report)
		err := p.plan(ctx, job)
		if err == nil {
			plans.Jobs = append(plans.Jobs, job)
		}
		return err
	})
	for _, failure := range failures {
		failure.Job.fail(failure.Err)
		others = append(others, failure.Job)
	}
	plans.Report.Writers = lists.Map(slices.Concat(plans.Jobs, others), func(job *Job) *report.Writer { return job.Report })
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

// deletedWriters leaves out those that the API server would have refused.
func (p *planner) deletedWriters() []*input.Writer {
	if p.Base == nil {
		return nil
	}
	kept := map[types.NamespacedName]bool{}
	for _, w := range p.manifests.Writers {
		kept[w.Key()] = true
	}
	return lists.Filter(p.Base.Writers, func(w *input.Writer) bool { return !kept[w.Key()] && len(w.Problems) == 0 })
}

func (p *planner) plan(ctx context.Context, job *Job) (err error) {
	state := p.databases[job.Target]
	var plan *postgres.Plan
	if job.Report.OnlyInBase {
		plan, err = postgres.PlanCleanup(ctx, job.Target, job.Request.Policy)
	} else {
		request := *job.Request
		request.Earlier = state.earlier
		plan, err = postgres.MakePlan(ctx, job.Target, request, true)
	}
	r := job.Report
	switch {
	case errors.Is(err, postgres.ErrUnchecked):
		job.leaveRowsUnchecked()
		return nil
	case err != nil:
		return p.forReader(err)
	}
	warnings := slices.Concat(r.Warnings, lists.Map(job.Writer.Warnings(plan.Notices()), input.Problem.String))
	if job.Request.Observe {
		r.Warnings = warnings
		counts := plan.Counts()
		r.Skipped = fmt.Sprintf("is in mode Observe; with Enforce it would delete or retire %d, update %d and insert %d",
			counts.Deleted+counts.Retired, counts.Updated, counts.Inserted)
		return nil
	}
	reached, err := plan.Cascades(ctx, job.Target)
	if err != nil {
		return err
	}
	if len(reached) > 0 {
		warnings = append(warnings, fmt.Sprintf("with deletionPolicy Cascade, the deletes of %s may delete or change rows of %s, "+
			"which are not shown", r, strings.Join(reached, ", ")))
	}
	changes := plan.Pending()
	if err := state.take(job, plan.Table(), changes); err != nil {
		return err
	}
	state.earlier = append(state.earlier, plan)
	r.Counts, r.Key, r.Approval, r.Held, r.Changes = plan.Counts(), plan.KeyColumns(), plan.Approval(), plan.Held(), changes
	r.Warnings = warnings
	job.hideSecrets()
	return nil
}

// newRow is a row that no writer holds yet, by its table and its key as declared.
type newRow struct {
	table, key string
}

// take refuses a row that another writer of the input inserts or adopts too. Whichever synced second would fail.
func (s *databaseState) take(job *Job, table string, changes []postgres.Change) error {
	var taken []newRow
	for _, change := range changes {
		// A key that is cut short, or is from a Secret, may stand for several rows.
		exact := strings.Contains(change.Key, "=") && !strings.Contains(change.Key, "...")
		if !exact || change.Action != postgres.ActionInsert && change.Action != postgres.ActionClaim {
			continue
		}
		row := newRow{table, change.Key}
		if other := s.taken[row]; other != nil {
			return fault.New(v1.ReasonRowConflict, "writer %s declares the row with key %s too; remove it from one of the two",
				other.Report, row.key)
		}
		taken = append(taken, row)
	}
	for _, row := range taken {
		s.taken[row] = job
	}
	return nil
}

// readerRemedies replace the engine's, which ask for the grants that the operator needs.
var readerRemedies = []struct{ from, remedy string }{
	{"the role may not use the ledger;", "the role may not read the ledger; have an administrator run: " +
		"GRANT USAGE ON SCHEMA postgreswriter TO <role>; GRANT SELECT ON ALL TABLES IN SCHEMA postgreswriter TO <role>"},
	{"the role needs SELECT, INSERT,", "the role needs SELECT on the table and on a lookup's parent, and USAGE on their schemas"},
}

func (p *planner) forReader(err error) error {
	known := fault.As(err)
	for _, r := range readerRemedies {
		if before, _, found := strings.Cut(err.Error(), r.from); found && known != nil && !p.Local {
			return fault.New(known.Reason, "%s%s", before, r.remedy)
		}
	}
	return err
}

// Explain turns a job's error into lines that begin with where to look.
func (j *Job) Explain(err error) []string {
	problems, located := errors.AsType[input.Problems](err)
	switch known := fault.As(err); {
	case located:
	case known == nil:
		return []string{app.Explain(err)}
	case j.Target != nil && (known.Unreachable || known.Reason == v1.ReasonLedgerUnavailable):
		return []string{j.Target.Description + ": " + app.Explain(err)}
	default:
		problems = j.Writer.Locate(err)
	}
	return lists.Map(problems, input.Problem.String)
}

func (j *Job) fail(err error) {
	if err != nil {
		j.Report.Errors = j.Explain(err)
	}
}
