package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	// watchedPerTable is the number of writers that one change wakes.
	watchedPerTable = 10
	watchedEdits    = 15
	quietTime       = 25 * time.Second
	busyTime        = time.Minute
)

// longInterval keeps periodic syncs out of a measurement.
func longInterval(_ int, w *v1.PostgresWriter) { w.Spec.Interval = "24h" }

// benchWatch has watched writers on many tables: first quiet ones, and then one in which a row is changed.
func benchWatch(ctx context.Context, r *rig) (err error) {
	tables := make([]string, r.burst/watchedPerTable)
	for i := range tables {
		if tables[i], err = r.newTable(ctx, studentColumns); err != nil {
			return err
		}
	}
	watched := fleet{kube: r.kube, size: r.burst, adjust: func(n int, w *v1.PostgresWriter) {
		longInterval(n, w)
		w.Spec.Watch, w.Spec.Table = true, tables[n%len(tables)]
	}}
	if _, err := watched.create(ctx); err != nil {
		return err
	}
	// Each first write wakes the table's other writers, and those checks outlast a large burst.
	ready := time.Now()
	awaitQuiet(ctx)
	work := fmt.Sprintf("%d watched writers on %d tables", watched.size, len(tables))
	r.report.figure(work+": from all Ready until the checks have ended", time.Since(ready).Seconds(), seconds, unbounded)
	pause(ctx, settling)
	if err := r.measureQuiet(ctx, work+", all quiet"); err != nil {
		return err
	}
	var repairs samples
	for n := 0; n < watchedEdits && err == nil; n++ {
		err = r.measureRepair(ctx, watched.writer(n), &repairs)
	}
	if err != nil {
		return err
	}
	r.report.figure("A watched row that is changed, until it is back: median", repairs.median(), seconds, 2)
	r.report.figure("A watched row that is changed, until it is back: longest", repairs.quantile(1), seconds, unbounded)
	_, err = watched.remove(ctx)
	return err
}

// measureQuiet counts the database's transactions, since a query outside any is one.
func (r *rig) measureQuiet(ctx context.Context, work string) error {
	// A session in another database does not count itself.
	admin, err := r.box.Postgres.Admin.Connect(ctx)
	if err != nil {
		return err
	}
	defer admin.Close(ctx)
	var rates samples
	var used cpuTimes
	const count, window = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = $1", quietTime / 5
	// The median leaves out autovacuum, a check of the connection, and counts that idle sessions report late.
	err = used.charge(func() (err error) {
		for range quietTime / window {
			var before, after float64
			err = errors.Join(err, admin.QueryRow(ctx, count, r.box.Database.Name).Scan(&before))
			pause(ctx, window)
			err = errors.Join(err, admin.QueryRow(ctx, count, r.box.Database.Name).Scan(&after))
			rates = append(rates, (after-before)/window.Seconds())
		}
		return err
	})
	r.report.figure(work+": queries a second", rates.median(), number, 1)
	r.cpu.add(work+": a second", used, int(quietTime.Seconds()))
	return err
}

// measureRepair edits as a person does in psql: in a session that stays open, at any moment between two polls, and not
// within a second of that session's last statement.
func (r *rig) measureRepair(ctx context.Context, w *v1.PostgresWriter, into *samples) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	person, err := r.box.Database.Connect(ctx)
	if err != nil {
		return err
	}
	defer person.Close(ctx)
	pause(ctx, time.Second+rand.N(time.Second))
	id := w.Namespace + "/" + w.Name
	// Preparing the statement would count as such a last one.
	changed, err := person.Exec(ctx, "UPDATE "+w.Spec.Table+" SET age = 0 WHERE id = $1", pgx.QueryExecModeSimpleProtocol, id)
	if err == nil && changed.RowsAffected() != 1 {
		err = fmt.Errorf("%s has no row %s", w.Spec.Table, id)
	}
	start := time.Now()
	for age := 0; err == nil && age == 0; {
		pause(ctx, 10*time.Millisecond)
		err = r.app.QueryRow(ctx, "SELECT age FROM "+w.Spec.Table+" WHERE id = $1", id).Scan(&age)
	}
	*into = append(*into, time.Since(start).Seconds())
	return err
}

// benchBusyTable has the application write all the time to one table with many watched writers.
func benchBusyTable(ctx context.Context, r *rig) error {
	table, err := r.newTable(ctx, studentColumns)
	if err != nil {
		return err
	}
	watched := fleet{kube: r.kube, table: table, size: r.burst, adjust: func(n int, w *v1.PostgresWriter) {
		longInterval(n, w)
		w.Spec.Watch = true
	}}
	if _, err := watched.create(ctx); err != nil {
		return err
	}
	before, err := r.syncs(ctx, "unchanged")
	for start := time.Now(); err == nil && time.Since(start) < busyTime; pause(ctx, 100*time.Millisecond) {
		_, err = r.app.Exec(ctx, "INSERT INTO "+table+" (id) VALUES (gen_random_uuid())")
	}
	after, afterErr := r.syncs(ctx, "unchanged")
	if err := errors.Join(err, afterErr); err != nil {
		return err
	}
	work := fmt.Sprintf("%d watched writers on a busy table: ", watched.size)
	r.report.figure(work+"share of a session", (after.seconds-before.seconds)/busyTime.Seconds(), number, .1)
	r.report.figure(work+"checks a second", (after.count-before.count)/busyTime.Seconds(), number, unbounded)
	_, err = watched.remove(ctx)
	return err
}
