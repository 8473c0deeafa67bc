//go:build pgbouncer

package faults

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func TestWritersWorkBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	app := newApplication(t, box(t).Postgres)
	bouncer, err := sandbox.StartPgBouncer(t.Context(), app.owner)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	s := newSceneThrough(app, bouncer.Database)
	s.prepare(edit)

	// The pooler has fewer sessions than the operator, and hands them round.
	const others = 8
	for i := range others {
		s.create(s.writer(fmt.Sprint("w", i), fmt.Sprintf("[{code: c%d}]", i)))
	}
	s.awaitReady()
	for i := range others {
		s.remove(fmt.Sprint("w", i))
	}
	s.awaitReady()
	s.requireRows("SELECT operation, count(*) FROM history GROUP BY 1 ORDER BY 1", "(DELETE,8)", "(INSERT,8)")
	s.exec("DELETE FROM history")

	// The pooler's next client inherits nothing.
	next, err := bouncer.Database.Connect(s.ctx)
	require.NoError(t, err)
	for range 4 {
		_, err = next.Exec(s.ctx, `DO $$ BEGIN
			ASSERT current_setting('lock_timeout') = '0' AND current_setting('statement_timeout') = '0', 'a setting is left';
			ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements), 'a prepared statement is left';
			ASSERT NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()), 'a lock is left';
		END $$`)
		require.NoError(t, err)
	}
	require.NoError(t, next.Close(s.ctx))

	// The pooler reports a wrong password, and a lack of room, in its own way.
	mistyped := bouncer.Database
	mistyped.Password += "-mistyped"
	require.NoError(t, kube(t).Update(s.ctx, s.credentials(mistyped)))
	s.awaitFailure(v1.ReasonAuthenticationFailed, "password")
	var crowd []*pgx.Conn
	for range sandbox.PgBouncerClients {
		s.await(func() error {
			conn, err := bouncer.Database.Connect(s.ctx)
			if err == nil {
				crowd = append(crowd, conn)
			}
			return err
		})
	}
	require.NoError(t, kube(t).Update(s.ctx, s.credentials(bouncer.Database)))
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "too many connections")
	for _, conn := range crowd {
		require.NoError(t, conn.Close(s.ctx))
	}
	s.awaitRecovery()

	held := s.hold(edit, inTransaction)
	bouncer.Kill()
	held.open()
	s.awaitFailure(v1.ReasonDatabaseUnavailable, "")
	s.requireRows(history)
	require.NoError(t, bouncer.Start(s.ctx))
	s.awaitRecovery()
	s.requireOnce(edit)

	// The pooler keeps its sessions under the name of their last client, and these are not the operator's to close.
	s.remove("plans")
	s.awaitReady()
	bouncer.Kill()
}
