package faults

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// outage is a fault that lasts until someone mends it, which raises no event in Kubernetes.
type outage struct {
	start, end func(*scene)
	reason     v1.Reason
	text       string
}

// administer runs statements in which %[1]s is the operator's role.
func administer(sql string) func(*scene) {
	return func(s *scene) { s.exec(fmt.Sprintf(sql, s.owner.User)) }
}

func turn(state network) func(*scene) { return func(s *scene) { s.proxy.become(state) } }

var (
	revokedGrant = outage{
		administer("REVOKE ALL ON plans FROM %s"), administer("GRANT ALL ON plans TO %s"), v1.ReasonPermissionDenied, "plans",
	}
	revokedLedger = outage{
		administer("REVOKE ALL ON postgreswriter.claims FROM %s"), administer("GRANT ALL ON postgreswriter.claims TO %s"),
		v1.ReasonLedgerUnavailable, "GRANT",
	}
	tooManyConnections = outage{
		administer("ALTER ROLE %s CONNECTION LIMIT 0; COMMIT; SELECT pg_terminate_backend(pid) FROM " + operatorSessions),
		administer("ALTER ROLE %s CONNECTION LIMIT -1"), v1.ReasonDatabaseUnavailable, "too many connections",
	}
	silence = outage{turn(silent), turn(healthy), v1.ReasonDatabaseUnavailable, "did not answer"}
)

func (o outage) strikes(t *testing.T, cs ...change) {
	t.Helper()
	for _, c := range cs {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.prepare(c)
			o.start(s)
			c.request(s)
			o.endure(s, c)
		})
	}
}

func (o outage) endure(s *scene, c change) {
	s.t.Helper()
	s.awaitFailure(o.reason, o.text)
	s.requireRows(history)
	o.end(s)
	s.awaitRecovery()
	s.requireOnce(c)
}

func TestARevokedGrantIsReportedAndOutlived(t *testing.T) {
	t.Parallel()
	revokedGrant.strikes(t, edit, deletion)
}

func TestARevokedGrantOnTheLedgerIsReportedAndOutlived(t *testing.T) {
	t.Parallel()
	revokedLedger.strikes(t, edit, deletion)
}

func TestTooManyConnectionsAreReportedAndOutlived(t *testing.T) {
	t.Parallel()
	tooManyConnections.strikes(t, edit, deletion)
}

// Each outage begins with the backoff at its cap. The test reads the waits from the log, so load cannot hide a long one.
func TestWritersRecoverFromTheLongestBackoff(t *testing.T) {
	t.Parallel()
	const promised = 25 * time.Second
	for name, o := range map[string]outage{"revoked grant": revokedLedger, "too many connections": tooManyConnections, "silence": silence} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.prepare(edit)
			// Failures of any kind add up, and these are the quickest.
			revokedGrant.start(s)
			edit.request(s)
			s.await(func() error {
				longest := s.longestRetryWait()
				if longest < promised*9/10 { // Jitter takes up to a tenth off.
					return fmt.Errorf("the longest wait so far is %s", longest)
				}
				return nil
			})
			o.start(s)
			revokedGrant.end(s)
			o.endure(s, edit)
			require.LessOrEqual(t, s.longestRetryWait(), promised)
		})
	}
}

var retryLine = regexp.MustCompile(`"msg":"Will retry".*"after":"([^"]+)"`)

// longestRetryWait is the longest that the operator has put off a failed writer of the namespace.
func (s *scene) longestRetryWait() (longest time.Duration) {
	s.t.Helper()
	for _, line := range retryLine.FindAllStringSubmatch(box(s.t).Operator.LogsAbout(s.namespace), -1) {
		wait, err := time.ParseDuration(line[1])
		require.NoError(s.t, err)
		longest = max(longest, wait)
	}
	return longest
}

func TestInADeadlockTheOperatorGivesWay(t *testing.T) {
	t.Parallel()
	// By default the operator's lock timeout ends the deadlock; with an eager detector, the server does.
	for _, detection := range []string{"1s", "10ms"} {
		t.Run(detection, func(t *testing.T) {
			t.Parallel()
			app := newApplication(t, box(t).Postgres)
			app.exec(fmt.Sprintf("ALTER ROLE %s SET deadlock_timeout = '%s'", app.owner.User, detection))
			require.NoError(t, app.owner.Exec(app.ctx, `CREATE TABLE totals AS SELECT 0 AS writes;
				CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE totals SET writes = writes + 1; RETURN NULL; END';
				CREATE TRIGGER tally AFTER INSERT OR UPDATE OR DELETE ON plans FOR EACH ROW EXECUTE FUNCTION tally()`))
			s := newSceneThrough(app, app.owner)
			s.prepare(edit)

			// The operator has a plan and is about to want the totals; the application has the totals and wants the plans.
			// Its own detector is off, since that strikes whoever happens to have waited for a second.
			rival := s.session("SET deadlock_timeout = '1h'; BEGIN; SELECT FROM totals FOR UPDATE")
			held := s.hold(edit, inTransaction)
			locked := make(chan error, 1)
			go func() {
				_, err := rival.Exec(s.ctx, "SELECT FROM plans FOR UPDATE")
				locked <- err
			}()
			s.awaitRows(fmt.Sprintf("SELECT cardinality(pg_blocking_pids(%d))", rival.PgConn().PID()), "(1)")
			held.open()
			require.NoError(t, <-locked)

			outage{end: func(*scene) { require.NoError(t, rival.Close(s.ctx)) }, reason: v1.ReasonTableLocked}.endure(s, edit)
		})
	}
}
