package postgres_test

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // It is far below 2^63.
}

// peakHeapOf is the most that frequent collections find alive during work, beyond what was before. A slow machine can
// only make it miss a peak. It sees the whole process, so its callers run alone.
func peakHeapOf(work func()) (peak int64) {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	runtime.GC()
	before, done := liveHeap(), make(chan struct{})
	most := make(chan int64)
	go func() {
		for peak := before; ; peak = max(peak, liveHeap()) {
			select {
			case <-done:
				most <- peak
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	defer func() {
		close(done)
		peak = <-most - before
	}()
	work()
	return 0
}

func TestASyncExceedsItsFootprintByAQuarterAtMost(t *testing.T) {
	const size = 8000
	wide := strings.ReplaceAll(lines(16, "c%d,"), "\n", "")
	for name, c := range map[string]struct {
		ddl, key, header, row string
		rows                  int
		shared                []declared.Column
	}{
		"narrow":       {"id int PRIMARY KEY, v int", "id", "id,v", "%d,$", size, nil},
		"generated id": {"serial serial PRIMARY KEY, id int UNIQUE, v interval", "id", "id,v", "%d,$", size, nil},
		"wide": {
			strings.ReplaceAll(wide, ",", " interval,") + "id int PRIMARY KEY", "id", wide + "id", strings.Repeat("$,", 16) + "%d", size / 4, nil,
		},
		"lookups":     {"id int PRIMARY KEY, v int REFERENCES parents", "id", "id,v", `%d,"[$,%[1]d]"`, size / 2, nil},
		"long values": {"id int PRIMARY KEY, v text", "id", "id,v", "%d,$" + strings.Repeat("x", 1000) + "%[1]d", 900, nil},
		"long keys": {
			"id int, v int, tenant text, PRIMARY KEY (id, tenant)", "id,tenant", "id,v", "%d,$", size / 8,
			[]declared.Column{textColumn("tenant", strings.Repeat("x", 2000))},
		},
	} {
		db := newDatabase(t, "CREATE TABLE parents (id serial PRIMARY KEY, a int, b int); CREATE TABLE measured ("+c.ddl+")")
		w := db.writer("measured", "measured").key(strings.Split(c.key, ",")...)
		if name == "lookups" {
			db.exec("INSERT INTO parents (a, b) SELECT a, b FROM generate_series(1, 2) AS a, generate_series(0, $1::int) AS b", c.rows)
			w.lookingUpBy("v", "a", "b")
		}
		var declared, claims int64
		w.Columns, w.ReserveClaims = c.shared, func(bytes int64) error {
			claims = max(claims, bytes)
			return nil
		}
		measure := func(stage string, attempt func() (postgres.Outcome, error)) {
			declared, claims, w.Document = 0, 0, nil
			peak := peakHeapOf(func() {
				_, err := attempt()
				require.NoError(t, err)
			})
			t.Logf("%s, %s: %d KiB of %d + %d KiB", name, stage, peak>>10, declared>>10, claims>>10)
			const ofAnySync = 512 << 10
			assert.LessOrEqual(t, peak, (declared+claims)*5/4+ofAnySync, "%s, %s", name, stage)
		}
		for _, stage := range []struct{ name, prefix, value string }{{"insert", "", "1"}, {"update", "", "2"}, {"replace", "-1", "2"}} {
			text := c.header + "\n" + strings.ReplaceAll(lines(c.rows, strings.Replace(c.row, "%d", stage.prefix+"%d", 1)), "$", stage.value)
			measure(stage.name, func() (postgres.Outcome, error) {
				declared = w.parse(rows.CSV, text).Footprint()
				return w.trySync()
			})
		}
		measure("cleanup", w.tryCleanup)
	}
}

func TestASyncThatIsRefusedMemoryForClaimsLearnsItsWholeNeedAndWritesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", lines(100, "- {code: c%d}"))
	w.sync()
	errFull := errors.New("no memory")
	for name, attempt := range map[string]func(*writer) (postgres.Outcome, error){
		"prune": (*writer).trySync, "cleanup": (*writer).tryCleanup,
		"observe": func(w *writer) (postgres.Outcome, error) {
			w.Observe = true
			return w.trySync()
		},
		"successor": func(w *writer) (postgres.Outcome, error) {
			w.Owner.UID += "+"
			return w.trySync()
		},
	} {
		var asked int64
		refused := db.plansWriter("plans", "[{code: other}]")
		refused.ReserveClaims = func(bytes int64) error {
			if asked = bytes; bytes > ledger.ClaimsFootprint(10) {
				return fmt.Errorf("%w for %s", errFull, name)
			}
			return nil
		}
		_, err := attempt(refused)
		require.ErrorIs(t, err, errFull)
		require.InEpsilon(t, ledger.ClaimsFootprint(100), asked, .2, name)
		require.Zero(t, refused.writes, name)
	}
}
