package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// finalize lets a deleted connection go once no writer needs it for a cleanup.
func (r *connectionReconciler) finalize(ctx context.Context, conn *connection) survey {
	if controllerutil.ContainsFinalizer(conn.object, v1.InUseFinalizer) {
		holders, err := r.holders(ctx, conn)
		if err != nil {
			return survey{err: err}
		}
		if len(holders) > 0 {
			// The survey keeps the saved credentials fresh. Its failure is the writers' to report.
			found := r.survey(ctx, conn)
			found.err = inUse(holders)
			return found
		}
	}
	err := r.patchFinalizers(ctx, conn.object, func() bool { return controllerutil.RemoveFinalizer(conn.object, v1.InUseFinalizer) })
	if err != nil {
		return survey{err: err}
	}
	r.forget(conn.key)
	return survey{err: r.discardSecret(ctx, savedKey(conn.object), conn.key)}
}

// holders trusts the cache that there are some, and only the API server that there are none.
func (r *connectionReconciler) holders(ctx context.Context, conn *connection) ([]*v1.PostgresWriter, error) {
	irrelevant := func(w v1.PostgresWriter) bool { return connectionKey(&w) != conn.key || !holdsFinalizer(&w) }
	holders, err := r.served(ctx, r.cached, conn, slices.DeleteFunc(r.writersOf(ctx, conn.key), irrelevant))
	for next := ""; err == nil && len(holders) == 0; {
		var page v1.PostgresWriterList
		if err := r.live.List(ctx, &page, client.Limit(500), client.Continue(next)); err != nil {
			// Without its CRD there are no writers.
			return nil, client.IgnoreNotFound(err)
		}
		holders, err = r.served(ctx, r.live, conn, slices.DeleteFunc(page.Items, irrelevant))
		if next = page.Continue; next == "" {
			break
		}
	}
	return holders, err
}

// inUse names the writers, and the command that brings the deletion a step further.
func inUse(holders []*v1.PostgresWriter) error {
	const most = 10
	slices.SortFunc(holders, func(a, b *v1.PostgresWriter) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, w := range holders[:min(most, len(holders))] {
		names = append(names, w.Namespace+"/"+w.Name)
	}
	listed := strings.Join(names, ", ")
	if len(holders) > most {
		listed += fmt.Sprintf(" and %d more", len(holders)-most)
	}
	step, next := "They are being deleted; to see what they wait for, start with: kubectl describe", holders[0]
	if i := slices.IndexFunc(holders, func(w *v1.PostgresWriter) bool { return !deleting(w) }); i >= 0 {
		step, next = "Delete them, which applies their deletionPolicy, starting with: kubectl delete", holders[i]
	}
	return fail(v1.ReasonInUse, "the connection stays until its writers have cleaned up their rows: %s. %s postgreswriters.v1.%s %s -n %s",
		listed, step, v1.GroupVersion.Group, next.Name, next.Namespace)
}
