package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/input"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// prepare gives a job its database and its request. It leaves the request nil for a writer that needs no plan.
func (p *planner) prepare(ctx context.Context, job *Job, ordering bool) (err error) {
	w := job.Writer
	if len(w.Problems) > 0 {
		return w.Problems
	}
	if job.Report.Skipped = whyIdle(job); job.Report.Skipped != "" {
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
		if request, err = p.declare(ctx, job, allowed); err != nil || request == nil {
			return err
		}
	}
	if err := p.identify(ctx, job, request); err != nil {
		return p.forReader(err)
	}
	if request.Owner.Cluster != LocalCluster && !job.Report.OnlyInBase {
		job.Report.Warnings = append(job.Report.Warnings, lists.Map(w.DefaultConnectionWarnings(), input.Problem.String)...)
	}
	if ordering && !job.Report.OnlyInBase {
		if job.tables, err = postgres.TablesOf(ctx, job.Target, *request); err != nil {
			return p.forReader(err)
		}
		if request.Undeclared != postgres.IgnoreUndeclared {
			// Which rows nobody holds depends on the table's other writers.
			job.tables.LookedUp = append(job.tables.LookedUp, job.tables.Written)
		}
	}
	job.Request = request
	return nil
}

// whyIdle is empty unless the operator would not so much as look at the rows.
func whyIdle(job *Job) string {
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
	}
	return ""
}

// declare returns no request if the rows cannot be known for lack of a Secret.
func (p *planner) declare(ctx context.Context, job *Job, allowed manifest.Permissions) (*postgres.Request, error) {
	declaration, err := job.Writer.Declare(ctx, p.fetch, allowed)
	if err != nil {
		return nil, err
	}
	var missing input.Problems
	for _, absent := range declaration.Absent {
		if absent.Kind == manifest.Secret && !p.Local {
			job.Report.NotChecked = append(job.Report.NotChecked, absent.Problem.String())
			continue
		}
		absent.Problem.Message += "; add it to the manifests, or give a kubeconfig for a cluster that has it"
		missing = append(missing, absent.Problem)
	}
	if len(missing) > 0 {
		return nil, missing
	}
	if declaration.Request == nil {
		job.leaveRowsUnchecked()
	}
	return declaration.Request, nil
}

// clusterTimeout bounds the wait for a cluster that the command may be able to do without.
const clusterTimeout = 15 * time.Second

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

// permissions are those of the writer's connection: as the input has it, else as the cluster has it if that led to the
// database. Where a connection leads never comes from the input, whose author might then send the cluster's password anywhere.
func (p *planner) permissions(ctx context.Context, job *Job) (manifest.Permissions, error) {
	connection := cmp.Or(p.manifests.Connections[manifest.ConnectionKey(job.Writer.Object)], job.Target.Connection)
	if connection == nil || p.Local && job.Target.Connection == nil {
		return manifest.Unrestricted(), nil
	}
	name := job.Writer.Object.Namespace
	namespace := p.manifests.Namespaces[name]
	if namespace == nil && name != connection.Namespace && job.Target.Connection != nil {
		live := &corev1.Namespace{}
		if p.Cluster.Get(ctx, types.NamespacedName{Name: name}, live) == nil {
			namespace = &live.ObjectMeta
		}
	}
	if namespace == nil {
		namespace = &metav1.ObjectMeta{Name: name}
		if name != connection.Namespace && connection.Spec.Allow != nil {
			job.Report.NotChecked = append(job.Report.NotChecked,
				"whether PostgresConnection "+connection.Namespace+"/"+connection.Name+" serves namespace "+name+", whose labels are unknown")
			connection = connection.DeepCopy()
			connection.Spec.Allow.NamespaceSelector = &v1.NamespaceSelector{}
		}
	}
	allowed, err := manifest.ConnectionPermissions(connection, namespace)
	if p.Local {
		allowed.CopyOf = ledger.CopyOf{}
	}
	return allowed, err
}

func (j *Job) leaveRowsUnchecked() {
	j.Report.NotChecked = append(j.Report.NotChecked, "all rows of "+j.Report.String()+", which cannot be told without that Secret")
}
