package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// stage is a kind of sync.
type stage struct {
	name, result string
	changed      bool
	most         float64
}

var stages = [...]stage{
	{"first write", "changed", false, 2}, {"nothing changed", "unchanged", false, 1}, {"1% changed", "changed", true, 1},
}

// costs are those of one stage.
type costs struct {
	sync, allocated, upsert samples
	syncCPU, upsertCPU      cpuTimes
}

// profile is the costs of a dataset, by stage, and of a one-row writer's edit beside it.
type profile struct {
	stages    [len(stages)]costs
	neighbour costs
}

func benchRows(ctx context.Context, r *rig) error {
	sets := []dataset{products(r.rows / 10), productsWithIDs(r.rows / 10), codes(r.rows), codes(r.rows / 10)}
	profiles := make([]profile, len(sets))
	for round := range r.rounds {
		progress("rows: round %d of %d", round+1, r.rounds)
		for i, d := range sets {
			if err := r.measureRows(ctx, d, &profiles[i]); err != nil {
				return err
			}
		}
	}
	all, tenth := &profiles[2], &profiles[3]
	for i, d := range sets[:3] {
		for s, measured := range profiles[i].stages {
			r.report.ratio(fmt.Sprintf("%d rows of %d columns%s, %s, against an upsert", d.size, len(d.names), d.note, stages[s].name),
				measured.sync.median(), measured.upsert.median(), seconds, stages[s].most)
		}
	}
	for s, measured := range all.stages {
		work := fmt.Sprintf("%d rows, %s: ", r.rows, stages[s].name)
		r.cpu.add(work+"an upsert", measured.upsertCPU, r.rounds)
		r.cpu.add(work+"the operator", measured.syncCPU, r.rounds)
	}
	grows := func(work string, more, fewer costs, most float64) {
		r.report.ratio(work+": time", more.sync.median(), fewer.sync.median(), seconds, most)
		r.report.ratio(work+": allocated", more.allocated.median(), fewer.allocated.median(), mebibytes, most)
	}
	for s := range stages {
		grows(fmt.Sprintf("%d rows, %s, against a tenth", r.rows, stages[s].name), all.stages[s], tenth.stages[s], 11)
	}
	grows(fmt.Sprintf("A one-row edit beside %d claims, against a tenth", r.rows), all.neighbour, tenth.neighbour, 1.5)
	peak, err := r.peakMemory()
	r.report.figure(fmt.Sprintf("Peak memory with a writer of %d rows", r.rows), peak, mebibytes, unbounded)
	return err
}

func (r *rig) measureRows(ctx context.Context, d dataset, into *profile) error {
	table, err := r.tableFor(ctx, d)
	twin, twinErr := r.tableFor(ctx, d)
	source := &corev1.ConfigMap{ObjectMeta: named("rows")}
	if err := errors.Join(err, twinErr, r.kube.Create(ctx, source)); err != nil {
		return err
	}
	w := d.writer("rows", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}})
	for s, stage := range stages {
		csv, document, err := d.render(stage.changed)
		if err != nil {
			return err
		}
		err = into.stages[s].upsertCPU.charge(func() error {
			start := time.Now()
			_, err := r.app.Exec(ctx, d.upsert(twin), document)
			into.stages[s].upsert = append(into.stages[s].upsert, time.Since(start).Seconds())
			return err
		})
		if err != nil {
			return err
		}
		err = r.record(ctx, &into.stages[s], stage.result, func() error {
			// The label makes a new version of the source even where the rows are the same.
			source.Data, source.Labels = map[string]string{"rows.csv": csv}, map[string]string{"stage": strconv.Itoa(s)}
			if err := r.kube.Update(ctx, source); err != nil || s > 0 {
				return err
			}
			return r.kube.Create(ctx, w)
		})
		if err != nil {
			return err
		}
	}
	return inOrder(
		func() error {
			const same = "SELECT count(*) FROM (SELECT %[1]s FROM %[2]s INTERSECT SELECT %[1]s FROM %[3]s) AS same WHERE revision IS NOT NULL"
			return r.expect(ctx, d.size, fmt.Sprintf(same, strings.Join(d.names, ", "), table, twin))
		},
		func() error { return r.measureNeighbour(ctx, d, table, &into.neighbour) },
		func() error { return r.discard(ctx, w, source) },
		func() error {
			// Dead claims, and a vacuum at a time of its own choosing, would weigh on the next measurement.
			_, err := r.app.Exec(ctx, fmt.Sprintf("DROP TABLE %s, %s", table, twin))
			return errors.Join(err, r.box.Database.Exec(ctx, "VACUUM ANALYZE postgreswriter.claims"))
		})
}

func (r *rig) measureNeighbour(ctx context.Context, d dataset, table string, into *costs) error {
	const edits = 3
	row := func(revision int) string {
		return strings.Join(d.names, ",") + "\n" + strings.Join(append(d.cells(d.size), strconv.Itoa(revision)), ",")
	}
	w := d.writer("neighbour", table, &v1.RowSource{CSV: row(0)})
	_, err := r.oneSync(ctx, "changed", func() error { return r.kube.Create(ctx, w) })
	for n := 1; n <= edits && err == nil; n++ {
		err = r.record(ctx, into, "changed", func() error { return r.kube.Patch(ctx, w, mergePatch(`{"spec":{"rows":{"csv":%q}}}`, row(n))) })
	}
	return errors.Join(err, r.discard(ctx, w))
}

func (r *rig) record(ctx context.Context, into *costs, result string, start func() error) error {
	return into.syncCPU.charge(func() error {
		sync, err := r.oneSync(ctx, result, start)
		into.sync, into.allocated = append(into.sync, sync.seconds), append(into.allocated, sync.allocated)
		return err
	})
}

// discard deletes each object once the one before it is gone.
func (r *rig) discard(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		err := sandbox.AwaitWithin(ctx, patience, func(ctx context.Context) error {
			if err := r.kube.Delete(ctx, object); err != nil {
				return client.IgnoreNotFound(err)
			}
			return fmt.Errorf("%s is still there", object.GetName())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
