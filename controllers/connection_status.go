package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func (r *connectionReconciler) report(ctx context.Context, conn *connection, past *history, found survey) ctrl.Result {
	if found.version != "" {
		recordAbandoned(conn.key, found.abandoned)
	}
	object := conn.object
	if ctx.Err() != nil || object != nil && deleting(object) && len(object.Finalizers) == 0 {
		return ctrl.Result{}
	}
	if later, undecided := past.postpone(found.err); undecided {
		return later
	}
	past.logCause(ctx, found.err)
	if object == nil {
		r.logDefault(ctx, failureOf(found.err))
		return past.nextSurvey(found.err != nil, conn.key)
	}
	before, after := *object.Status.DeepCopy(), connectionStatus(object, found)
	if !storeStatus(ctx, r.cluster, object, before, after) {
		return past.next(true, surveyInterval)
	}
	past.written = object.ResourceVersion
	r.transition(ctx, object, before.Conditions, after.Conditions)
	if after.AbandonedRows > before.AbandonedRows {
		r.warn(ctx, object, v1.ReasonRowsAbandoned,
			"the database has "+plural(int(after.AbandonedRows), "abandoned row")+"; status.abandoned says whose and where")
	}
	return past.nextSurvey(found.err != nil, conn.key)
}

// logDefault stands in for the status that the default connection does not have.
func (r *connectionReconciler) logDefault(ctx context.Context, now *failure) {
	switch before := r.defaultFailure; {
	case now != nil && (before == nil || *before != *now):
		log.FromContext(ctx).Error(now, "The default connection fails", "reason", now.reason)
	case now == nil && before != nil:
		log.FromContext(ctx).Info("The default connection has recovered")
	}
	r.defaultFailure = now
}

func connectionStatus(object *v1.PostgresConnection, found survey) v1.PostgresConnectionStatus {
	status := *object.Status.DeepCopy()
	status.ObservedGeneration, status.Writers = object.Generation, count(found.writers)
	if found.version != "" {
		status.ServerVersion, status.Abandoned, status.AbandonedRows = cut(found.version, v1.MaxServerVersionLength), nil, 0
	}
	for _, left := range found.abandoned {
		status.AbandonedRows += int64(left.Rows)
		if len(status.Abandoned) < v1.MaxAbandoned {
			status.Abandoned = append(status.Abandoned, v1.AbandonedRows{
				Owner: left.Owner.Namespace + "/" + left.Owner.Name, Table: cut(left.Table, v1.MaxTableLength), Rows: int64(left.Rows),
			})
		}
	}

	c := conditions{object: object, previous: object.Status.Conditions}
	switch {
	case found.err != nil:
		c.failed(failureOf(found.err))
		status.Phase = v1.ConnectionFailed
	case deleting(object):
		c.released()
	default:
		c.raise(v1.ConditionReady, v1.ReasonConnected, "connected to PostgreSQL "+status.ServerVersion)
		status.Phase = v1.ConnectionConnected
	}
	if deleting(object) {
		status.Phase = v1.ConnectionDeleting
	}
	status.Conditions = c.list
	return status
}
