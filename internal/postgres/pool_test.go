package postgres_test

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
)

// eventuallyFails waits out the sessions and the verdict that the pool still has from better times.
func (w *writer) eventuallyFails(wanted func(*fault.Error) bool) *fault.Error {
	w.db.tb.Helper()
	for deadline := time.Now().Add(longWait); ; time.Sleep(20 * time.Millisecond) {
		_, err := w.trySync()
		if failure, ok := errors.AsType[*fault.Error](err); ok {
			if requireDiscreet(w.db.tb, *failure, w.login); wanted(failure) {
				return failure
			}
		}
		require.True(w.db.tb, time.Now().Before(deadline), "the last error was %v", err)
	}
}

func (w *writer) eventuallySyncs() {
	w.db.tb.Helper()
	require.EventuallyWithT(w.db.tb, func(c *assert.CollectT) {
		_, err := w.trySync()
		assert.NoError(c, err)
	}, longWait, 20*time.Millisecond)
}

func (db *database) sharedLease(to endpoint.Endpoint, size int) *pool.Lease {
	db.tb.Helper()
	lease, err := db.lease("shared", to, size)
	require.NoError(db.tb, err)
	return lease
}

// peakSessions runs twelve busy writers on one connection, calling meanwhile before each count of its sessions.
func peakSessions(db *database, size int, to *atomic.Pointer[endpoint.Endpoint], meanwhile func()) (peak int) {
	var syncs atomic.Int64
	var stop atomic.Bool
	var all sync.WaitGroup
	for i := range 12 {
		w := db.plansWriter(fmt.Sprint("w", i), fmt.Sprintf("[{code: c%d}]", i))
		all.Go(func() {
			for ; !stop.Load(); time.Sleep(time.Millisecond) {
				lease, err := db.pools.Acquire(db.tb.Context(), "shared", *to.Load(), size, pool.Awaited)
				if err == nil {
					_, err = postgres.Sync(db.tb.Context(), lease, w.Request)
					lease.Release()
					syncs.Add(1)
				}
				if err != nil && !errors.Is(err, pool.ErrBusy) && reasonOf(err) != v1.ReasonTableLocked {
					db.tb.Error(err)
					stop.Store(true)
				}
			}
		})
	}
	defer all.Wait()
	defer stop.Store(true)
	for samples := 0; (samples < 100 || syncs.Load() < 100) && !stop.Load(); samples++ {
		if samples < 100 {
			meanwhile()
		}
		peak = max(peak, len(db.query(operatorSessions)))
		time.Sleep(10 * time.Millisecond)
	}
	return peak
}

func TestPoolSessionsAreBoundedAndClosed(t *testing.T) {
	t.Parallel()
	const size = 3
	db := newDatabase(t, plansDDL)
	var to atomic.Pointer[endpoint.Endpoint]
	to.Store(new(endpointOf(t, db.login)))
	peak := peakSessions(db, size, &to, func() {})
	require.Positive(t, peak)
	require.LessOrEqual(t, peak, size)

	var logins []endpoint.Endpoint
	for range 5 {
		role, err := server.NewRole(t.Context(), db.login)
		require.NoError(t, err)
		require.NoError(t, server.Admin.Exec(t.Context(), "GRANT "+db.login.User+" TO "+role.User))
		logins = append(logins, endpointOf(t, role))
	}
	rotations := 0
	require.LessOrEqual(t, peakSessions(db, size, &to, func() {
		rotations++
		to.Store(&logins[rotations/3%len(logins)])
	}), 2*size)

	db.pools.Close("shared")
	db.waitUntil("SELECT WHERE NOT EXISTS (" + operatorSessions + ")")
}

func TestPoolLeasesOutliveRotationResizingAndClosing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	to, other := endpointOf(t, db.login), endpointOf(t, server.AdminOf(db.login))
	first, second := db.sharedLease(to, 2), db.sharedLease(to, 2)
	require.Contains(t, first.ServerVersion(), strconv.Itoa(server.Major))
	for _, next := range []struct {
		to   endpoint.Endpoint
		size int
	}{{to, 2}, {other, 2}, {other, 1}} {
		_, err := db.pools.Acquire(t.Context(), "shared", next.to, next.size, pool.Awaited)
		require.ErrorIs(t, err, pool.ErrBusy)
	}
	second.Release()
	second.Release()
	db.sharedLease(to, 2).Release()

	db.pools.Close("shared")
	_, err := postgres.Sync(t.Context(), first, db.plansWriter("plans", "[{code: free}]").Request)
	require.NoError(t, err)
	first.Release()
	db.waitUntil("SELECT WHERE NOT EXISTS (" + operatorSessions + ")")
}

