package postgres_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/counters"
)

// The driver pings a session that has been idle for a second, which is just the time between two polls.
func TestAPollIsOneQueryAndNoPing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	wire := db.recordTraffic()
	lease, err := db.leaseAs(wire.login)
	require.NoError(t, err)
	defer lease.Release()
	var sent string
	for range 2 {
		wire.sent.take()
		_, err := counters.Read(t.Context(), lease, []uint32{1})
		require.NoError(t, err)
		sent = wire.sent.take()
		time.Sleep(1100 * time.Millisecond)
	}
	require.Contains(t, sent, "pg_stat_get_tuples_inserted")
	require.NotContains(t, sent, "-- ping")
}
