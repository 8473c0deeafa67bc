package postgres_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// defaultConnection leads to the database through the addresses, with a query of parameters.
func (db *database) defaultConnection(t *testing.T, addresses, query string) endpoint.Endpoint {
	t.Helper()
	t.Setenv("DATABASE_URL", fmt.Sprintf("postgres://%s:%s@%s/%s?%s", db.login.User, db.login.Password, addresses, db.login.Name, query))
	to, _, err := endpoint.FromEnvironment()
	require.NoError(t, err)
	return to
}

func TestTheSecondHostServesWhileTheFirstIsSilent(t *testing.T) {
	db := newDatabase(t, plansDDL)
	first := sandboxtest.NewRelay(t, db.login, sandboxtest.Silent)
	to := db.defaultConnection(t, first.Database.Address()+","+db.login.Address(), "")

	// The second sync runs inside the first, and so has to open a session of its own.
	outer, inner := db.sharedLease(to, 2), db.sharedLease(to, 2)
	defer outer.Release()
	defer inner.Release()
	w := db.plansWriter("outer", "[{code: free}]")
	w.BeforeWrite = func(ctx context.Context, _ bool) error {
		_, err := postgres.Sync(ctx, inner, db.plansWriter("inner", "[]").Request)
		return err
	}
	_, err := postgres.Sync(t.Context(), outer, w.Request)
	require.NoError(t, err)
	db.requireRows(storedCodes, "(free)")
	require.Len(t, db.query(operatorSessions), 2)
	require.EqualValues(t, 1, first.Ignored.Load(), "a sync waited for the silent host")
}

func TestTheDefaultConnectionLogsInWithOtherDriversParameters(t *testing.T) {
	db := newDatabase(t, "CREATE SCHEMA app; CREATE TABLE app.plans (code text PRIMARY KEY)")
	lease := db.sharedLease(db.defaultConnection(t, db.login.Address(),
		"gssencmode=disable&load_balance_hosts=random&serverVersion=16&charset=utf8&sslnegotiation=postgres&search_path=app"), 1)
	defer lease.Release()
	outcome, err := postgres.Sync(t.Context(), lease, db.plansWriter("plans", "[{code: free}]").Request)
	require.NoError(t, err)
	require.Equal(t, "app.plans", outcome.Table)
}

func TestAParameterThatTheServerCannotMeetIsNamed(t *testing.T) {
	db := newDatabase(t, "")
	for query, part := range map[string]string{
		"no_such_setting=canary":                "parameter no_such_setting",
		"work_mem=canary&search_path=app":       "parameter work_mem",
		"log_statement=all":                     "parameter log_statement",
		"options=-c%20canary%3Dcanary":          "parameter options",
		"options=--canary":                      "parameter options",
		"sslnegotiation=direct&sslmode=require": "sslnegotiation",
		"channel_binding=require":               "channel_binding",
		"require_auth=md5":                      "require_auth",
		"sslcertmode=require":                   "sslcertmode",
		"target_session_attrs=standby":          "target_session_attrs",
	} {
		t.Run(query, func(t *testing.T) {
			_, err := db.lease("default", db.defaultConnection(t, db.login.Address(), query), 1)
			var failure *fault.Error
			require.ErrorAs(t, err, &failure)
			require.Contains(t, failure.Message, part)
			require.NotContains(t, failure.Message+failure.Cause, "canary")
			requireDiscreet(t, *failure, db.login)
		})
	}
}
