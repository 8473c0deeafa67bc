package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// syncs is what the manager says of its syncs with one result.
type syncs struct {
	count, seconds float64
	// allocated is the bytes that the whole manager has allocated.
	allocated float64
}

func (r *rig) syncs(ctx context.Context, result string) (syncs, error) {
	series, err := r.box.Operator.Series(ctx)
	label := `{result="` + result + `"}`
	return syncs{
		count:     series["postgreswriter_pass_duration_seconds_count"+label],
		seconds:   series["postgreswriter_pass_duration_seconds_sum"+label],
		allocated: series["go_memstats_alloc_bytes_total"],
	}, err
}

// awaitSyncs scrapes seldom, so as to take little from what it waits for.
func (r *rig) awaitSyncs(ctx context.Context, result string, count float64, every time.Duration) (seen syncs, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err == nil && seen.count < count {
		pause(ctx, every)
		seen, err = r.syncs(ctx, result)
	}
	return seen, err
}

// oneSync measures the sync that start causes.
func (r *rig) oneSync(ctx context.Context, result string, start func() error) (syncs, error) {
	before, err := r.syncs(ctx, result)
	if err == nil {
		err = start()
	}
	if err != nil {
		return syncs{}, err
	}
	after, err := r.awaitSyncs(ctx, result, before.count+1, 500*time.Millisecond)
	if err == nil && after.count != before.count+1 {
		err = fmt.Errorf("%v syncs were %s, not one", after.count-before.count, result)
	}
	return syncs{count: 1, seconds: after.seconds - before.seconds, allocated: after.allocated - before.allocated}, err
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory is the most that the manager has had resident since its start, its program included.
func (r *rig) peakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.box.Operator.PID()))
	found := highWaterMark.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(errors.New("the manager's memory cannot be read; this needs Linux"), err)
	}
	kibibytes, err := strconv.ParseFloat(string(found[1]), 64)
	return kibibytes * 1024, err
}

// apiRequests counts the manager's requests since its start.
func (r *rig) apiRequests(ctx context.Context) (total float64, err error) {
	series, err := r.box.Operator.Series(ctx)
	for name, count := range series {
		if strings.HasPrefix(name, "rest_client_requests_total") {
			total += count
		}
	}
	return total, err
}

// apiWrites counts the operator's write requests, but for those to one resource.
func (r *rig) apiWrites(except string) (float64, error) {
	writes, err := r.box.Cluster.OperatorWrites()
	return float64(len(slices.DeleteFunc(writes, func(w sandbox.Write) bool { return w.Resource == except }))), err
}

// writesDuring counts API writes and bytes of WAL. Autovacuum, which would write some, rests meanwhile.
func (r *rig) writesDuring(ctx context.Context, work func() error) (api, wal float64, err error) {
	admin := r.box.Postgres.AdminOf(r.box.Database)
	each := func(statements ...string) (err error) {
		for _, statement := range statements {
			err = errors.Join(err, admin.Exec(ctx, statement))
		}
		return err
	}
	defer func() { err = errors.Join(err, each("ALTER SYSTEM RESET autovacuum", "SELECT pg_reload_conf()")) }()
	if err := each("ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()", "VACUUM", "CHECKPOINT"); err != nil {
		return 0, 0, err
	}
	read := func() (api, wal float64, err error) {
		api, err = r.apiWrites("leases")
		err = errors.Join(err, r.app.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8").Scan(&wal))
		return api, wal, err
	}
	apiBefore, walBefore, err := read()
	if err == nil {
		err = work()
	}
	if err != nil {
		return 0, 0, err
	}
	api, wal, err = read()
	return api - apiBefore, wal - walBefore, err
}
