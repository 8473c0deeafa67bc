package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// planCosts are those of whole runs of the command line, from the start of its process to its end.
type planCosts struct{ seconds, peak samples }

type planProfile struct {
	idleSync             costs
	unchanged, inserting planCosts
}

// benchPlan compares kubectl pgw plan with the operator's sync of the same rows, and with itself on a tenth of them.
func benchPlan(ctx context.Context, r *rig) (err error) {
	dir, err := os.MkdirTemp("", "bench-plan-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	source, err := sandbox.ProjectPath("cmd/kubectl-pgw")
	if err != nil {
		return err
	}
	progress("plan: building the command line")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", dir, source).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	var all, tenth planProfile
	progress("plan: %d rounds", r.rounds)
	if err := errors.Join(r.measurePlans(ctx, dir, codes(r.rows), &all), r.measurePlans(ctx, dir, codes(r.rows/10), &tenth)); err != nil {
		return err
	}
	idle := all.idleSync.sync.median()
	r.report.ratio(fmt.Sprintf("Planning %d unchanged rows, against their idle sync", r.rows),
		all.unchanged.seconds.median(), idle, seconds, 1.5)
	r.report.ratio(fmt.Sprintf("Planning and printing %d inserts, against that sync", r.rows),
		all.inserting.seconds.median(), idle, seconds, unbounded)
	grows := func(rows string, more, fewer planCosts) {
		work := fmt.Sprintf("Planning %d %s, against a tenth: ", r.rows, rows)
		r.report.ratio(work+"time", more.seconds.median(), fewer.seconds.median(), seconds, 12)
		r.report.ratio(work+"peak memory", more.peak.median(), fewer.peak.median(), mebibytes, 12)
	}
	grows("unchanged rows", all.unchanged, tenth.unchanged)
	grows("inserts", all.inserting, tenth.inserting)
	return nil
}

func (r *rig) measurePlans(ctx context.Context, dir string, d dataset, into *planProfile) error {
	table, err := r.tableFor(ctx, d)
	csv, _, renderErr := d.render(false)
	if err := errors.Join(err, renderErr); err != nil {
		return err
	}
	source := &corev1.ConfigMap{ObjectMeta: named("planned"), Data: map[string]string{"rows.csv": csv}}
	w := d.writer("planned", table, &v1.RowSource{ConfigMapKeyRef: &v1.KeyReference{Name: source.Name, Key: "rows.csv"}})
	w.APIVersion, w.Kind = v1.GroupVersion.String(), v1.PostgresWriterKind
	manifest, err := json.Marshal(w)
	kustomization := "resources: [writer.json]\nconfigMapGenerator:\n" +
		"- {name: planned, namespace: default, files: [rows.csv], options: {disableNameSuffixHash: true}}"
	for name, content := range map[string]string{"writer.json": string(manifest), "rows.csv": csv, "kustomization.yaml": kustomization} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for round := 0; round < r.rounds && err == nil; round++ {
		err = r.runPlan(ctx, dir, fmt.Sprintf("Plan: %d to insert.\n", d.size), &into.inserting)
	}
	if err == nil {
		_, err = r.oneSync(ctx, "changed", func() error { return errors.Join(r.kube.Create(ctx, source), r.kube.Create(ctx, w)) })
	}
	if err == nil {
		// A vacuum at a time of its own choosing would weigh on one side.
		err = r.box.Database.Exec(ctx, "VACUUM ANALYZE postgreswriter.claims, "+table)
	}
	for round := 0; round < r.rounds && err == nil; round++ {
		err = inOrder(
			func() error {
				request := mergePatch(`{"metadata":{"annotations":{%q:%q}}}`, v1.SyncRequestedAtAnnotation, strconv.Itoa(round))
				return r.record(ctx, &into.idleSync, "unchanged", func() error { return r.kube.Patch(ctx, w, request) })
			},
			func() error { return r.runPlan(ctx, dir, "No changes.\n", &into.unchanged) })
	}
	return errors.Join(err, r.discard(ctx, w, source))
}

// runPlan runs the command twice: once for its time, and once for its memory, which takes CPU time to watch.
// The peak that the kernel reports at a process's end would not do, since it starts from that of its parent.
func (r *rig) runPlan(ctx context.Context, dir, summary string, into *planCosts) error {
	start := time.Now()
	if err := r.planOnce(ctx, dir, summary, func(context.Context, int) {}); err != nil {
		return err
	}
	into.seconds = append(into.seconds, time.Since(start).Seconds())
	var peak float64
	err := r.planOnce(ctx, dir, summary, func(ctx context.Context, pid int) {
		for ; ctx.Err() == nil; pause(ctx, 2*time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // It is gone once the process has ended.
			if found := highWaterMark.FindSubmatch(status); found != nil {
				peak, _ = strconv.ParseFloat(string(found[1]), 64)
			}
		}
	})
	into.peak = append(into.peak, peak*1024)
	return err
}

// planOnce fails unless the plan ends in that summary. The context of watch ends with the process.
func (r *rig) planOnce(ctx context.Context, dir, summary string, watch func(ctx context.Context, pid int)) error {
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "kubectl-pgw"), "plan", "-k", dir,
		"--kubeconfig", r.box.Cluster.Kubeconfig, "--database-url", r.box.Database.URL())
	var out bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = sandbox.ClientEnv(), &out, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { watch(running, cmd.Process.Pid) })
	err := cmd.Wait()
	stop()
	watching.Wait()
	if !bytes.HasSuffix(out.Bytes(), []byte(summary)) {
		return errors.Join(fmt.Errorf("the plan does not end in %q", summary), err)
	}
	return nil
}
