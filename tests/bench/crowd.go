package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fewWriters = 10
	// betweenEdits lets each edit's status be written before the next is made.
	betweenEdits = 30 * time.Millisecond
	// settling outlasts the delay after which a connection's status follows its writers.
	settling = 12 * time.Second
	restTime = 20 * time.Second
)

// crowd is the operator with many writers present.
type crowd struct {
	*rig
	few, many fleet
	// age is the value of the latest edit.
	age int
	// These are latencies of edits.
	alone, crowded, resyncing samples
}

// benchCrowd edits the few writers both before and after the many, in place of interleaving.
func benchCrowd(ctx context.Context, r *rig) error {
	table, err := r.newTable(ctx, studentColumns)
	if err != nil {
		return err
	}
	c := &crowd{rig: r, age: 100, few: fleet{kube: r.kube, table: table, size: fewWriters}}
	c.many = fleet{kube: r.kube, table: table, size: r.writers}
	steps := []func(context.Context) error{c.editAlone, c.gather, c.editCrowded, c.rest, c.editResyncing, c.disperse, c.editAlone}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, state := range []struct {
		name string
		samples
	}{{"", c.crowded}, {" in a restart's resync", c.resyncing}} {
		work := fmt.Sprintf("An edit among %d writers%s, against %d writers: ", r.writers, state.name, fewWriters)
		r.report.ratio(work+"median", state.median(), c.alone.median(), seconds, unbounded)
		r.report.ratio(work+"p99", state.quantile(.99), c.alone.quantile(.99), seconds, 2)
	}
	return nil
}

func (c *crowd) editAlone(ctx context.Context) error {
	_, err := c.few.create(ctx)
	for n := 0; n < (c.edits+1)/2 && err == nil; n++ {
		err = c.edit(ctx, c.few, &c.alone)
	}
	if err == nil {
		_, err = c.few.remove(ctx)
	}
	return err
}

func (c *crowd) gather(ctx context.Context) error {
	progress("creating %d writers", c.many.size)
	// The connection's status is written every few seconds, not for each writer.
	before, err := c.apiWrites("postgresconnections")
	if err == nil {
		_, err = c.many.create(ctx)
	}
	after, afterErr := c.apiWrites("postgresconnections")
	c.report.figure("API writes for each new writer", (after-before)/float64(c.many.size), number, 2)
	err = errors.Join(err, afterErr)
	pause(ctx, settling)
	return err
}

func (c *crowd) editCrowded(ctx context.Context) (err error) {
	for n := 0; n < c.edits && err == nil; n++ {
		err = c.edit(ctx, c.many, &c.crowded)
	}
	pause(ctx, settling)
	return err
}

func (c *crowd) rest(ctx context.Context) error {
	var running, restarted, resync float64
	api, wal, err := c.writesDuring(ctx, func() (err error) {
		pause(ctx, restTime)
		if running, err = c.peakMemory(); err != nil {
			return err
		}
		start := time.Now()
		if err := c.restart(ctx); err != nil {
			return err
		}
		if _, err := c.awaitSyncs(ctx, "unchanged", float64(c.many.size), time.Second); err != nil {
			return err
		}
		resync = time.Since(start).Seconds()
		restarted, err = c.peakMemory()
		return err
	})
	c.report.figure("At rest and in a restart: API writes", api, number, 0)
	c.report.figure("At rest and in a restart: bytes of WAL", wal, number, 0)
	c.report.figure(fmt.Sprintf("A restart, until %d writers are checked", c.many.size), resync, seconds, unbounded)
	c.report.figure(fmt.Sprintf("Peak memory, creating %d writers", c.many.size), running, mebibytes, 150<<20)
	c.report.figure(fmt.Sprintf("Peak memory, restarting with %d writers", c.many.size), restarted, mebibytes, 150<<20)
	return err
}

// editResyncing edits from a restart's first sync to its last, and restarts until it has enough edits.
func (c *crowd) editResyncing(ctx context.Context) error {
	const editsPerScrape = 20
	for len(c.resyncing) < c.edits {
		if err := c.restart(ctx); err != nil {
			return err
		}
		seen, err := c.awaitSyncs(ctx, "unchanged", 1, 100*time.Millisecond)
		for first := true; err == nil && (first || seen.count < .9*float64(c.many.size)); first = false {
			for n := 0; n < editsPerScrape && err == nil; n++ {
				err = c.edit(ctx, c.many, &c.resyncing)
			}
			if err == nil {
				seen, err = c.syncs(ctx, "unchanged")
			}
			if len(c.resyncing) >= c.edits {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *crowd) disperse(ctx context.Context) error {
	progress("deleting %d writers", c.many.size)
	_, err := c.many.remove(ctx)
	pause(ctx, settling)
	return err
}

// edit measures from the request until the application can read the new value.
func (c *crowd) edit(ctx context.Context, f fleet, into *samples) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const stride = 7919 // A prime, to reach writers all over the queue.
	c.age++
	w, start := f.writer(c.age*stride%f.size), time.Now()
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/columns/2/value","value":"%d"}]`, c.age)
	err := c.kube.Patch(ctx, w, client.RawPatch(types.JSONPatchType, patch))
	for age := 0; err == nil && age != c.age; {
		time.Sleep(time.Millisecond)
		err = c.app.QueryRow(ctx, "SELECT age FROM "+f.table+" WHERE id = $1", w.Namespace+"/"+w.Name).Scan(&age)
	}
	*into = append(*into, time.Since(start).Seconds())
	pause(ctx, betweenEdits)
	return errors.Join(err, ctx.Err())
}
