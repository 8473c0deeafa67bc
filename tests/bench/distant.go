package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// distance is the time of a round trip through the relay.
const distance = 20 * time.Millisecond

func inRoundTrips(seconds float64) string {
	return fmt.Sprintf("%.1f round trips' time", seconds/distance.Seconds())
}

// benchDistant has the manager reach the database through a relay that delays.
func benchDistant(ctx context.Context, r *rig) (err error) {
	far, err := startRelay(ctx, r.box.Database, distance)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.connectTo(ctx, r.box.Database), far.close()) }()
	return inOrder(
		func() error { return r.connectTo(ctx, far.login) },
		func() error { return r.measureBusyTrigger(ctx, far) },
		func() error { return r.countRoundTrips(ctx, far, 1) },
		func() error { return r.countRoundTrips(ctx, far, 2000) },
		func() error {
			const depth = 600
			var chain costs
			if err := r.measureChain(ctx, depth, &chain); err != nil {
				return err
			}
			r.report.figure(fmt.Sprintf("A chain of %d rows, %s away", depth, distance), chain.sync.median(), inRoundTrips, 500*distance.Seconds())
			return nil
		})
}

func (r *rig) connectTo(ctx context.Context, db sandbox.Database) error {
	credentials := &corev1.Secret{ObjectMeta: named(connectionName)}
	return errors.Join(r.kube.Patch(ctx, credentials, mergePatch(`{"stringData":{"uri":%q}}`, db.URL())), r.restart(ctx))
}

// measureBusyTrigger creates one-row writers all at once, on a table with a trigger.
func (r *rig) measureBusyTrigger(ctx context.Context, far *relay) error {
	progress("distant: writers on one table")
	table, err := r.newTable(ctx, studentColumns+", changed timestamptz")
	if err != nil {
		return err
	}
	_, err = r.app.Exec(ctx, fmt.Sprintf(`CREATE FUNCTION %[1]s_touch() RETURNS trigger LANGUAGE plpgsql
			AS $$ BEGIN NEW.changed := now(); RETURN NEW; END $$;
		CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON %[1]s FOR EACH ROW EXECUTE FUNCTION %[1]s_touch()`, table))
	if err != nil {
		return err
	}
	f := fleet{kube: r.kube, table: table, size: 100}
	var took float64
	var used cpuTimes
	awaitQuiet(ctx)
	err = used.charge(func() (err error) {
		took, err = f.create(ctx)
		return err
	})
	if err = errors.Join(err, r.expect(ctx, f.size, "SELECT count(changed) FROM "+table)); err != nil {
		return err
	}
	work := fmt.Sprintf("Each of %d one-row writers on a table with a trigger, %s away", f.size, distance)
	r.report.figure(work, took/float64(f.size), inRoundTrips, 6*distance.Seconds())
	r.report.figure(work+": round trips under the table's lock", float64(far.syncs().locked)/float64(f.size), number, unbounded)
	r.cpu.add(work, used, f.size)
	_, err = f.remove(ctx)
	return err
}

const optionalFields = 12

// sparseRows gives every row other optional fields.
func sparseRows(rows, value int) string {
	var text strings.Builder
	for code := range rows {
		fmt.Fprintf(&text, "- {code: %d, revision: %d", code, value)
		for bit := range optionalFields {
			if (code*2731)>>bit&1 == 1 {
				fmt.Fprintf(&text, ", c%d: %d", bit, value)
			}
		}
		text.WriteString("}\n")
	}
	return text.String()
}

// countRoundTrips checks rows, and then changes them all.
func (r *rig) countRoundTrips(ctx context.Context, far *relay, rows int) error {
	progress("distant: round trips for %d rows", rows)
	d := dataset{ddl: "code integer PRIMARY KEY, revision integer", names: []string{"code"}}
	for bit := range optionalFields {
		d.ddl += fmt.Sprintf(", c%d integer", bit)
	}
	table, err := r.tableFor(ctx, d)
	if err != nil {
		return err
	}
	w := d.writer("sparse", table, &v1.RowSource{YAML: sparseRows(rows, 1)})
	if _, err := r.oneSync(ctx, "changed", func() error { return r.kube.Create(ctx, w) }); err != nil {
		return err
	}
	work := fmt.Sprintf("%d rows of as many shapes, %s away, ", rows, distance)
	if rows == 1 {
		work = fmt.Sprintf("One row, %s away, ", distance)
	}
	check, err := r.oneSync(ctx, "unchanged", func() error {
		return r.kube.Patch(ctx, w, mergePatch(`{"metadata":{"annotations":{%q:"now"}}}`, v1.SyncRequestedAtAnnotation))
	})
	if err != nil {
		return err
	}
	r.report.figure(work+"an idle check: round trips", float64(far.syncs().lastCheck.all), number, 4)
	r.report.figure(work+"an idle check: time", check.seconds, seconds, unbounded)
	write, err := r.oneSync(ctx, "changed", func() error {
		return r.kube.Patch(ctx, w, mergePatch(`{"spec":{"rows":{"yaml":%q}}}`, sparseRows(rows, 2)))
	})
	counted := far.syncs().lastWrite
	if err = errors.Join(err, r.expect(ctx, rows, "SELECT count(*) FROM "+table+" WHERE revision = 2")); err != nil {
		return err
	}
	r.report.figure(work+"an update: round trips", float64(counted.all), number, 8)
	r.report.figure(work+"an update: round trips under the table's lock", float64(counted.locked), number, 4)
	r.report.figure(work+"an update: time", write.seconds, seconds, unbounded)
	return r.discard(ctx, w)
}
