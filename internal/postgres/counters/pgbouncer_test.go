//go:build pgbouncer

package counters_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestVersionsAreTheSameInEverySessionOfPgBouncer(t *testing.T) {
	db := withRows(t, sandboxtest.StartPostgres(t, sandbox.PostgresOptions{}), plain)
	bouncer, err := sandbox.StartPgBouncer(t.Context(), db)
	require.NoError(t, err)
	defer func() { require.NoError(t, bouncer.Close()) }()
	pooled, table := newReader(t, bouncer.Database), oidOf(t, db, "t")
	before := newReader(t, db).read(table)
	for range 5 {
		require.Equal(t, before, pooled.read(table))
	}
	require.NoError(t, db.Exec(t.Context(), "DELETE FROM t"))
	pooled.awaitChange(table, before[table])
}
