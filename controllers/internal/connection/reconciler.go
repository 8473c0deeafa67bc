package connection

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/metrics"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/requeue"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

type reconciler struct {
	checker
	events report.Events
	states kube.PerObject[state]
}

// state is what is remembered of a connection between reconciles. Losing it costs nothing but a check.
type state struct {
	uid types.UID
	// written is the resource version that the last reconcile left.
	written   string
	backoff   requeue.Backoff
	causes    report.CauseLog
	abandoned ledger.AbandonedCounter
	// logged is the failure of the default connection that was logged last.
	logged *fault.Error
}

// Setup adds the reconciler to a manager.
func Setup(mgr ctrl.Manager, api kube.Client, registry *database.Registry, events report.Events, clusterID string, workers int) error {
	r := &reconciler{checker: checker{api: api, registry: registry, clusterID: clusterID}, events: events}
	return watches(mgr, api, &r.writerCounts).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, CacheSyncTimeout: kube.CacheSyncTimeout}).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if request.NamespacedName == database.DefaultKey {
		return r.reconcileDefault(ctx), nil
	}
	next, err := r.reconcileObject(ctx, request.NamespacedName)
	if errors.Is(err, kube.ErrStale) {
		return ctrl.Result{RequeueAfter: requeue.StaleDelay}, nil
	}
	return next, err
}

func (r *reconciler) reconcileObject(ctx context.Context, key client.ObjectKey) (ctrl.Result, error) {
	object, s := &v1.PostgresConnection{}, r.states.Get(key)
	err := r.api.GetAtLeast(ctx, key, object, s.written)
	if apierrors.IsNotFound(err) {
		r.states.Forget(key)
		r.writerCounts.Forget(key)
		r.registry.Forget(key)
		metrics.AbandonedRows.DeleteLabelValues(database.Label(key))
		return ctrl.Result{}, database.DiscardOrphans(ctx, r.api, key, nil)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if s.uid != object.UID {
		*s = state{uid: object.UID}
	}
	discardErr := database.DiscardOrphans(ctx, r.api, key, object)
	if errors.Is(discardErr, kube.ErrStale) {
		return ctrl.Result{}, discardErr
	}

	work, cancel := context.WithTimeout(ctx, kube.ReconcileTimeout)
	defer cancel()
	var found result
	if kube.Deleting(object) {
		found = r.finalize(work, object, &s.abandoned)
	} else {
		found = r.checkObject(work, object, &s.abandoned)
	}
	if kube.Deleting(object) && len(object.Finalizers) == 0 {
		return ctrl.Result{}, nil
	}
	found.err = cmp.Or(found.err, discardErr)
	return s.finish(ctx, key, database.IntervalOf(object), found, func() bool { return r.storeStatus(ctx, object, s, found) }), nil
}

func (r *reconciler) reconcileDefault(ctx context.Context) ctrl.Result {
	conn, err := r.registry.Default()
	if err != nil {
		return ctrl.Result{} // There is none.
	}
	s := r.states.Get(conn.Key)
	work, cancel := context.WithTimeout(ctx, kube.ReconcileTimeout)
	defer cancel()
	r.listWriters(work, conn.Key)
	found := r.checkDatabase(work, conn, &s.abandoned)
	return s.finish(ctx, conn.Key, conn.Interval, found, func() bool {
		s.logDefault(ctx, report.Explain(found.err))
		return true
	})
}

// finish schedules the next check. Unless this one is postponed, it calls publish, which says whether it succeeded.
func (s *state) finish(ctx context.Context, key client.ObjectKey, interval time.Duration, found result, publish func() bool) ctrl.Result {
	if found.reached() {
		metrics.AbandonedRows.WithLabelValues(database.Label(key)).Set(float64(found.abandonedRows()))
	}
	if ctx.Err() != nil {
		return ctrl.Result{}
	}
	later, postponed := s.backoff.Postpone(found.err)
	if postponed {
		return later
	}
	s.causes.Record(ctx, found.err)
	published := publish()
	if found.trimming && found.err == nil {
		return s.backoff.Next(!published, min(interval, trimInterval))
	}
	return s.backoff.NextStaggered(found.err != nil || !published, interval, key)
}

func (r *reconciler) storeStatus(ctx context.Context, object *v1.PostgresConnection, s *state, found result) bool {
	before, after := object.Status, newStatus(object, found)
	if !kube.StoreStatus(ctx, r.api, object, before, after) {
		return false
	}
	s.written = object.ResourceVersion
	r.events.Transition(ctx, object, before.Conditions, after.Conditions)
	if after.AbandonedRows > before.AbandonedRows {
		r.events.Warn(ctx, object, v1.ReasonRowsAbandoned,
			"the database has "+fault.Plural(int(after.AbandonedRows), "abandoned row")+"; status.abandoned says whose and where")
	}
	return true
}

func (s *state) logDefault(ctx context.Context, failure *fault.Error) {
	switch {
	case failure != nil && (s.logged == nil || *s.logged != *failure):
		log.FromContext(ctx).Error(failure, "The default connection fails", "reason", failure.Reason)
	case failure == nil && s.logged != nil:
		log.FromContext(ctx).Info("The default connection has recovered")
	}
	s.logged = failure
}
