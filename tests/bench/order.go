package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// benchOrder puts a new row at the top of a unique rank, so that every other row has to wait for the one below it.
func benchOrder(ctx context.Context, r *rig) error {
	return r.againstATenth(ctx, "Shifting %d unique ranks", r.measureShift)
}

func (r *rig) measureShift(ctx context.Context, size int, into *costs) error {
	d := dataset{ddl: "code integer PRIMARY KEY, rank integer NOT NULL UNIQUE", names: []string{"code", "rank"}}
	rankedFrom := func(first int) map[string]string {
		lines := []string{strings.Join(d.names, ",")}
		for code := first; code <= size; code++ {
			lines = append(lines, fmt.Sprintf("%d,%d", code, code-first+1))
		}
		return map[string]string{"rows.csv": strings.Join(lines, "\n")}
	}
	table, err := r.tableFor(ctx, d)
	source := &corev1.ConfigMap{ObjectMeta: named("ranks"), Data: rankedFrom(1)}
	if err := errors.Join(err, r.kube.Create(ctx, source)); err != nil {
		return err
	}
	w := d.writer("ranks", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}})
	if _, err := r.oneSync(ctx, "changed", func() error { return r.kube.Create(ctx, w) }); err != nil {
		return err
	}
	source.Data = rankedFrom(0)
	return inOrder(
		func() error {
			return r.record(ctx, into, "changed", func() error { return r.kube.Update(ctx, source) })
		},
		func() error { return r.expect(ctx, size+1, "SELECT count(*) FROM "+table+" WHERE rank = code + 1") },
		func() error { return r.discard(ctx, w, source) })
}
