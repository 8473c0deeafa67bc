package writer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// handshake is what a sync does before it writes. The package comment has the steps and their reasons.
type handshake struct {
	api   kube.Client
	w     *v1.PostgresWriter
	state *state
	conn  *database.Connection
	login endpoint.Endpoint
	// version is the kube.InputVersion that the sync works from.
	version string
}

// beforeWrite is called by the engine, inside its transaction. holding says that the writer has claims already.
func (h handshake) beforeWrite(ctx context.Context, holding bool) error {
	ctx, cancel := context.WithTimeout(ctx, kube.RequestTimeout)
	defer cancel()
	if !kube.NeedsCleanup(h.w) {
		h.state.finalizerSeen = time.Time{}
		err := h.addFinalizer(ctx, holding)
		if err != nil || holding {
			return err
		}
	}
	if !holding {
		if err := checkFirstWriteDelay(h.state); err != nil {
			return err
		}
	}
	err := concurrently(
		func() error { return h.confirmSources(ctx) },
		func() error { return h.api.ConfirmWriter(ctx, h.w) },
		func() error {
			_, err := h.conn.Confirm(ctx)
			return err
		})
	if err != nil || holding {
		return err
	}
	return h.conn.Protect(ctx, h.login)
}

func (h handshake) addFinalizer(ctx context.Context, holding bool) error {
	var err error
	if holding {
		err = h.confirmSources(ctx)
	} else {
		// This sync writes nothing. The one after the wait confirms the sources.
		err = h.conn.Protect(ctx, h.login)
	}
	if err != nil {
		return err
	}
	if err := h.api.AddFinalizer(ctx, h.w, v1.CleanupFinalizer); err != nil {
		return err
	}
	closed, err := h.conn.Confirm(ctx)
	if closed && !holding {
		return cmp.Or(h.takeFinalizerBack(ctx), kube.ErrStale)
	}
	return err
}

func (h handshake) confirmSources(ctx context.Context) error {
	version, err := kube.InputVersion(ctx, h.api.Live, h.w, manifest.SourceRefs(&h.w.Spec))
	if err == nil && version != h.version {
		return kube.ErrStale
	}
	return kube.StaleIfRaced(err)
}

// takeFinalizerBack retries on conflicts, because the writer is often deleted along with its connection. Without the
// connection, no cleanup could remove the finalizer later.
func (h handshake) takeFinalizerBack(ctx context.Context) error {
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return errors.Is(err, kube.ErrStale) }, func() error {
		current := &v1.PostgresWriter{}
		err := h.api.Live.Get(ctx, client.ObjectKeyFromObject(h.w), current)
		if err != nil || current.UID != h.w.UID {
			return client.IgnoreNotFound(err)
		}
		return h.api.RemoveFinalizer(ctx, current, v1.CleanupFinalizer)
	})
}

// concurrently runs the checks at once. It returns the error of the first in order, which is the same on every retry.
func concurrently(checks ...func() error) (err error) {
	for i, check := range checks {
		once := sync.OnceValue(check)
		checks[i] = once
		go func() {
			// OnceValue repeats a panic in the loop below, where it ends the reconcile and not the operator.
			defer func() { _ = recover() }()
			_ = once()
		}()
	}
	for _, check := range checks {
		err = cmp.Or(err, check())
	}
	return err
}

// wantedFinalizers drops other controllers' finalizers unless they are allowed; an empty list allows all. Ours and
// Kubernetes' are kept, and ours is put back on a writer that is known to hold rows.
func wantedFinalizers(w *v1.PostgresWriter, allowed []string) []string {
	wanted := slices.DeleteFunc(slices.Clone(w.Finalizers), func(name string) bool {
		return len(allowed) > 0 && name != v1.CleanupFinalizer && !isKubernetesFinalizer(name) && !slices.Contains(allowed, name)
	})
	if heldRows(w) > 0 && w.Spec.Mode != v1.ModeObserve && !kube.Deleting(w) && !kube.NeedsCleanup(w) {
		wanted = append(wanted, v1.CleanupFinalizer)
	}
	return wanted
}

func isKubernetesFinalizer(name string) bool {
	domain, _, _ := strings.Cut(name, "/")
	return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents || name == "kubernetes" ||
		strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io")
}
