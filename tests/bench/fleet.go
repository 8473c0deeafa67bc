package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	// clients is the number of requests under way at once, as many as the manager has workers.
	clients        = 16
	studentColumns = "id text PRIMARY KEY, name text, age integer, country text"
)

// fleet is one-row writers on one table, unless they are adjusted.
type fleet struct {
	kube  client.WithWatch
	table string
	size  int
	// bare, if set, makes the API writes that are otherwise the operator's, with its account.
	bare client.Client
	// adjust, if set, changes the nth writer.
	adjust func(n int, w *v1.PostgresWriter)
}

func (f fleet) writer(n int) *v1.PostgresWriter {
	w := &v1.PostgresWriter{ObjectMeta: named(fmt.Sprint("student-", n)), Spec: v1.PostgresWriterSpec{
		ConnectionRef: &v1.ConnectionReference{Name: connectionName}, Table: f.table,
		Columns: []v1.Column{
			{Name: "id", ValueFrom: &v1.ValueSource{Identity: v1.IdentityNamespacedName}},
			{Name: "name", Value: new("alex")}, {Name: "age", Value: new("23")}, {Name: "country", Value: new("canada")},
		},
	}}
	if f.adjust != nil {
		f.adjust(n, w)
	}
	return w
}

// createWriter first creates the Secret that the writer reads, if there is one, as applying a manifest of both would.
func (f fleet) createWriter(ctx context.Context, w *v1.PostgresWriter) error {
	for _, column := range w.Spec.Columns {
		if column.ValueFrom == nil || column.ValueFrom.SecretKeyRef == nil {
			continue
		}
		ref := column.ValueFrom.SecretKeyRef
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: ref.Name}, StringData: map[string]string{ref.Key: "secret of " + w.Name},
		}
		if err := f.kube.Create(ctx, secret); err != nil {
			return err
		}
	}
	return f.kube.Create(ctx, w)
}

// create returns the seconds from the first request until every writer is Ready.
func (f fleet) create(ctx context.Context) (float64, error) {
	ready := func(_ watch.EventType, w *v1.PostgresWriter) bool {
		return meta.IsStatusConditionTrue(w.Status.Conditions, string(v1.ConditionReady))
	}
	return f.each(ctx, ready, func(ctx context.Context, w *v1.PostgresWriter) error {
		if err := f.createWriter(ctx, w); err != nil || f.bare == nil {
			return err
		}
		return errors.Join(
			f.bare.Patch(ctx, w, mergePatch(`{"metadata":{"finalizers":[%q]}}`, v1.CleanupFinalizer)),
			f.bare.Status().Patch(ctx, w, mergePatch(syncedStatus, f.table, metav1.Now().UTC().Format(time.RFC3339), w.UID)))
	})
}

const syncedStatus = `{"status":{"observedGeneration":1,"phase":"Synced","rows":1,"table":"public.%[1]s","ledgerID":%[3]q,
"lastChange":{"time":%[2]q,"inserted":1,"updated":0,"deleted":0},"conditions":[{"type":"Ready","status":"True","reason":"Synced",
"message":"1 row in sync in public.%[1]s","observedGeneration":1,"lastTransitionTime":%[2]q}]}}`

// remove returns the seconds from the first request until every writer is gone.
func (f fleet) remove(ctx context.Context) (float64, error) {
	gone := func(event watch.EventType, _ *v1.PostgresWriter) bool { return event == watch.Deleted }
	return f.each(ctx, gone, func(ctx context.Context, w *v1.PostgresWriter) error {
		if err := f.kube.Delete(ctx, w); err != nil || f.bare == nil {
			return err
		}
		return f.bare.Patch(ctx, w, mergePatch(`{"metadata":{"finalizers":null}}`))
	})
}

type outcome func(watch.EventType, *v1.PostgresWriter) bool

func (f fleet) each(ctx context.Context, done outcome, request func(context.Context, *v1.PostgresWriter) error) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var present v1.PostgresWriterList
	if err := f.kube.List(ctx, &present, client.Limit(1)); err != nil {
		return 0, err
	}
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + clients)
	group.Go(func() error { return f.watch(ctx, present.ResourceVersion, done) })
	for n := 0; n < f.size && ctx.Err() == nil; n++ {
		group.Go(func() error { return request(ctx, f.writer(n)) })
	}
	err := group.Wait()
	return time.Since(start).Seconds(), err
}

// watch resumes where the API server ends it, as it may with a client that is slow to read.
func (f fleet) watch(ctx context.Context, version string, done outcome) error {
	for finished := map[string]bool{}; ; {
		events, err := f.kube.Watch(ctx, &v1.PostgresWriterList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
		if err != nil {
			return err
		}
		for event := range events.ResultChan() {
			w, ok := event.Object.(*v1.PostgresWriter)
			if !ok {
				events.Stop()
				return fmt.Errorf("watching the writers: %v", event.Object)
			}
			if version = w.ResourceVersion; done(event.Type, w) {
				finished[w.Name] = true
			}
			if len(finished) == f.size {
				events.Stop()
				return nil
			}
		}
	}
}
