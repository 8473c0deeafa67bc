package monitoring

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	synced   = `writers{phase="Synced",reason="Synced"}`
	inserted = `rows_written_total{action="insert"}`
	updated  = `rows_written_total{action="update"}`
	deleted  = `rows_written_total{action="delete"}`
	repaired = `drift_repaired_rows_total`
	changed  = `pass_duration_seconds_count{result="changed"}`
	failed   = `pass_duration_seconds_count{result="failed"}`

	abandoned         = `abandoned_rows{connection="default/db"}`
	inUse             = `pool_sessions{connection="default/db",state="in_use"}`
	idle              = `pool_sessions{connection="default/db",state="idle"}`
	blockedWriter     = `oldest_blocked_deletion_seconds{kind="PostgresWriter"}`
	blockedConnection = `oldest_blocked_deletion_seconds{kind="PostgresConnection"}`

	threePlans = "[{code: free, price: 0}, {code: pro, price: 9}, {code: team, price: 20}]"
	twoPlans   = "[{code: free, price: 0}, {code: pro, price: 12}]"
)

// gate holds every insert until the table gate has a row.
const gate = `
CREATE TABLE gate ();
CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NEW; END $$;
CREATE TRIGGER wait BEFORE INSERT ON plans FOR EACH ROW EXECUTE FUNCTION wait()`

func TestTheMetricsFollowTheLifeOfAWriter(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.shows(values{
		synced: 0, inserted: 0, updated: 0, deleted: 0, repaired: 0, changed: 0, failed: 0, abandoned: 0, inUse: 0,
		blockedWriter: 0, blockedConnection: 0, `connections{phase="Connected",reason="Connected"}`: 1, `pool_size{connection="default/db"}`: 3,
	})

	t.Log("the first sync holds a session until the database lets it go on")
	s.exec(gate)
	s.write("catalogue", "plans", threePlans, "")
	s.shows(values{`writers{phase="Pending",reason=""}`: 1, inUse: 1, inserted: 0})
	s.exec("INSERT INTO gate DEFAULT VALUES")
	s.shows(values{`writers{phase="Pending",reason=""}`: 0, synced: 1, inUse: 0, inserted: 3, changed: 1})
	s.reaches(idle, 1)
	assert.Positive(t, s.value(`pass_duration_seconds_sum{result="changed"}`))

	t.Log("an edit is not drift, and a change in SQL is")
	s.write("catalogue", "plans", twoPlans, "")
	s.shows(values{updated: 1, deleted: 1, repaired: 0, changed: 2})
	s.exec("LOCK plans; UPDATE plans SET price = 1 WHERE code = 'pro'; DELETE FROM plans WHERE code = 'free'")
	s.shows(values{inserted: 4, updated: 2, repaired: 2, changed: 3})

	t.Log("rest, a preview and a write that is rolled back count no rows")
	s.write("preview", "plans", "[{code: trial}]", "mode: Observe")
	s.exec("ALTER TABLE plans ADD CHECK (price >= 0)")
	s.write("refused", "plans", "[{code: good, price: 1}, {code: bad, price: -1}]", "")
	s.kubectl("create", "secret", "generic", "stale", "--from-literal=uri="+s.Database.URL(), "--from-literal=password="+canary)
	s.apply("PostgresConnection", "stale", "secretRef: {name: stale}")
	s.awaitSyncs("failed", 2)
	s.awaitSyncs("unchanged", 4)
	s.shows(values{
		synced: 1, `writers{phase="Observed",reason="Observed"}`: 1, `writers{phase="Failed",reason="ConstraintViolation"}`: 1,
		`connections{phase="Failed",reason="AuthenticationFailed"}`: 1, inserted: 4, updated: 2, deleted: 1, repaired: 2, changed: 3,
	})
	s.requireNoMention(canary, s.Database.Password, s.Database.User, s.Database.Name, "catalogue", "plans")
	s.kubectl("delete", "pgw/preview", "pgw/refused", "pgconn/stale")

	t.Log("a writer that is deleted in mode Observe abandons its rows")
	s.write("leaver", "plans", "[{code: legacy}]", "")
	s.shows(values{synced: 2})
	s.write("leaver", "plans", "[{code: legacy}]", "mode: Observe")
	s.kubectl("delete", "pgw/leaver")
	s.shows(values{abandoned: 1, synced: 1, deleted: 1})

	t.Log("a suspended writer blocks its own deletion, and its connection's")
	s.write("catalogue", "plans", twoPlans, "suspend: true")
	s.shows(values{`writers{phase="Suspended",reason="Suspended"}`: 1, blockedWriter: 0})
	s.requireBlockedSinceDeletion("pgw/catalogue", blockedWriter)
	s.shows(values{blockedConnection: 0})
	s.requireBlockedSinceDeletion("pgconn/db", blockedConnection)

	t.Log("no series outlives what it counts")
	s.write("catalogue", "plans", twoPlans, "suspend: false")
	s.shows(values{deleted: 3, synced: 0, blockedWriter: 0, blockedConnection: 0, `connections{phase="Deleting",reason="InUse"}`: 0})
	s.requireNoMention("default/db", "default/stale", "ConstraintViolation", "AuthenticationFailed")
}

func (s stage) requireBlockedSinceDeletion(object, metric string) {
	s.t.Helper()
	s.kubectl("delete", object, "--wait=false")
	s.reaches(metric, 1)
	asked, err := time.Parse(time.RFC3339, s.kubectl("get", object, "--output=jsonpath={.metadata.deletionTimestamp}"))
	require.NoError(s.t, err)
	least := time.Since(asked).Seconds()
	age := s.value(metric)
	require.GreaterOrEqual(s.t, age, least)
	require.LessOrEqual(s.t, age, time.Since(asked).Seconds())
}

func (s stage) requireNoMention(words ...string) {
	s.t.Helper()
	s.await(func(context.Context) error {
		for series := range s.series() {
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(series, word) }) {
				return fmt.Errorf("%s has one of %q", series, words)
			}
		}
		return nil
	})
}

func TestOnlyTheLeaderCountsSoThatReplicasCanBeSummed(t *testing.T) {
	t.Parallel()
	s := newStage(t, "--leader-elect")
	s.write("catalogue", "plans", threePlans, "")
	s.shows(values{synced: 1})
	replica := sandboxtest.StartOperator(t, s.Cluster, sandbox.OperatorOptions{Flags: []string{"--leader-elect"}, Replica: true})
	follower := stage{&sandbox.Sandbox{Operator: replica}, t}

	series := follower.series()
	require.NotEmpty(t, series)
	for name, value := range series {
		assert.NotRegexp(t, "^postgreswriter_(writers|connections)", name, "the alert for a missing leader relies on their absence")
		assert.False(t, strings.HasPrefix(name, "postgreswriter_") && value != 0, "%s would be counted twice", name)
	}

	require.NoError(t, s.Operator.Stop())
	follower.shows(values{synced: 1})
}
