package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The races run in heats, so that the losers' retries do not pile up.
const (
	races    = 200
	heatSize = 20
)

func TestRacesGiveARowOneHolderAndLoseNoChild(t *testing.T) {
	t.Parallel()
	app := newApplication(t, box(t).Postgres)
	require.NoError(t, app.owner.Exec(app.ctx, `CREATE TABLE products (id int PRIMARY KEY, code text NOT NULL);
		CREATE TABLE orders (product_id int REFERENCES products ON DELETE CASCADE)`))
	s := newSceneThrough(app, app.owner)
	random, kept := rand.New(rand.NewPCG(1, 1)), 0
	spread := 500 * time.Millisecond
	delay := func() time.Duration { return time.Duration(random.Int64N(int64(spread))) }
	for first := 0; first < races; first += heatSize {
		ordered := s.raceDeletionsAgainstOrders(s.raceForRows(first), delay)
		// The orders are to land among the cleanups, so they follow how long those take on this machine.
		if kept += ordered; ordered > heatSize/2 {
			spread = min(spread*2, 8*time.Second)
		} else {
			spread /= 2
		}
	}
	t.Logf("the order came first in %d of %d races", kept, races)
}

// raceForRows starts two writers for each of a heat's rows, by different keys, and leaves only the winners.
func (s *scene) raceForRows(first int) (winners map[int]string) {
	s.t.Helper()
	// Half of the rows are there to be adopted, so that not even the primary key stands between the two.
	s.exec(fmt.Sprintf("INSERT INTO products SELECT i, 'c' || i FROM generate_series(%d, %d, 2) i", first, first+heatSize-1))
	var creations errgroup.Group
	for id := first; id < first+heatSize; id++ {
		for _, key := range []string{"id", "code"} {
			w := s.writer(fmt.Sprintf("row%d-by-%s", id, key), fmt.Sprintf("[{id: %d, code: c%[1]d}]", id))
			w.Spec.Table, w.Spec.Key, w.Spec.Columns, w.Spec.AdoptionPolicy = "products", []string{key}, nil, v1.AdoptionTakeOver
			creations.Go(func() error { return kube(s.t).Create(s.ctx, w) })
		}
	}
	require.NoError(s.t, creations.Wait())

	winners = map[int]string{}
	for _, w := range s.awaitReasons(v1.ReasonSynced, v1.ReasonRowConflict) {
		if verdict(w).Reason != string(v1.ReasonSynced) {
			s.remove(w.Name)
			continue
		}
		var id int
		_, err := fmt.Sscanf(w.Name, "row%d", &id)
		require.NoError(s.t, err)
		require.NotContains(s.t, winners, id, "both writers hold the row")
		winners[id] = w.Name
	}
	require.Len(s.t, winners, heatSize)
	require.Len(s.t, s.awaitReady(), heatSize)
	s.requireRows("SELECT count(*) FROM products UNION ALL SELECT count(*) FROM postgreswriter.claims",
		slices.Repeat([]string{fmt.Sprintf("(%d)", heatSize)}, 2)...)
	return winners
}

// raceDeletionsAgainstOrders returns how many orders came first, and leaves both tables empty.
func (s *scene) raceDeletionsAgainstOrders(writers map[int]string, nextDelay func() time.Duration) int {
	s.t.Helper()
	var race errgroup.Group
	accepted := make(chan string, len(writers))
	for id, name := range writers {
		delay := nextDelay()
		race.Go(func() error {
			if err := kube(s.t).Delete(s.ctx, &v1.PostgresWriter{ObjectMeta: s.meta(name)}); err != nil {
				return err
			}
			time.Sleep(delay)
			_, err := s.sessions.Exec(s.ctx, "INSERT INTO orders VALUES ($1)", id)
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == pgerrcode.ForeignKeyViolation {
				return nil
			}
			accepted <- name
			return err
		})
	}
	require.NoError(s.t, race.Wait())
	close(accepted)
	var ordered, blocked []string
	for name := range accepted {
		ordered = append(ordered, name)
	}
	for _, w := range s.awaitReasons(v1.ReasonRowReferenced) {
		blocked = append(blocked, w.Name)
	}
	require.ElementsMatch(s.t, ordered, blocked)
	require.Len(s.t, s.rows("TABLE orders"), len(ordered), "a deletion took an order with it")

	for _, name := range blocked {
		s.patch(name, `{"deletionPolicy": "Cascade"}`)
	}
	require.Empty(s.t, s.awaitReady())
	s.requireRows("TABLE products")
	return len(ordered)
}

func (s *scene) awaitReasons(reasons ...v1.Reason) []v1.PostgresWriter {
	s.t.Helper()
	return s.awaitWriters(strings.Trim(fmt.Sprint(reasons), "[]"), func(all []v1.PostgresWriter) bool {
		return !slices.ContainsFunc(all, func(w v1.PostgresWriter) bool { return !slices.Contains(reasons, v1.Reason(verdict(w).Reason)) })
	})
}
