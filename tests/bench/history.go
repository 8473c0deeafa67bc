package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

var historyWrites = [...]string{"inserted", "updated", "deleted"}

// benchHistory compares writes of all rows through two connections, of which one keeps a history.
func benchHistory(ctx context.Context, r *rig) error {
	recording := &v1.PostgresConnection{
		ObjectMeta: named("recording"), Spec: v1.PostgresConnectionSpec{SecretRef: v1.CredentialsReference{Name: connectionName}, History: "24h"},
	}
	if err := r.kube.Create(ctx, recording); err != nil {
		return err
	}
	for _, d := range []dataset{products(r.rows / 10), productsWithIDs(r.rows / 10), codes(r.rows)} {
		var with, without [len(historyWrites)]costs
		for round := range r.rounds {
			progress("history: %d rows, round %d of %d", d.size, round+1, r.rounds)
			err := inOrder(
				func() error { return r.measureWrites(ctx, d, connectionName, &without) },
				func() error { return r.measureWrites(ctx, d, recording.Name, &with) },
				func() error {
					return r.expect(ctx, len(historyWrites)*d.size, "SELECT count(*) FROM postgreswriter.history")
				},
				func() error { return r.box.Database.Exec(ctx, "TRUNCATE postgreswriter.history") })
			if err != nil {
				return err
			}
		}
		for i, write := range historyWrites {
			r.report.ratio(fmt.Sprintf("%d rows of %d columns%s, all %s, with history against without", d.size, len(d.names), d.note, write),
				with[i].sync.median(), without[i].sync.median(), seconds, 2)
		}
	}
	return r.discard(ctx, recording)
}

func (r *rig) measureWrites(ctx context.Context, d dataset, connection string, into *[len(historyWrites)]costs) error {
	table, err := r.tableFor(ctx, d)
	csv, _, renderErr := d.render(false)
	source := &corev1.ConfigMap{ObjectMeta: named("rows"), Data: map[string]string{"rows.csv": csv}}
	if err := errors.Join(err, renderErr, r.kube.Create(ctx, source)); err != nil {
		return err
	}
	w := d.writer("rows", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}})
	w.Spec.ConnectionRef.Name = connection
	writes := [len(historyWrites)]func() error{
		func() error { return r.kube.Create(ctx, w) },
		func() error {
			source.Data["rows.csv"] = strings.ReplaceAll(csv+"\n", ",0\n", ",1\n")
			return r.kube.Update(ctx, source)
		},
		func() error {
			return r.kube.Patch(ctx, w, mergePatch(`{"spec":{"rows":{"configMapKeyRef":null,"yaml":"[]"}}}`))
		},
	}
	for i, write := range writes {
		if err := r.record(ctx, &into[i], "changed", write); err != nil {
			return err
		}
	}
	return errors.Join(r.discard(ctx, w, source), r.box.Database.Exec(ctx, "DROP TABLE "+table),
		r.box.Database.Exec(ctx, "VACUUM ANALYZE postgreswriter.claims"))
}