func TestPoolOfASilentServerTiesUpNoCaller(t *testing.T) {
	t.Parallel()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	accepted := make(chan net.Conn, 100)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn
		}
	}()
	db := newDatabase(t, plansDDL)
	silent := db.login
	silent.Port = int(listener.Addr().(*net.TCPAddr).AddrPort().Port()) //nolint:errcheck // It was asked for as TCP.

	const size = 2
	for rotation := range 3 * size {
		silent.Password = fmt.Sprint("password-", rotation)
		_, err = db.pools.Acquire(t.Context(), "silent", endpointOf(t, silent), size, pool.Awaited)
		require.ErrorIs(t, err, pool.ErrBusy)
	}
	db.plansWriter("elsewhere", "[{code: free}]").sync()

	for ; errors.Is(err, pool.ErrBusy); time.Sleep(20 * time.Millisecond) {
		_, err = db.pools.Acquire(t.Context(), "silent", endpointOf(t, silent), size, pool.Awaited)
	}
	failure := requireFailure(t, err, v1.ReasonDatabaseUnavailable, "did not answer")
	require.True(t, failure.Unreachable)
	requireDiscreet(t, failure, silent)
	require.Less(t, len(accepted), 3*size, "logins that were replaced while they waited for a session were tried all the same")
	for len(accepted) > 0 {
		require.NoError(t, (<-accepted).Close())
	}
}

func TestPoolRecoversFromARestartOfTheServer(t *testing.T) {
	t.Parallel()
	pg := ownServer(t, nil)
	db := newDatabaseOn(t, pg, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()

	require.NoError(t, pg.Stop())
	for range 2 {
		failure := w.eventuallyFails(func(*fault.Error) bool { return true })
		require.Equal(t, v1.ReasonDatabaseUnavailable, failure.Reason)
		require.True(t, failure.Unreachable)
		require.False(t, failure.DatabaseMissing)
	}
	require.NoError(t, pg.Start(t.Context()))
	w.eventuallySyncs()
	require.Equal(t, 1, w.cleanup().Deleted)
}

func TestPoolReportsWhyItCannotLogIn(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	for _, scenario := range []struct {
		setup  string
		reason v1.Reason
		part   string
	}{
		{"ALTER ROLE %s PASSWORD 'another'", v1.ReasonAuthenticationFailed, "password"},
		{"ALTER ROLE %s NOLOGIN", v1.ReasonAuthenticationFailed, "may log in"},
		{"ALTER ROLE %s CONNECTION LIMIT 0", v1.ReasonDatabaseUnavailable, "too many connections"},
		{"REVOKE CONNECT ON DATABASE " + db.login.Name + " FROM PUBLIC, %s", v1.ReasonPermissionDenied, "CONNECT"},
	} {
		w := db.plansWriter("plans", "[]")
		w.login = db.newRole(mayWritePlans)
		require.NoError(t, server.Admin.Exec(t.Context(), fmt.Sprintf(scenario.setup, w.login.User)))
		failure := w.fails(scenario.reason, scenario.part)
		require.True(t, failure.Unreachable)
		require.False(t, failure.DatabaseMissing)
		requireDiscreet(t, failure, w.login)
	}
}

func TestPoolTakesACorrectedPasswordAtOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.login.Password = "mistyped"
	w.fails(v1.ReasonAuthenticationFailed)
	w.login = db.login
	w.sync()
}

func TestPoolKnowsADroppedDatabase(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	require.NoError(t, server.Admin.Exec(t.Context(), "DROP DATABASE "+db.login.Name+" WITH (FORCE)"))
	require.Equal(t, v1.ReasonDatabaseUnavailable, w.eventuallyFails(func(e *fault.Error) bool { return e.DatabaseMissing }).Reason)
}

func TestPoolLeavesAReadOnlyServerAsSoonAsThereIsAnother(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	db.pools.CloseAll()
	db.exec("ALTER DATABASE " + db.login.Name + " SET default_transaction_read_only = on")

	w.yaml("[]").Observe = true
	require.Equal(t, 1, w.sync().Deleted)
	w.Observe = false
	requireDiscreet(t, w.fails(v1.ReasonDatabaseUnavailable, "read-only"), db.login)
	w.cleanupFails(v1.ReasonDatabaseUnavailable, "read-only")

	// Sessions that are open stay read-only, as those to a demoted primary do.
	db.exec("ALTER DATABASE " + db.login.Name + " RESET default_transaction_read_only")
	require.Equal(t, 1, w.sync().Deleted)
}

func TestASecondRoutineSyncWaitsWhereAnEditDoesNot(t *testing.T) {
	t.Parallel()
	const size = 4
	db := newDatabase(t, "")
	to := endpointOf(t, db.login)
	edit := db.sharedLease(to, size)
	defer edit.Release()
	routine, err := db.pools.Acquire(t.Context(), "shared", to, size, pool.Routine)
	require.NoError(t, err)
	_, err = db.pools.Acquire(t.Context(), "shared", to, size, pool.Routine)
	require.ErrorIs(t, err, pool.ErrQueued)
	require.InDelta(t, 1, db.pools.Usage()["shared"].Routine, 0.01)
	another, err := db.pools.Acquire(t.Context(), "shared", to, size, pool.Awaited)
	require.NoError(t, err)
	defer another.Release()
	defer db.sharedLease(to, size).Release()
	_, err = db.pools.Acquire(t.Context(), "shared", to, size, pool.Awaited)
	require.ErrorIs(t, err, pool.ErrBusy, "a routine sync counts against the pool")

	routine.Release()
	require.Zero(t, db.pools.Usage()["shared"].Routine)
	routine, err = db.pools.Acquire(t.Context(), "shared", to, size, pool.Routine)
	require.NoError(t, err)
	routine.Release()
}
