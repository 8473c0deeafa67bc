package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// prepare opens a job's database and builds its request. It leaves the request nil if the writer cannot or need not be planned.
func (p *planner) prepare(ctx context.Context, job *Job) (err error) {
	w := job.Writer
	if len(w.Problems) > 0 {
		return w.Problems
	}
	job.Report.Skipped = p.skipReason(job)
	if job.Report.Skipped != "" {
		return nil
	}
	job.Target, err = p.Databases.Open(ctx, manifest.ConnectionKey(w.Object))
	if errors.Is(err, database.ErrNone) && w.Object.Spec.ConnectionRef == nil {
		return fmt.Errorf("%w. Only the operator knows its default connection, which writers without connectionRef use", err)
	}
	if err != nil {
		return err
	}
	allowed, err := p.permissions(ctx, job)
	var request *postgres.Request
	switch {
	case job.Report.OnlyInBase && fault.HasReason(err, v1.ReasonNotAllowed):
		job.Report.Skipped = "would abandon its rows, since its connection does not serve its namespace"
		return nil
	case err != nil:
		return err
	case job.Report.OnlyInBase:
		request = &postgres.Request{Policy: allowed.Policy(w.Object, "")}
	default:
		request, err = p.declare(ctx, job, allowed)
		if err != nil || request == nil {
			return err
		}
	}
	if err := p.identify(ctx, job, request); err != nil {
		return p.withReadOnlyRemedy(err)
	}
	if request.Owner.Cluster != LocalCluster && !job.Report.OnlyInBase {
		job.Report.Warnings = append(job.Report.Warnings, lists.Map(w.DefaultConnectionWarnings(), input.Problem.String)...)
	}
	job.Request = request
	return nil
}

// skipReason says why the writer would not be synced or cleaned up at all. It is empty if it would be.
func (p *planner) skipReason(job *Job) string {
	spec, deleted := &job.Writer.Object.Spec, job.Report.OnlyInBase
	switch {
	case deleted && spec.Mode == v1.ModeObserve:
		return "is in mode Observe, so its deletion writes nothing"
	case deleted && !spec.DeclaresRows():
		return "has neither columns nor rows, so its deletion writes nothing"
	case deleted && spec.Suspend && spec.DeletionPolicy != v1.DeletionRetain:
		return "is suspended, so its deletion waits"
	case !deleted && spec.Suspend:
		return "is suspended"
	case p.ForApply && spec.Mode == v1.ModeObserve:
		return "is in mode Observe"
	}
	return ""
}

// declare builds the writer's request. It returns nil if a missing Secret leaves the rows unknown.
func (p *planner) declare(ctx context.Context, job *Job, allowed manifest.Permissions) (*postgres.Request, error) {
	declaration, err := job.Writer.Declare(ctx, p.fetch, allowed)
	if err != nil {
		return nil, err
	}
	var problems input.Problems
	for _, missing := range declaration.Missing {
		if missing.Kind == manifest.Secret && !p.ForApply {
			job.Report.NotChecked = append(job.Report.NotChecked, missing.Problem.String())
			continue
		}
		missing.Problem.Message += "; add it to the manifests, or give a kubeconfig for a cluster that has it"
		problems = append(problems, missing.Problem)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if declaration.Request == nil {
		job.leaveRowsUnchecked()
	}
	return declaration.Request, nil
}

// clusterTimeout limits the wait for a source from the cluster. The plan may be possible without that source.
const clusterTimeout = 15 * time.Second

// fetch is the planner's input.Fetch.
func (p *planner) fetch(ctx context.Context, namespace string, ref manifest.ObjectRef) (map[string][]byte, error) {
	if p.clusterFailure != nil {
		return nil, p.clusterFailure
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	data, err := p.Cluster.Data(ctx, namespace, ref)
	if err != nil && !fault.Is[*apierrors.StatusError](err) {
		p.clusterFailure = errors.Unwrap(err)
	}
	return data, err
}

func (j *Job) leaveRowsUnchecked() {
	j.Report.NotChecked = append(j.Report.NotChecked, "all rows of "+j.Report.String()+", which are unknown without that Secret")
}
