package postgres_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// use reads the ledger through the named pool, waiting out a lack of sessions as the controllers do.
func (db *database) use(name string, to endpoint.Endpoint, priority pool.Priority) error {
	for deadline := time.Now().Add(longWait); ; time.Sleep(20 * time.Millisecond) {
		lease, err := db.pools.Acquire(db.tb.Context(), name, to, 4, priority)
		if err == nil {
			_, err = new(ledger.AbandonedCounter).Count(db.tb.Context(), lease, "here", func(ledger.Owner) bool { return true })
			lease.Release()
		}
		if !errors.Is(err, pool.ErrBusy) || time.Now().After(deadline) {
			return err
		}
	}
}

// The server has exactly as many slots as the operator may take, so it refuses any login beyond the bound, however brief.
func TestOneServerUnderManyNamesNeverSeesMoreThanTheBound(t *testing.T) {
	t.Parallel()
	const bound, pools = 6, 24
	pg := ownServer(t, map[string]string{"max_connections": strconv.Itoa(bound), "superuser_reserved_connections": "0"})
	var logins []sandbox.Database
	for range 2 {
		login, err := pg.NewDatabase(t.Context())
		require.NoError(t, err)
		logins = append(logins, login)
	}
	db := &database{tb: t, pools: pool.Pools{MaxSessions: bound}}
	defer db.pools.CloseAll()

	var all sync.WaitGroup
	for i := range pools {
		login := logins[i%len(logins)]
		if i%3 > 0 {
			login = sandboxtest.NewRelay(t, login, sandboxtest.Forwarding).Database
		}
		login.SSLMode = []string{"disable", "prefer"}[i/2%2]
		to := endpointOf(t, login)
		all.Go(func() {
			for _, priority := range []pool.Priority{pool.Check, pool.Awaited, pool.Routine, pool.Awaited} {
				assert.NoError(t, db.use(fmt.Sprint(i), to, priority))
			}
		})
	}
	all.Wait()
	require.NotContains(t, pg.Logs(), "too many clients")
}

func TestIdleSessionsMakeRoomButNotOneThatIsLeased(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "")
	db.pools.MaxSessions = 2
	to := endpointOf(t, db.login)
	held := db.sharedLease(to, 1)
	defer held.Release()
	leased := db.query(operatorSessions)

	for i := range 5 {
		require.NoError(t, db.use(fmt.Sprint(i), to, pool.Awaited))
		require.Len(t, db.query(operatorSessions), 2)
		require.Subset(t, db.query(operatorSessions), leased)
	}
	last, err := db.lease("4", to, 4)
	require.NoError(t, err)
	defer last.Release()
	require.Eventually(t, func() bool {
		_, err := db.pools.Acquire(t.Context(), "late", to, 1, pool.Awaited)
		return errors.Is(err, pool.ErrNoRoom)
	}, longWait, time.Millisecond)
}

func TestACheckClosesItsSessionUnlessWritersUseIt(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "")
	to := endpointOf(t, db.login)
	require.NoError(t, db.use("db", to, pool.Check))
	require.Zero(t, db.pools.Usage()["db"].Idle)
	db.waitUntil("SELECT WHERE NOT EXISTS (" + operatorSessions + ")")

	require.NoError(t, db.use("db", to, pool.Awaited))
	require.NoError(t, db.use("db", to, pool.Check))
	require.Equal(t, 1, db.pools.Usage()["db"].Idle)
}

// keepCalling asks for a session of each login until the test ends.
func (db *database) keepCalling(t *testing.T, logins []sandbox.Database) (verdicts *atomic.Int64) {
	t.Helper()
	verdicts = new(atomic.Int64)
	var all sync.WaitGroup
	t.Cleanup(all.Wait)
	for i, login := range logins {
		to, priority := endpointOf(t, login), []pool.Priority{pool.Awaited, pool.Routine, pool.Check}[i%3]
		all.Go(func() {
			for told := false; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				_, err := db.pools.Acquire(t.Context(), fmt.Sprint("troubled", i), to, 4, priority)
				if !told && reasonOf(err) == v1.ReasonDatabaseUnavailable {
					told = assert.Contains(t, err.Error(), "did not answer")
					verdicts.Add(1)
				}
			}
		})
	}
	return verdicts
}

func TestMoreSilentServersThanSessionsHoldUpNoOtherConnection(t *testing.T) {
	t.Parallel()
	const bound, servers = 8, 24
	db := newDatabase(t, "")
	db.pools.MaxSessions = bound
	var logins []sandbox.Database
	var relays []*sandboxtest.Relay
	for range servers {
		relay := sandboxtest.NewRelay(t, db.login, sandboxtest.Silent)
		logins, relays = append(logins, relay.Database, relay.Database, relay.Database), append(relays, relay)
	}
	verdicts := db.keepCalling(t, logins)
	calls := func() (open, ended int64) {
		for _, relay := range relays {
			ended += relay.GivenUp.Load()
			open += relay.Ignored.Load() - relay.GivenUp.Load()
		}
		return open, ended
	}

	// Had the silent servers the sessions, a new connection could not log in before one of their calls had ended.
	tries := 0
	require.Eventually(t, func() bool {
		tries++
		open, before := calls()
		if open < servers {
			return false
		}
		assert.LessOrEqual(t, open, int64(2*servers), "each connection calls its server on its own")
		assert.NoError(t, db.use(fmt.Sprint("new", tries), endpointOf(t, db.login), pool.Check))
		_, after := calls()
		return after == before
	}, longWait, 20*time.Millisecond)
	require.Eventually(t, func() bool { return verdicts.Load() == int64(len(logins)) }, longWait, 20*time.Millisecond)
}

func TestASlowServersChecksLeaveRoomForOtherConnections(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "")
	db.pools.MaxSessions = 8
	slow := endpointOf(t, sandboxtest.NewRelay(t, db.login, sandboxtest.Forwarding).Database)
	// Checks that do not end take what they can get.
	for i := 0; ; {
		lease, err := db.pools.Acquire(t.Context(), fmt.Sprint("slow", i), slow, 4, pool.Check)
		if errors.Is(err, pool.ErrNoRoom) {
			require.Equal(t, 2, i)
			break
		}
		if !errors.Is(err, pool.ErrBusy) {
			require.NoError(t, err)
			t.Cleanup(lease.Release)
			i++
		}
	}
	require.NoError(t, db.use("writer", slow, pool.Awaited))
	require.NoError(t, db.use("elsewhere", endpointOf(t, db.login), pool.Check))
}

func TestAskingWhetherAServerAnswersLeavesNoComplaintInItsLog(t *testing.T) {
	t.Parallel()
	pg := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{TLS: true, Settings: map[string]string{"log_connections": "on"}})
	db := newDatabaseOn(t, pg, "")
	db.pools.MaxSessions = 8
	silent := sandboxtest.NewRelay(t, db.login, sandboxtest.Silent)
	db.keepCalling(t, []sandbox.Database{silent.Database})

	tries := 0
	require.Eventually(t, func() bool {
		tries++
		assert.NoError(t, db.use(fmt.Sprint(tries), endpointOf(t, db.login), pool.Check))
		log := pg.Logs()
		return strings.Count(log, "connection received") > strings.Count(log, "connection authorized")+2
	}, longWait, 20*time.Millisecond)
	for _, complaint := range []string{"could not", "incomplete", "invalid", "SSL error"} {
		require.NotContains(t, pg.Logs(), complaint)
	}
}
