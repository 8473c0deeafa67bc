package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// confirm runs just before a write. It makes sure that the pass is not stale, as a thawed leader's would be, and that
// whatever is written can be cleaned up.
func (r *writerReconciler) confirm(ctx context.Context, w *v1.PostgresWriter, in *inputs, past *writerHistory, holding bool) error {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	if !holdsFinalizer(w) {
		past.finalizerSeen = time.Time{}
		if err := r.addFinalizer(ctx, w, in, holding); err != nil || holding {
			return err
		}
	}
	if !holding {
		if err := past.checkFirstWriteDelay(); err != nil {
			return err
		}
	}
	err := together(
		func() error { return r.confirmSources(ctx, w, in) },
		func() error { return r.confirmWriter(ctx, w) },
		func() error {
			_, err := confirmConnection(ctx, r.live, in.conn)
			return err
		})
	if err != nil {
		return err
	}
	return r.protectRows(ctx, in, holding)
}

// together runs the checks at once. It returns the error of the first in order, which is the same on every retry.
func together(checks ...func() error) (err error) {
	for i, check := range checks {
		once := sync.OnceValue(check)
		checks[i] = once
		go func() {
			// A panic comes again below, where it ends the pass and not the operator.
			defer func() { _ = recover() }()
			_ = once()
		}()
	}
	for _, check := range checks {
		err = cmp.Or(err, check())
	}
	return err
}

// addFinalizer makes the checks of confirm in the order that lets it store the finalizer safely.
func (r *writerReconciler) addFinalizer(ctx context.Context, w *v1.PostgresWriter, in *inputs, holding bool) error {
	if err := r.confirmSources(ctx, w, in); err != nil {
		return err
	}
	// This comes before the finalizer, which without saved credentials could block a writer that never wrote.
	if err := r.protectRows(ctx, in, holding); err != nil {
		return err
	}
	// The patch succeeds only on an unchanged writer.
	if err := r.storeFinalizer(ctx, w); err != nil {
		return err
	}
	// A deleted connection looks for finalizers. So with the finalizer stored first, one of the two sees the other.
	closed, err := confirmConnection(ctx, r.live, in.conn)
	if closed && !holding {
		return cmp.Or(r.backOut(ctx, w), errStale)
	}
	return err
}

func (r *writerReconciler) protectRows(ctx context.Context, in *inputs, holding bool) error {
	if holding || in.conn.object == nil {
		return nil
	}
	return r.connections.protect(ctx, in.conn.object, in.login)
}

func (r *writerReconciler) confirmSources(ctx context.Context, w *v1.PostgresWriter, in *inputs) error {
	version, err := versionOf(ctx, r.live, w, writerReferences(&w.Spec))
	if err == nil && version != in.sources.version {
		return errStale
	}
	return staleIfRaced(err)
}

// confirmConnection also says whether the connection is deleted or gone.
func confirmConnection(ctx context.Context, reader client.Reader, conn *connection) (closed bool, err error) {
	if conn.object == nil {
		return false, nil
	}
	current := &v1.PostgresConnection{}
	if err = reader.Get(ctx, conn.key, current); err == nil && specVersion(current) != specVersion(conn.object) {
		err = errStale
	}
	return apierrors.IsNotFound(err) || deleting(current), staleIfRaced(err)
}

// confirmWriter checks the finalizer too: the cache may still show one that backOut has removed.
func (r *writerReconciler) confirmWriter(ctx context.Context, w *v1.PostgresWriter) error {
	current := writerMetadata()
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(w), current); err != nil {
		return staleIfRaced(err)
	}
	if specVersion(current) != specVersion(w) || deleting(current) != deleting(w) || holdsFinalizer(current) != holdsFinalizer(w) {
		return errStale
	}
	return nil
}

func writerMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: v1.PostgresWriterKind}}
}

// living asks the API server before it declares a writer gone, since its rows are then free to take.
func (c cluster) living(ctx context.Context, other postgres.Owner) (bool, error) {
	if c.cachedOwner(ctx, other) != nil {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	current := writerMetadata()
	err := c.live.Get(ctx, client.ObjectKey{Namespace: other.Namespace, Name: other.Name}, current)
	return string(current.UID) == other.UID, client.IgnoreNotFound(err)
}

// backOut takes back the finalizer of a writer that was about to write its first row when its connection went. That
// must succeed even if the writer has been deleted meanwhile, as in one namespace it will be: no cleanup could follow.
func (r *writerReconciler) backOut(ctx context.Context, w *v1.PostgresWriter) error {
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return errors.Is(err, errStale) }, func() error {
		current := &v1.PostgresWriter{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(w), current); err != nil || current.UID != w.UID {
			return client.IgnoreNotFound(err)
		}
		return r.removeFinalizer(ctx, current)
	})
}
