package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

const surveyInterval = time.Minute

// connectionReconciler checks a connection, counts its abandoned rows, and keeps it until its writers are gone.
// The default connection is reconciled under the empty key; it has a metric but no status.
type connectionReconciler struct {
	*connections
	announcer
	histories memory[connectionHistory]
	// crowds are the numbers of writers that the last surveys found.
	crowds         memory[atomic.Int64]
	counters       memory[postgres.AbandonedCounter]
	defaultFailure *failure
}

type connectionHistory struct {
	history
}

// survey is what a pass found out about a connection.
type survey struct {
	writers int
	// version is empty if the database was not reached, and abandoned is then unknown.
	version   string
	abandoned []postgres.Abandoned
	err       error
}

func (r *connectionReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	conn, past, err := r.load(ctx, request.NamespacedName)
	if errors.Is(err, errStale) {
		return ctrl.Result{RequeueAfter: staleRetry}, nil
	}
	if conn == nil {
		return ctrl.Result{}, err
	}
	pass, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	var found survey
	if conn.object != nil && deleting(conn.object) {
		found = r.finalize(pass, conn)
	} else {
		found = r.survey(pass, conn)
	}
	found.err = cmp.Or(found.err, err)
	return r.report(ctx, conn, &past.history, found), nil
}

// load also discards the saved credentials that nothing needs any more. Failing at that, it still returns the connection.
func (r *connectionReconciler) load(ctx context.Context, key client.ObjectKey) (*connection, *connectionHistory, error) {
	past := r.histories.of(key)
	if key.Name == "" {
		if r.options.Default == nil {
			return nil, nil, nil
		}
		return &connection{}, past, nil
	}
	object := &v1.PostgresConnection{}
	err := r.readOwnWrites(ctx, key, object, &past.history)
	if apierrors.IsNotFound(err) {
		r.histories.forget(key)
		r.crowds.forget(key)
		r.counters.forget(key)
		r.forget(key)
		forgetAbandoned(key)
		return nil, nil, r.discardSaved(ctx, key, "")
	}
	if err != nil {
		return nil, nil, err
	}
	if past.uid != object.UID {
		*past = connectionHistory{history: history{uid: object.UID}}
	}
	return &connection{key: key, object: object}, past, r.discardSaved(ctx, key, savedKey(object).Name)
}

func (r *connectionReconciler) survey(ctx context.Context, conn *connection) (found survey) {
	var invalid error
	writers := r.writersOf(ctx, conn.key)
	r.crowds.of(conn.key).Store(int64(len(writers)))
	if conn.object != nil {
		_, _, invalid = sharing(conn.object)
		served, err := r.served(ctx, r.cached, conn, writers)
		if err == nil && slices.ContainsFunc(served, func(w *v1.PostgresWriter) bool { return holdsFinalizer(w) }) {
			// Not left to examine: a finalizer that is lost during an outage is needed all the more.
			err = r.markInUse(ctx, conn.object)
		}
		if found.writers = len(served); err != nil {
			return survey{writers: found.writers, err: err}
		}
	}
	found.err = cmp.Or(invalid, r.examine(ctx, conn, &found))
	return found
}

func (r *connectionReconciler) examine(ctx context.Context, conn *connection, found *survey) error {
	lease, login, err := r.lease(ctx, conn, postgres.Check)
	if err != nil {
		return err
	}
	defer lease.Release()
	living := func(o postgres.Owner) bool { return r.looksAfterRows(ctx, o) }
	found.abandoned, err = r.counters.of(conn.key).Count(ctx, lease, r.options.ClusterID, living)
	if err != nil {
		return err
	}
	found.version = lease.ServerVersion()
	if conn.object == nil {
		return nil
	}
	return r.protect(ctx, conn.object, login)
}

// looksAfterRows is false also for a writer that is past its cleanup, and lingers for another controller's sake.
func (r *connectionReconciler) looksAfterRows(ctx context.Context, owner postgres.Owner) bool {
	w := r.cachedOwner(ctx, owner)
	return w != nil && (!deleting(w) || holdsFinalizer(w))
}

// served keeps the writers that the connection does not turn away. Others can neither be cleaned up nor hold it.
func (r *connectionReconciler) served(
	ctx context.Context, reader client.Reader, conn *connection, writers []v1.PostgresWriter,
) ([]*v1.PostgresWriter, error) {
	var served []*v1.PostgresWriter
	allowed := map[string]bool{}
	for i := range writers {
		w := &writers[i]
		if _, known := allowed[w.Namespace]; !known {
			_, err := r.access(ctx, reader, conn, w.Namespace)
			if _, decided := errors.AsType[*failure](err); err != nil && !decided {
				return nil, staleIfRaced(err)
			}
			allowed[w.Namespace] = err == nil || failureOf(err).reason != v1.ReasonNotAllowed
		}
		if allowed[w.Namespace] {
			served = append(served, w)
		}
	}
	return served, nil
}
