package connection

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// checker does the work of a reconcile, and leaves the reporting to its caller.
type checker struct {
	api       kube.Client
	registry  *database.Registry
	clusterID string
	// writerCounts are the numbers of writers at the last checks. The watches read them.
	writerCounts kube.PerObject[atomic.Int64]
}

func (c *checker) listWriters(ctx context.Context, key client.ObjectKey) []v1.PostgresWriter {
	writers := c.api.WritersOf(ctx, key)
	c.writerCounts.Get(key).Store(int64(len(writers)))
	return writers
}

func (c *checker) checkObject(ctx context.Context, object *v1.PostgresConnection, counter *ledger.AbandonedCounter) result {
	conn := c.registry.For(object)
	served, err := servedWriters(ctx, c.api.Cached, conn, c.listWriters(ctx, conn.Key))
	if err == nil && slices.ContainsFunc(served, func(w *v1.PostgresWriter) bool { return kube.NeedsCleanup(w) }) {
		// checkDatabase does this too, but only if the database answers. A lost finalizer must come back during an outage as well.
		err = database.MarkInUse(ctx, c.api, object)
	}
	if err != nil {
		return result{writers: len(served), err: err}
	}
	counter.Copy = c.copyUsers(object, served)
	found := c.checkDatabase(ctx, conn, counter)
	found.writers, found.err = len(served), cmp.Or(manifest.ValidateAllow(object.Spec.Allow), c.validateCopyOf(object), found.err)
	return found
}

// checkDatabase logs in, counts the abandoned rows, saves the credentials, and trims the history.
func (c *checker) checkDatabase(ctx context.Context, conn *database.Connection, counter *ledger.AbandonedCounter) result {
	lease, login, err := conn.Lease(ctx, pool.Check)
	if err != nil {
		return result{err: err}
	}
	defer lease.Release()
	exists := func(owner ledger.Owner) bool {
		// A writer that is past its cleanup, and waits for another controller's finalizer, has abandoned what it left.
		w := c.api.CachedOwner(ctx, owner)
		return w != nil && (!kube.Deleting(w) || kube.NeedsCleanup(w))
	}
	var abandoned []ledger.Abandoned
	err = conn.CheckCopy(login, func(copyOf ledger.CopyOf) (err error) {
		counter.Copy.CopyOf = copyOf
		abandoned, err = counter.Count(ctx, lease, c.clusterID, exists)
		return err
	})
	if err != nil {
		return result{err: err}
	}
	protectErr := conn.Protect(ctx, login)
	trimming, trimErr := c.trimHistory(ctx, lease, conn)
	return result{version: lease.ServerVersion(), abandoned: abandoned, trimming: trimming, err: cmp.Or(protectErr, trimErr)}
}

// servedWriters leaves out the writers whose namespace the connection refuses. They cannot clean up through it, so they
// must not hold up its deletion.
func servedWriters(
	ctx context.Context, namespaces client.Reader, conn *database.Connection, writers []v1.PostgresWriter,
) (served []*v1.PostgresWriter, _ error) {
	allowed := map[string]bool{}
	for i := range writers {
		w := &writers[i]
		_, known := allowed[w.Namespace]
		if !known {
			_, err := conn.Permissions(ctx, namespaces, w.Namespace)
			if err != nil && !fault.Is[*fault.Error](err) {
				return nil, kube.StaleIfRaced(err)
			}
			allowed[w.Namespace] = !fault.HasReason(err, v1.ReasonNotAllowed)
		}
		if allowed[w.Namespace] {
			served = append(served, w)
		}
	}
	return served, nil
}

// finalize lets a deleted connection go once no writer needs it for a cleanup.
func (c *checker) finalize(ctx context.Context, object *v1.PostgresConnection, counter *ledger.AbandonedCounter) result {
	if controllerutil.ContainsFinalizer(object, v1.InUseFinalizer) {
		blockers, err := c.blockingWriters(ctx, c.registry.For(object))
		if err != nil {
			return result{err: err}
		}
		if len(blockers) > 0 {
			// The check keeps the saved credentials fresh. If it fails, the writers report that.
			found := c.checkObject(ctx, object, counter)
			found.err = inUse(blockers)
			return found
		}
	}
	if err := c.api.RemoveFinalizer(ctx, object, v1.InUseFinalizer); err != nil {
		return result{err: err}
	}
	c.registry.Forget(client.ObjectKeyFromObject(object))
	return result{err: database.DiscardSaved(ctx, c.api, object)}
}

// blockingWriters trusts the cache that there are some, and only the API server that there are none.
func (c *checker) blockingWriters(ctx context.Context, conn *database.Connection) ([]*v1.PostgresWriter, error) {
	irrelevant := func(w v1.PostgresWriter) bool {
		return manifest.ConnectionKey(&w) != conn.Key || !kube.NeedsCleanup(&w)
	}
	blockers, err := servedWriters(ctx, c.api.Cached, conn, slices.DeleteFunc(c.api.WritersOf(ctx, conn.Key), irrelevant))
	for next, more := "", true; more && err == nil && len(blockers) == 0; {
		var page v1.PostgresWriterList
		if err := c.api.Live.List(ctx, &page, client.Limit(500), client.Continue(next)); err != nil {
			// Without its CRD there are no writers.
			return nil, client.IgnoreNotFound(err)
		}
		blockers, err = servedWriters(ctx, c.api.Live, conn, slices.DeleteFunc(page.Items, irrelevant))
		next, more = page.Continue, page.Continue != ""
	}
	return blockers, err
}
