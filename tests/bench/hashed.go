package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

const userColumns = "name text PRIMARY KEY, password text"

// hashedBench has a writer with the most hashed values, or a hundredth of -rows if that is less, at the default cost.
type hashedBench struct {
	*crowd
	values        int
	hashed, plain *v1.PostgresWriter
}

// benchHashed edits other writers before, during and after the first load, and then compares idle syncs.
func benchHashed(ctx context.Context, r *rig) (err error) {
	b := &hashedBench{crowd: &crowd{rig: r, age: 100, few: fleet{kube: r.kube, size: fewWriters}}}
	b.values = min(r.rows/100, declared.MaxHashedValues)
	var tables [3]error
	b.few.table, tables[0] = r.newTable(ctx, studentColumns)
	b.plain, tables[1] = b.users(ctx, "plain")
	b.hashed, tables[2] = b.users(ctx, "hashed")
	if err := errors.Join(tables[:]...); err != nil {
		return err
	}
	b.hashed.Spec.Hashed = []v1.HashedColumn{{Column: "password", Algorithm: v1.HashDjangoPBKDF2}}
	for _, step := range []func(context.Context) error{b.editAlone, b.editWhileHashing, b.editAlone, b.compareIdle} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	work := fmt.Sprintf("%d edits while %d values are hashed, against none: ", len(b.crowded), b.values)
	r.report.ratio(work+"median", b.crowded.median(), b.alone.median(), seconds, 2)
	r.report.ratio(work+"p99", b.crowded.quantile(.99), b.alone.quantile(.99), seconds, 2)
	return r.discard(ctx, b.hashed, b.plain)
}

func (b *hashedBench) users(ctx context.Context, name string) (*v1.PostgresWriter, error) {
	lines := []string{"name,password"}
	for n := range b.values {
		lines = append(lines, fmt.Sprintf("user%d,the password of user %[1]d", n))
	}
	table, err := b.newTable(ctx, userColumns)
	w := dataset{names: []string{"name"}}.writer(name, table, &v1.RowSource{CSV: strings.Join(lines, "\n")})
	// No sync may come unasked while one is measured.
	w.Spec.Interval = "24h"
	return w, err
}

// editWhileHashing counts only the edits that end before the hashed rows are there.
func (b *hashedBench) editWhileHashing(ctx context.Context) error {
	progress("hashing %d values", b.values)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := b.few.create(ctx)
	start, stored := time.Now(), 0
	err = errors.Join(err, b.kube.Create(ctx, b.hashed))
	for err == nil && stored == 0 {
		var edit samples
		if len(b.crowded) < b.edits {
			err = b.edit(ctx, b.few, &edit)
		} else {
			pause(ctx, time.Second)
		}
		err = errors.Join(err, b.app.QueryRow(ctx, "SELECT count(*) FROM "+b.hashed.Spec.Table).Scan(&stored))
		if stored == 0 {
			b.crowded = append(b.crowded, edit...)
		}
	}
	if err != nil {
		return err
	}
	b.report.figure(fmt.Sprintf("A first load of %d DjangoPBKDF2 hashes", b.values), time.Since(start).Seconds(), seconds, unbounded)
	_, err = b.few.remove(ctx)
	return errors.Join(err,
		b.expect(ctx, b.values, "SELECT count(*) FROM "+b.hashed.Spec.Table+" WHERE password LIKE 'pbkdf2_sha256$1000000$%'"))
}

func (b *hashedBench) compareIdle(ctx context.Context) error {
	const syncsPerRound = 3
	if _, err := b.oneSync(ctx, "changed", func() error { return b.kube.Create(ctx, b.plain) }); err != nil {
		return err
	}
	var hashed, plain costs
	for n := range b.rounds * syncsPerRound {
		request := mergePatch(`{"metadata":{"annotations":{%q:"%d"}}}`, v1.SyncRequestedAtAnnotation, n)
		for w, into := range map[*v1.PostgresWriter]*costs{b.hashed: &hashed, b.plain: &plain} {
			if err := b.record(ctx, into, "unchanged", func() error { return b.kube.Patch(ctx, w, request) }); err != nil {
				return err
			}
		}
	}
	work := fmt.Sprintf("An idle sync of %d hashed values, against plain ones", b.values)
	b.report.ratio(work, hashed.sync.median(), plain.sync.median(), seconds, 2)
	return nil
}
