package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// memoryPerWriter sets the manager's memory limit in benchScale, as the manual's advice on sizing does.
const memoryPerWriter = 20 << 10

// benchScale creates very many writers and restarts the manager, and does nothing else. It leaves the writers behind.
func benchScale(ctx context.Context, r *rig) error {
	table, err := r.newTable(ctx, studentColumns)
	if err != nil {
		return err
	}
	limit := max(512<<20, r.writers*memoryPerWriter)
	r.box.Operator.Options.Env = append(r.box.Operator.Options.Env, fmt.Sprint("MEMORY_LIMIT=", limit))
	if err := r.restart(ctx); err != nil {
		return err
	}
	many := fleet{kube: r.kube, table: table, size: r.writers, adjust: longInterval}
	stage := func(work string, do func() error) error {
		start := time.Now()
		if err := do(); err != nil {
			return err
		}
		work = fmt.Sprintf(work, many.size)
		took := time.Since(start).Seconds()
		peak, err := r.peakMemory()
		progress("%s: %s, %s", work, seconds(took), mebibytes(peak))
		r.report.figure(work, took, seconds, unbounded)
		r.report.figure(work+": peak memory, with a limit of "+mebibytes(float64(limit)), peak, mebibytes, unbounded)
		return err
	}
	if err := stage("Create %d writers", func() error { return r.createUnwatched(ctx, many) }); err != nil {
		return err
	}
	return stage("A restart, until %d writers are checked", func() error {
		err := r.restart(ctx)
		if err == nil {
			_, err = r.awaitSyncs(ctx, "unchanged", float64(many.size), scrapeGap(many.size))
		}
		return err
	})
}

// scrapeGap grows with the writers, as the cost of a scrape does.
func scrapeGap(writers int) time.Duration {
	return max(time.Second, time.Duration(writers)*50*time.Microsecond)
}

// createUnwatched learns from the manager's metrics when all writers are Ready, which costs less than watching them.
func (r *rig) createUnwatched(ctx context.Context, f fleet) error {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(f.size)*100*time.Millisecond)
	defer cancel()
	group, creating := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for n := 0; n < f.size && creating.Err() == nil; n++ {
		group.Go(func() error { return f.kube.Create(creating, f.writer(n)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	name := fmt.Sprintf(`postgreswriter_writers{phase=%q,reason=%q}`, v1.WriterSynced, v1.ReasonSynced)
	for scrapes := 0; ; scrapes++ {
		series, err := r.box.Operator.Series(ctx)
		if err != nil {
			return err
		}
		if int(series[name]) >= f.size {
			return r.expect(ctx, f.size, "SELECT count(*) FROM "+f.table)
		}
		if scrapes%12 == 0 {
			progress("%.0f of %d writers are Ready", series[name], f.size)
		}
		pause(ctx, scrapeGap(f.size))
	}
}
