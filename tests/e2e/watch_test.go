package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	watchedTable = "CREATE TABLE flags (name text PRIMARY KEY, state text CHECK (state <> 'bad'))"
	watchedFlags = "SELECT name, state FROM flags ORDER BY name"
)

// watchedFlag has an interval that no test waits for.
func watchedFlag(name string) string {
	return fmt.Sprintf("%s\ntable: flags\nwatch: true\ninterval: 24h\ncolumns: [{name: name, value: %s}, {name: state, value: dim}]",
		ownDatabase, name)
}

func TestAWatchedWriterNoticesDriftWithoutItsInterval(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, watchedTable)
	w := s.writer("dark", watchedFlag("dark"))
	w.synced()
	for _, drift := range []string{
		"UPDATE flags SET state = 'lit'", "TRUNCATE flags", "DROP TABLE flags; " + watchedTable, "DELETE FROM flags",
	} {
		s.exec(drift)
		s.awaitRows(watchedFlags, "(dark,dim)")
	}
	s.awaitEvent("dark", v1.ReasonDriftRepaired, "updated 1")

	w.patch("spec: {mode: Observe}").reaches(v1.ConditionReady, v1.ReasonObserved, "has the declared rows")
	s.exec("UPDATE flags SET state = 'lit'")
	w.reaches(v1.ConditionDrifted, v1.ReasonObserved, "update 1")
	s.requireRows(watchedFlags, "(dark,lit)")
	w.patch("spec: {mode: Enforce}").synced()
	w.delete().gone()
}

// It runs alone, to count the operator's syncs.
func TestTheOperatorsOwnWritesDoNotKeepWatchedWritersBusy(t *testing.T) {
	suite.Alone(t)
	s := newConnectedScene(t, watchedTable)
	good, bad := s.writer("good", watchedFlag("good")), s.writer("bad", watchedFlag("bad"))
	good.synced()
	bad.synced()
	bad.patch("spec: {columns: [{name: name, value: bad}, {name: state, value: bad}]}").fails(v1.ReasonConstraintViolation)
	s.exec("UPDATE flags SET state = 'lit' WHERE name = 'good'")
	s.awaitRows(watchedFlags, "(bad,dim)", "(good,dim)")

	// The failing writer's retries grow apart, and in a loop there would be no such gap.
	s.await(func() error {
		syncs := func() float64 {
			series := s.series()
			return series[`postgreswriter_pass_duration_seconds_count{result="unchanged"}`] +
				series[`postgreswriter_pass_duration_seconds_count{result="failed"}`]
		}
		before := syncs()
		time.Sleep(3 * time.Second)
		if more := syncs() - before; more > 0 {
			return fmt.Errorf("%v more syncs", more)
		}
		return nil
	})
	good.delete().gone()
	bad.delete().gone()
}

func TestADatabaseCanSleepOnceNothingIsWatchedAndTheIntervalsAreLong(t *testing.T) {
	t.Parallel()
	s := newSceneOn(t, box(t).Postgres)
	s.exec(watchedTable)
	relay := sandboxtest.NewRelay(t, s.db, sandboxtest.Forwarding)
	connection := s.pgConnection("db", login(relay.Database),
		"{interval: 2562047h, history: 1s, allow: {tables: [flags], namespaceSelector: {}}}")
	guest := &scene{t: t, namespace: newNamespace(t), db: s.db, schema: s.schema}
	writers := map[string]writer{"refused": guest.writer("refused", connection.ref()+watchedFlag("refused")[len(ownDatabase):])}
	for _, name := range []string{"suspended", "unwatched", "deleted"} {
		writers[name] = s.writer(name, watchedFlag(name))
	}
	for _, w := range writers {
		w.synced()
	}
	writers["suspended"].patch("spec: {suspend: true}")
	writers["unwatched"].patch("spec: {watch: false}")
	writers["deleted"].delete().gone()
	connection.patch("spec: {allow: null}")
	writers["refused"].fails(v1.ReasonNotAllowed)
	connection.serves(2)

	// A poll would keep its session open.
	s.awaitRows("SELECT count(*) "+operatorSessions, "(0)")
	relay.Become(sandboxtest.Silent)
	time.Sleep(3 * time.Second)
	require.Zero(t, relay.Ignored.Load(), "calls to the database")

	relay.Become(sandboxtest.Forwarding)
	connection.patch("spec: {interval: 1s}")
	s.awaitRows("SELECT count(*) FROM postgreswriter.history", "(0)")
	writers["suspended"].patch("spec: {suspend: false}")
	for _, name := range []string{"suspended", "unwatched", "refused"} {
		writers[name].delete().gone()
	}
}

func TestAConnectionIsCheckedAtItsInterval(t *testing.T) {
	t.Parallel()
	s := newSceneOn(t, box(t).Postgres)
	relay := sandboxtest.NewRelay(t, s.db, sandboxtest.Forwarding)
	connection := s.pgConnection("db", login(relay.Database), "interval: 1s")
	connection.connected()
	// Each check logs in anew. At the default interval, four would outlast the test's patience.
	want := relay.Calls() + 4
	s.await(func() error {
		if got := relay.Calls(); got < want {
			return fmt.Errorf("%d logins, want %d", got, want)
		}
		return nil
	})
}
