package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// benchChain writes rows of which each looks up the one before it as its parent.
func benchChain(ctx context.Context, r *rig) error {
	return r.againstATenth(ctx, "A chain of %d rows", r.measureChain)
}

func (r *rig) measureChain(ctx context.Context, depth int, into *costs) error {
	d := dataset{ddl: "id serial PRIMARY KEY, code integer NOT NULL UNIQUE, parent_id integer", names: []string{"code"}}
	table, err := r.tableFor(ctx, d)
	if err != nil {
		return err
	}
	lines := []string{"- {code: 1}"}
	for code := 2; code <= depth; code++ {
		lines = append(lines, fmt.Sprintf("- {code: %d, parent_id: %d}", code, code-1))
	}
	source := &corev1.ConfigMap{ObjectMeta: named("chain"), Data: map[string]string{"rows.yaml": strings.Join(lines, "\n")}}
	const parentKey = "ALTER TABLE %[1]s ADD FOREIGN KEY (parent_id) REFERENCES %[1]s; CREATE INDEX ON %[1]s (parent_id)"
	_, err = r.app.Exec(ctx, fmt.Sprintf(parentKey, table))
	if err := errors.Join(err, r.kube.Create(ctx, source)); err != nil {
		return err
	}
	w := d.writer("chain", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.yaml"}})
	w.Spec.Lookups = []v1.Lookup{{Column: "parent_id", By: "code"}}
	const linked = "SELECT count(*) FROM %[1]s c JOIN %[1]s p ON p.id = c.parent_id AND p.code = c.code - 1"
	return inOrder(
		func() error { return r.record(ctx, into, "changed", func() error { return r.kube.Create(ctx, w) }) },
		func() error { return r.expect(ctx, depth-1, fmt.Sprintf(linked, table)) },
		func() error { return r.discard(ctx, w, source) })
}
