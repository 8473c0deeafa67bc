package controllers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// Namespaces and Helm delete Secrets before anything else. So a connection keeps its last working credentials in a
// Secret of its own, held by the same finalizer and used for cleanups only.
const (
	// savedForAnnotation names the connection. An owner reference would not do: an orphaning deletion removes it.
	savedForAnnotation = "db.postgreswriter.io/saved-for"
	savedDescription   = "The last working credentials of a PostgresConnection, for cleaning up rows after its own Secret is gone. " +
		"This Secret stays until that connection is deleted."
	// savedSuffixLength is how much of the connection's UID ends the Secret's name.
	savedSuffixLength = 8
)

func savedKey(object *v1.PostgresConnection) client.ObjectKey {
	return client.ObjectKey{Namespace: object.Namespace, Name: fmt.Sprintf("%s%.*s", savedPrefix(object.Name), savedSuffixLength, object.UID)}
}

func savedPrefix(connection string) string {
	return strings.TrimRight(connection[:min(len(connection), 200)], ".-") + "-cleanup-"
}

func savedPool(key client.ObjectKey) string { return poolName(key) + " (saved)" }

func (c *connections) markInUse(ctx context.Context, object *v1.PostgresConnection) error {
	return c.patchFinalizers(ctx, object, func() bool { return !deleting(object) && controllerutil.AddFinalizer(object, v1.InUseFinalizer) })
}

// protect makes sure that the connection, and credentials that have just worked, outlive the writers' rows.
func (c *connections) protect(ctx context.Context, object *v1.PostgresConnection, working endpoint.Endpoint) error {
	err := c.markInUse(ctx, object)
	if err != nil || c.knownSaved(ctx, object, working) {
		return err
	}
	key, data := savedKey(object), working.Save()
	secret := &corev1.Secret{}
	err = c.live.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		secret.ObjectMeta = metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Finalizers: []string{v1.InUseFinalizer},
			Annotations:     map[string]string{savedForAnnotation: object.Name, "kubernetes.io/description": savedDescription},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(object, v1.GroupVersion.WithKind(v1.PostgresConnectionKind))},
		}
		secret.Data = data
		return staleIfRaced(c.live.Create(ctx, secret))
	}
	if err != nil {
		return err
	}
	restored := !deleting(secret) && controllerutil.AddFinalizer(secret, v1.InUseFinalizer)
	if !restored && secret.Annotations[savedForAnnotation] == object.Name && maps.EqualFunc(secret.Data, data, bytes.Equal) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.saved[client.ObjectKeyFromObject(object)] = resolvedEndpoint{secret.ResourceVersion, working}
		return nil
	}
	secret.Data = data
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, savedForAnnotation, object.Name)
	return staleIfRaced(c.live.Update(ctx, secret))
}

// knownSaved spares each new writer a request. Should the cache be behind, the Secret's change starts a pass that mends it.
func (c *connections) knownSaved(ctx context.Context, object *v1.PostgresConnection, working endpoint.Endpoint) bool {
	secret := metadataOf(secretKind)
	err := c.cached.Get(ctx, savedKey(object), secret)
	c.mu.Lock()
	defer c.mu.Unlock()
	return err == nil && c.saved[client.ObjectKeyFromObject(object)] == resolvedEndpoint{secret.ResourceVersion, working}
}

// errDatabaseDropped means that there is nothing left to clean up.
var errDatabaseDropped = errors.New("the database has been dropped")

// leaseForCleanup falls back on the saved credentials. Only credentials that once led to the database can prove it
// dropped; with any others, a mistyped name would look the same.
func (c *connections) leaseForCleanup(ctx context.Context, conn *connection) (*pool.Lease, error) {
	lease, current, cause := c.lease(ctx, conn, pool.Awaited)
	switch {
	case cause == nil || errors.Is(cause, pool.ErrBusy):
		return lease, cause
	case conn.object == nil && databaseMissing(cause) && c.defaultWorked.Load():
		return nil, errDatabaseDropped
	case conn.object == nil:
		return nil, cause
	}
	secret := &corev1.Secret{}
	if err := c.live.Get(ctx, savedKey(conn.object), secret); err != nil {
		return nil, cause
	}
	saved, err := endpoint.Load(secret.Data)
	switch {
	case err != nil:
		both := *failureOf(cause)
		both.message += ". Also, " + err.Error()
		return nil, &both
	case saved == current:
		// Asking a silent server twice over would take so long that the first answer is outdated by the second.
		err = cause
	default:
		lease, err = c.acquire(ctx, savedPool(conn.key), saved, c.poolSize(conn), pool.Awaited)
	}
	switch {
	case err == nil:
		return lease, nil
	case databaseMissing(err):
		return nil, errDatabaseDropped
	case errors.Is(err, pool.ErrBusy):
		return nil, errors.Join(cause, err)
	}
	first := failureOf(cause).message
	if database, ok := errors.AsType[*fault.Error](err); ok && database.Message != first {
		both := fail(v1.Reason(database.Reason), "%s. The saved credentials fail too: %s", first, database.Message)
		both.cause = cmp.Or(database.Cause, failureOf(cause).cause)
		return nil, both
	}
	return nil, cause
}

func databaseMissing(err error) bool {
	database, ok := errors.AsType[*fault.Error](err)
	return ok && database.DatabaseMissing
}

// discardSaved deletes the credentials saved under a connection's name, but for those to keep. A namesake's are
// among them, as after a restore, or a finalizer removed by hand: nothing else would ever free them.
func (c *connections) discardSaved(ctx context.Context, key client.ObjectKey, keep string) error {
	found := metadataListOf(secretKind)
	if err := c.cached.List(ctx, found, client.InNamespace(key.Namespace), client.MatchingFields{savedForIndex: key.Name}); err != nil {
		return err
	}
	for _, item := range found.Items {
		if item.Name == keep {
			continue
		}
		if err := c.discardSecret(ctx, client.ObjectKeyFromObject(&item), key); err != nil {
			return err
		}
	}
	return nil
}

func (c *connections) discardSecret(ctx context.Context, key, savedFor client.ObjectKey) error {
	// The Secret may have reached the cache before the connection that it belongs to.
	owner := &v1.PostgresConnection{}
	if err := c.live.Get(ctx, savedFor, owner); client.IgnoreNotFound(err) != nil {
		return err
	}
	if savedKey(owner) == key && (!deleting(owner) || controllerutil.ContainsFinalizer(owner, v1.InUseFinalizer)) {
		return nil
	}
	secret := &corev1.Secret{}
	if err := c.live.Get(ctx, key, secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	if controllerutil.RemoveFinalizer(secret, v1.InUseFinalizer) {
		if err := c.live.Update(ctx, secret); err != nil {
			return staleIfRaced(err)
		}
	}
	if suffix, ours := strings.CutPrefix(key.Name, savedPrefix(savedFor.Name)); !ours || len(suffix) != savedSuffixLength {
		// Someone's copy, which took the annotation and the finalizer along.
		return nil
	}
	return client.IgnoreNotFound(c.live.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}
