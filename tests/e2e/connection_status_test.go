package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestAConnectionsStatusTellsItsStory(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	ann := s.writer("ann", student("a", "ann", "connectionRef: {name: late}"))
	ann.fails(v1.ReasonConnectionNotFound, "$NS/late")

	c := s.pgConnection("late", nil, "")
	object := c.reaches(v1.ConditionReconciling, v1.ReasonSourceNotFound, "Secret late")
	require.Equal(t, v1.ConnectionFailed, object.Status.Phase)
	require.Equal(t, kstatus.InProgressStatus, verdict(object))

	s.secret("late", login(s.db))
	object = c.connected()
	require.Equal(t, v1.ConnectionConnected, object.Status.Phase)
	require.Equal(t, kstatus.CurrentStatus, verdict(object))
	require.Len(t, object.Status.Conditions, 1)
	s.requireRows("SELECT split_part(current_setting('server_version'), ' ', 1)", "("+object.Status.ServerVersion+")")
	s.awaitEvent("late", v1.ReasonRecovered)
	ann.synced()

	bob := s.writer("bob", student("b", "bob", c.ref()))
	c.serves(2)
	bob.delete().gone()
	c.serves(1)

	object = c.patch("spec: {allow: {namespaceSelector: {}, tables: ['stud*']}}").reaches(v1.ConditionStalled, v1.ReasonInvalidSpec, "stud*")
	require.Equal(t, kstatus.FailedStatus, verdict(object))
	c.patch("spec: {allow: null}").connected()

	object = c.delete().inUse("$NS/ann")
	require.Equal(t, v1.ConnectionDeleting, object.Status.Phase)
	require.Equal(t, kstatus.TerminatingStatus, verdict(object))
	ann.delete().gone()
	c.gone()
}

func TestEachFailureOfAConnectionHasItsReasonAndShowsNothingOfTheSecret(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	hidden := func() string { return canary.Plant("x" + strings.ToLower(rand.Text())) }
	db, barred, crowded := s.memberLogin(hidden()), s.memberLogin(hidden()), s.memberLogin(hidden())
	closed := hidden()
	s.asSuperuser("CREATE DATABASE " + closed + " TEMPLATE template0")
	s.asSuperuser(fmt.Sprintf("REVOKE CONNECT ON DATABASE %s FROM PUBLIC; ALTER ROLE %s NOLOGIN; ALTER ROLE %s CONNECTION LIMIT 0",
		closed, barred.User, crowded.User))
	dead := sandboxtest.NewRelay(t, db, sandboxtest.Dead)

	failures := map[string]struct {
		secret map[string]string
		reason v1.Reason
		says   string
	}{
		"password":     {loginWith(db, "password", hidden()), v1.ReasonAuthenticationFailed, "user name or password"},
		"user":         {loginWith(db, "username", hidden()), v1.ReasonAuthenticationFailed, "user name or password"},
		"no-login":     {login(barred), v1.ReasonAuthenticationFailed, "may log in"},
		"database":     {loginWith(db, "dbname", hidden()), v1.ReasonDatabaseUnavailable, "no database of that name"},
		"no-connect":   {loginWith(db, "dbname", closed), v1.ReasonPermissionDenied, "CONNECT"},
		"crowded":      {login(crowded), v1.ReasonDatabaseUnavailable, "too many connections"},
		"dead":         {login(dead.Database), v1.ReasonDatabaseUnavailable, "cannot be reached"},
		"port":         {loginWith(db, "port", hidden()), v1.ReasonInvalidConnection, "key port"},
		"uri-as-host":  {loginWith(db, "host", db.URL()), v1.ReasonInvalidConnection, "key host"},
		"broken-uri":   {map[string]string{"uri": db.URL() + "&" + hidden()}, v1.ReasonInvalidConnection, "key uri"},
		"password-key": {loginWith(db, "password", "", "db-pass", db.Password), v1.ReasonInvalidConnection, "passwordKey"},
	}
	for name, failure := range failures {
		s.writer(name, student(name, "ann", s.pgConnection(name, failure.secret, "").ref()))
	}
	for name, failure := range failures {
		require.Equal(t, kstatus.InProgressStatus, verdict(pgConnection{s, name}.reaches(v1.ConditionReady, failure.reason, failure.says)), name)
		require.Empty(t, writer{s, name}.fails(failure.reason, failure.says).Finalizers, name)
		s.awaitEvent(name, failure.reason, failure.says)
	}

	// The host cannot be a canary, since the operator's own addresses have it too.
	shown := s.kubectl("get", "events,pgw,pgconn", "--output=json") + box(t).Operator.LogsAbout(s.namespace)
	require.NoError(t, canary.Search("an object, an event or the log", shown))
	require.NotContains(t, shown, db.Host)
	for series := range s.series() {
		require.NotContains(t, series, db.Address())
		require.NotContains(t, series, dead.Database.Address())
	}
	s.retire()
}
