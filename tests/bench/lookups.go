package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// lookupStyle is a way to name parent n of a hundred groups. Each has an index that serves it.
type lookupStyle struct {
	name   string
	lookup v1.Lookup
	cell   func(n int) string
}

var lookupStyles = [...]lookupStyle{
	{"one column", v1.Lookup{Column: "parent_id", By: "slug"}, func(n int) string { return fmt.Sprintf("g%d-p%d", n%100, n/100) }},
	{"two columns", v1.Lookup{Column: "parent_id", ByColumns: &[]string{"label", "name"}}, pairCell},
	{"two columns, one through a foreign key", v1.Lookup{Column: "parent_id", ByColumns: &[]string{"group_id.label", "name"}}, pairCell},
}

func pairCell(n int) string { return fmt.Sprintf(`"[""g%d"",""p%d""]"`, n%100, n/100) }

func benchLookups(ctx context.Context, r *rig) error {
	size := r.rows / 10
	_, err := r.app.Exec(ctx, fmt.Sprintf(`CREATE TABLE lookup_groups (id int PRIMARY KEY, label text NOT NULL UNIQUE);
		CREATE TABLE lookup_parents (id int PRIMARY KEY, slug text UNIQUE, group_id int REFERENCES lookup_groups, label text, name text,
			UNIQUE (label, name), UNIQUE (group_id, name));
		INSERT INTO lookup_groups SELECT n, 'g' || n FROM generate_series(0, 99) AS n;
		INSERT INTO lookup_parents SELECT n, 'g' || g || '-p' || p, g, 'g' || g, 'p' || p
			FROM generate_series(0, %d) AS n, mod(n, 100) AS g, div(n, 100) AS p;
		ANALYZE lookup_groups, lookup_parents`, size-1))
	var measured [len(lookupStyles)][2]costs
	for round := 0; round < r.rounds && err == nil; round++ {
		progress("lookups: round %d of %d", round+1, r.rounds)
		for i := 0; i < len(lookupStyles) && err == nil; i++ {
			err = r.measureLookups(ctx, lookupStyles[i], size, &measured[i])
		}
	}
	if err != nil {
		return err
	}
	for i := 1; i < len(lookupStyles); i++ {
		for s, stage := range stages[:2] {
			r.report.ratio(fmt.Sprintf("%d lookups by %s, %s, against one column", size, lookupStyles[i].name, stage.name),
				measured[i][s].sync.median(), measured[0][s].sync.median(), seconds, 2)
		}
	}
	return nil
}

// measureLookups times a first write, and then a sync with nothing to do.
func (r *rig) measureLookups(ctx context.Context, style lookupStyle, size int, into *[2]costs) error {
	lines := []string{"code,parent_id"}
	for n := range size {
		lines = append(lines, strconv.Itoa(n)+","+style.cell(n))
	}
	source := &corev1.ConfigMap{ObjectMeta: named("lookups"), Data: map[string]string{"rows.csv": strings.Join(lines, "\n")}}
	table, err := r.newTable(ctx, "code integer PRIMARY KEY, parent_id integer REFERENCES lookup_parents")
	if err := errors.Join(err, r.kube.Create(ctx, source)); err != nil {
		return err
	}
	w := codes(size).writer("lookups", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}})
	w.Spec.Lookups = []v1.Lookup{style.lookup}
	// The label makes a new version of the source.
	relabel := func() error { return r.kube.Patch(ctx, source, mergePatch(`{"metadata":{"labels":{"stage":"idle"}}}`)) }
	return inOrder(
		func() error { return r.record(ctx, &into[0], "changed", func() error { return r.kube.Create(ctx, w) }) },
		func() error { return r.record(ctx, &into[1], "unchanged", relabel) },
		func() error { return r.expect(ctx, size, "SELECT count(*) FROM "+table+" WHERE parent_id = code") },
		func() error { return r.discard(ctx, w, source) },
		func() error {
			_, err := r.app.Exec(ctx, "DROP TABLE "+table)
			return errors.Join(err, r.box.Database.Exec(ctx, "VACUUM ANALYZE postgreswriter.claims"))
		})
}
