package e2e

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// keepLoggingIn plays an application that logs in for each request, and counts the operator's sessions on the whole server.
func keepLoggingIn(t *testing.T, app sandbox.Database) (stop func() (peak, logins, refusals int)) {
	var peak, logins, refusals int
	ctx, cancel := context.WithCancel(t.Context())
	lasting := context.WithoutCancel(ctx)
	watcher, err := app.Connect(ctx)
	require.NoError(t, err)
	var both errgroup.Group
	both.Go(func() error {
		defer watcher.Close(lasting)
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			var sessions int
			err := watcher.QueryRow(lasting, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'postgres-writer-operator'").
				Scan(&sessions)
			if err != nil {
				return err
			}
			peak = max(peak, sessions)
		}
		return nil
	})
	both.Go(func() error {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			logins++
			if app.Exec(lasting, "SELECT") != nil {
				refusals++
			}
		}
		return nil
	})
	t.Cleanup(func() { _ = both.Wait() })
	return func() (int, int, int) {
		cancel()
		require.NoError(t, both.Wait())
		return peak, logins, refusals
	}
}

// awaitConnections waits, for as long as there is progress, until the namespace has so many connections, all connected.
func (s *scene) awaitConnections(want int) {
	s.t.Helper()
	for closest := math.MaxInt; closest > 0; {
		s.await(func() error {
			time.Sleep(time.Second) // The list is long.
			var list v1.PostgresConnectionList
			if err := kube(s.t).List(s.t.Context(), &list, client.InNamespace(s.namespace)); err != nil {
				return err
			}
			got := len(list.Items)
			others := slices.DeleteFunc(list.Items, func(c v1.PostgresConnection) bool { return c.Status.Phase == v1.ConnectionConnected })
			distance := max(got-want, want-got) + len(others)
			if distance >= closest {
				return fmt.Errorf("there are %d connections, want %d; %d are not connected: %+v",
					got, want, len(others), others[:min(1, len(others))])
			}
			closest = distance
			return nil
		})
	}
}

func TestTwoHundredConnectionsLeaveTheServerToTheApplication(t *testing.T) {
	suite.Alone(t)
	const connections, writers, workersPlusFour = 200, 40, 16 + 4
	server := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{Settings: map[string]string{"max_connections": "100"}})
	s, other := newSceneOn(t, server), newSceneOn(t, server)
	s.exec(students)
	other.exec(students)
	// One server, by several names, addresses, databases and roles.
	named := s.db
	named.Host = "localhost"
	ways := []sandbox.Database{s.db, other.db, named, sandboxtest.NewRelay(t, other.db, sandboxtest.Forwarding).Database}
	for i, way := range ways {
		s.secret(fmt.Sprint("way", i), login(way))
	}
	stopSampling := keepLoggingIn(t, s.db)

	// The operator finds them all at its start, which is the worst case.
	start := stopOperator(t)
	for i := range connections {
		s.pgConnection(fmt.Sprint("c", i), nil, fmt.Sprintf("secretRef: {name: way%d}", i%len(ways)))
	}
	start()
	s.awaitConnections(connections)

	// Writers leave idle sessions in more pools than there is room for, and then clean up with the saved credentials.
	for i := range writers {
		s.writer(fmt.Sprint("w", i), student(fmt.Sprint(i), "ann", pgConnection{s, fmt.Sprint("c", i)}.ref()))
	}
	s.awaitWriters(writers, v1.ReasonSynced)
	require.Empty(t, s.warnings(), "a wait was reported as a failure")
	for i := range ways {
		s.removeSecret(fmt.Sprint("way", i))
	}
	s.removeWriters()
	s.awaitWriters(0, "")
	s.requireRows(allStudents)
	other.requireRows(allStudents)

	peak, logins, refusals := stopSampling()
	t.Logf("most sessions at once: %d; %d of the application's %d logins were refused", peak, refusals, logins)
	sandboxtest.DeleteAll(t, kube(t), s.namespace, &v1.PostgresConnectionList{})
	s.awaitConnections(0)
	require.Positive(t, peak)
	require.LessOrEqual(t, peak, workersPlusFour)
	require.Zero(t, refusals)
}

func TestAnUnknownErrorIsLoggedAndBlamedOnNeitherServer(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	w := s.writer("ann", student("a", "ann", ownDatabase, "interval: 1s"))
	w.synced()
	s.exec(`UPDATE postgreswriter.targets SET key_columns = json_build_object('was', key_columns)`)
	w.fails("InternalError", "the operator's log has the cause")
	require.Contains(t, box(t).Operator.LogsAbout(s.namespace), "json.UnmarshalTypeError")
	s.ownConnection().connected()

	s.exec(`UPDATE postgreswriter.targets SET key_columns = key_columns::json -> 'was'`)
	w.synced()
}
