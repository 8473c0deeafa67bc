package connection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// result is what a check found out about a connection.
type result struct {
	writers int
	// version is empty if the database was not reached, and abandoned is then unknown.
	version   string
	abandoned []ledger.Abandoned
	// trimming says that the history has expired entries left.
	trimming bool
	err      error
}

func (r result) reached() bool { return r.version != "" }

func (r result) abandonedRows() (total int64) {
	for _, left := range r.abandoned {
		total += int64(left.Rows)
	}
	return total
}

// newStatus keeps what is known about the database if the check did not reach it.
func newStatus(object *v1.PostgresConnection, found result) v1.PostgresConnectionStatus {
	status := *object.Status.DeepCopy()
	status.ObservedGeneration, status.Writers = object.Generation, report.Count(found.writers)
	if found.reached() {
		status.ServerVersion = report.Truncate(found.version, v1.MaxServerVersionLength)
		status.Abandoned, status.AbandonedRows = nil, found.abandonedRows()
		for _, left := range found.abandoned[:min(len(found.abandoned), v1.MaxAbandoned)] {
			status.Abandoned = append(status.Abandoned, v1.AbandonedRows{
				Owner: left.Owner.Namespace + "/" + left.Owner.Name, Table: report.Truncate(left.Table, v1.MaxTableLength), Rows: int64(left.Rows),
			})
		}
	}

	c := report.Conditions{Object: object, Previous: object.Status.Conditions}
	switch {
	case found.err != nil:
		c.Fail(found.err)
		status.Phase = v1.ConnectionFailed
	case kube.Deleting(object):
		c.Finalized()
	default:
		c.SetTrue(v1.ConditionReady, v1.ReasonConnected, "connected to PostgreSQL "+status.ServerVersion)
		status.Phase = v1.ConnectionConnected
	}
	if kube.Deleting(object) {
		status.Phase = v1.ConnectionDeleting
	}
	status.Conditions = c.List
	return status
}

// inUse names the writers that block a deletion, and the command that brings it a step further.
func inUse(blockers []*v1.PostgresWriter) error {
	const most = 10
	slices.SortFunc(blockers, func(a, b *v1.PostgresWriter) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, w := range blockers[:min(most, len(blockers))] {
		names = append(names, w.Namespace+"/"+w.Name)
	}
	listed := strings.Join(names, ", ")
	if len(blockers) > most {
		listed += fmt.Sprintf(" and %d more", len(blockers)-most)
	}
	step, next := "They are being deleted; to see what they wait for, start with: kubectl describe", blockers[0]
	undeleted := slices.IndexFunc(blockers, func(w *v1.PostgresWriter) bool { return !kube.Deleting(w) })
	if undeleted >= 0 {
		step, next = "Delete them, which applies their deletionPolicy, starting with: kubectl delete", blockers[undeleted]
	}
	return fault.New(v1.ReasonInUse, "the connection stays until its writers have cleaned up their rows: %s. "+
		"%s postgreswriters.v1.%s %s -n %s", listed, step, v1.GroupVersion.Group, next.Name, next.Namespace)
}
