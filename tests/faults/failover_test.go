package faults

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestWritersFollowAPromotedStandbyWhileTheOldPrimaryAnswers(t *testing.T) {
	t.Parallel()
	primary := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{})
	old := newApplication(t, primary)
	standby, err := primary.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Close()) })
	promoted := openApplication(t, standby, old.owner)
	service := sandboxtest.NewRelay(t, old.owner, sandboxtest.Forwarding)

	s := newSceneThrough(old, service.Database)
	s.prepare(edit)
	// At this interval the pool's sessions never idle long enough to close by themselves.
	s.patch("plans", `{"interval": "1s"}`)
	before := s.awaitReady()[0]

	old.exec("ALTER SYSTEM SET default_transaction_read_only = on")
	old.exec("SELECT pg_reload_conf()")
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "read-only")
	edit.request(s)
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "read-only")

	position := strings.Trim(old.rows("SELECT pg_current_wal_flush_lsn()")[0], "()")
	promoted.awaitRows("SELECT pg_last_wal_replay_lsn() >= '"+position+"'", "(t)")
	promoted.requireRows("SELECT pg_promote(true, 170)", "(t)")
	service.Redirect(promoted.owner)
	s.application = promoted

	require.Equal(t, before.Status.LedgerID, s.awaitRecovery()[0].Status.LedgerID)
	s.requireOnce(edit)
	old.requireRows(storedPlans, firstPlans...)
	old.awaitRows("SELECT state FROM " + operatorSessions)
}
