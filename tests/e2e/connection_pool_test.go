package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const operatorSessions = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'postgres-writer-operator'"

func TestRotationNeedsNoRestart(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, signedStudents)
	c, w := s.ownConnection(), s.writer("ann", student("a", "ann", ownDatabase, "interval: 1s"))
	w.synced()
	c.saves(s.db)

	// The password changes in the database first, and the Secret follows.
	s.db.Password = rand.Text()
	s.asSuperuser(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", s.db.User, s.db.Password))
	s.exec("SELECT pg_terminate_backend(pid) " + operatorSessions)
	w.fails(v1.ReasonAuthenticationFailed)
	c.reaches(v1.ConditionReady, v1.ReasonAuthenticationFailed)
	s.secret("db", login(s.db))
	w.synced()
	c.connected()
	c.saves(s.db)

	// The user changes too, and the old one still works: only the operator can end its sessions.
	next := s.memberLogin(rand.Text())
	s.secret("db", login(next))
	c.saves(next)
	s.awaitRows("SELECT DISTINCT usename "+operatorSessions, "("+next.User+")")
	s.exec("DELETE FROM students")
	s.awaitRows("SELECT country FROM students", "("+next.User+")")

	// A pool that no writer uses closes, although its connection stays.
	w.delete().gone()
	s.requireRows(allStudents)
	s.awaitRows("SELECT count(*) "+operatorSessions, "(0)")
}

// samplePeakSessions watches the operator's sessions until the returned function is called, which gives their peak.
func (s *scene) samplePeakSessions() (stop func() int) {
	conn, peak := s.session(), 0
	ctx, cancel := context.WithCancel(s.t.Context())
	var sampler errgroup.Group
	sampler.Go(func() error {
		for ctx.Err() == nil {
			var sessions int
			if err := conn.QueryRow(context.WithoutCancel(ctx), "SELECT count(*) "+operatorSessions).Scan(&sessions); err != nil {
				return err
			}
			peak = max(peak, sessions)
			time.Sleep(10 * time.Millisecond)
		}
		return nil
	})
	s.t.Cleanup(func() { _ = sampler.Wait() })
	return func() int {
		cancel()
		require.NoError(s.t, sampler.Wait())
		return peak
	}
}

func TestTwoHundredWritersAndFiveRotationsStayWithinThePool(t *testing.T) {
	t.Parallel()
	const writers, maxConnections = 200, 3
	s := newConnectedScene(t, signedStudents)
	c := s.ownConnection().patch(fmt.Sprintf("spec: {maxConnections: %d}", maxConnections))
	c.connected()
	stopSampling := s.samplePeakSessions()
	for i := range writers {
		s.writer(fmt.Sprint("w", i), student(fmt.Sprint(i), "ann", ownDatabase))
	}
	s.awaitRows("SELECT count(*) > 0 FROM students", "(t)")

	// Each rotation falls among syncs that write.
	for range 5 {
		next := s.memberLogin(rand.Text())
		s.exec("DELETE FROM students")
		s.secret("db", login(next))
		s.awaitRows("SELECT count(*) >= 10 FROM students WHERE country = '"+next.User+"'", "(t)")
	}
	s.awaitWriters(writers, v1.ReasonSynced)
	s.awaitRows("SELECT count(*) FROM students", fmt.Sprintf("(%d)", writers))
	c.serves(writers)

	s.removeWriters()
	s.awaitWriters(0, "")
	c.delete().gone()
	s.requireRows(allStudents)
	s.awaitRows("SELECT count(*) "+operatorSessions, "(0)")
	peak := stopSampling()
	t.Log("most sessions at once:", peak)
	require.Greater(t, peak, 1, "the pool was never shared out")
	require.LessOrEqual(t, peak, 2*maxConnections)
}

func TestALongQueueForAHealthyDatabaseIsNoFailure(t *testing.T) {
	t.Parallel()
	const writers = 10
	s := newConnectedScene(t, students+`
CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(2); RETURN NEW; END $$;
CREATE TRIGGER dawdle BEFORE INSERT ON students FOR EACH ROW EXECUTE FUNCTION dawdle()`)
	s.ownConnection().patch("spec: {maxConnections: 1}").connected()
	for i := range writers {
		s.writer(fmt.Sprint("w", i), student(fmt.Sprint(i), "ann", ownDatabase))
	}
	s.awaitWriters(writers, v1.ReasonSynced)
	require.Empty(t, s.warnings())
}

// It runs alone, so that its edits do not queue behind the writers of other tests.
func TestADeadOrSilentServerTakesNoWorkersFromOthers(t *testing.T) {
	suite.Alone(t)
	const moreThanWorkers = 20
	s := newConnectedScene(t, students)
	healthy := s.writer("healthy", student("a", "ann", ownDatabase))
	healthy.synced()
	dead, silent := sandboxtest.NewRelay(t, s.db, sandboxtest.Dead), sandboxtest.NewRelay(t, s.db, sandboxtest.Silent)
	troubled := s.neighbour()
	for name, server := range map[string]*sandboxtest.Relay{"dead": dead, "silent": silent} {
		c := troubled.pgConnection(name, login(server.Database), "sslMode: disable\nmaxConnections: 100")
		for i := range moreThanWorkers {
			troubled.writer(fmt.Sprint(name, i), student(fmt.Sprint(name, i), "bob", c.ref(), "interval: 2s"))
		}
	}
	troubled.awaitWriters(2*moreThanWorkers, v1.ReasonDatabaseUnavailable)
	pgConnection{troubled, "silent"}.reaches(v1.ConditionReady, v1.ReasonDatabaseUnavailable, "did not answer")

	// Were the workers waiting for the silent server, no edit could land before one of them gave up.
	edits := 0
	for range 3 {
		s.await(func() error {
			givenUp := silent.GivenUp.Load()
			if silent.Ignored.Load() == givenUp {
				return errors.New("nobody is calling the silent server")
			}
			edits++
			healthy.patch(renamedStudent("a", fmt.Sprint("edit-", edits))).synced()
			if silent.GivenUp.Load() > givenUp {
				return errors.New("every edit had to wait until a call to the silent server had ended")
			}
			return nil
		})
	}
	s.requireRows("SELECT name FROM students", fmt.Sprintf("(edit-%d)", edits))
	require.LessOrEqual(t, silent.Ignored.Load()-silent.GivenUp.Load(), int64(2), "one call at a time serves all its writers")

	dead.Become(sandboxtest.Forwarding)
	silent.Become(sandboxtest.Forwarding)
	writer{troubled, "dead0"}.synced()
	writer{troubled, "silent0"}.synced()
	troubled.retire()
	s.requireRows("SELECT id FROM students", "(a)")
}
