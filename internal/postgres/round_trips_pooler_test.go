//go:build pgbouncer

package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func TestASyncTakesAsFewRoundTripsBehindPgBouncer(t *testing.T) {
	t.Parallel()
	requireFewRoundTrips(t, func(db *database) {
		bouncer, err := sandbox.StartPgBouncer(db.tb.Context(), db.login)
		require.NoError(db.tb, err)
		db.tb.Cleanup(func() { assert.NoError(db.tb, bouncer.Close()) })
		db.login = bouncer.Database
	})
}
