package postgres_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func (db *database) beforeEachInsert(statement string) {
	db.tb.Helper()
	db.exec(`CREATE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + statement + `; RETURN NEW; END $$;
		CREATE TRIGGER react BEFORE INSERT ON plans FOR EACH ROW EXECUTE FUNCTION react()`)
}

func TestASyncThatRunsOutOfTimeOrIsStoppedDoesNotBlameTheServer(t *testing.T) {
	t.Parallel()
	for part, limit := range map[string]func(context.Context) (context.Context, context.CancelFunc){
		"ran out of time": func(ctx context.Context) (context.Context, context.CancelFunc) {
			return context.WithTimeout(ctx, time.Second)
		},
		"was interrupted": func(ctx context.Context) (context.Context, context.CancelFunc) {
			ctx, cancel := context.WithCancel(ctx)
			time.AfterFunc(time.Second, cancel)
			return ctx, cancel
		},
	} {
		db := newDatabase(t, plansDDL)
		db.beforeEachInsert("PERFORM pg_sleep(25)")
		lease, err := db.leaseAs(db.login)
		require.NoError(t, err)
		ctx, cancel := limit(t.Context())
		_, err = postgres.Sync(ctx, lease, db.plansWriter("plans", "[{code: free}]").Request)
		cancel()
		lease.Release()
		require.False(t, requireFailure(t, err, v1.ReasonDatabaseError, part).Unreachable)
	}
}

func TestAnUnknownErrorDoesNotBlameTheServerAndItsCauseHoldsNoValue(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	sessions := db.query(operatorSessions)
	db.exec(`UPDATE postgreswriter.targets SET key_columns = '[{"name": "code", "number": 31415.9265}]'`)

	failure := w.refuses("InternalError", "the operator's log has the cause")
	require.False(t, failure.Unreachable)
	require.Contains(t, failure.Cause, "*json.UnmarshalTypeError")
	require.Regexp(t, `last statement: \w+\.go:\d+`, failure.Cause)
	require.NotContains(t, failure.Message+failure.Cause, "31415")
	require.Equal(t, sessions, db.query(operatorSessions), "a healthy session was closed")
}

func TestAnAnswerPastTheLimitIsNamed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	db.beforeEachInsert("RAISE NOTICE '%', repeat('x', 65 << 20)")
	require.False(t, db.plansWriter("plans", "[{code: free}]").fails(v1.ReasonDatabaseError, "more than 64 MiB").Unreachable)
}

func TestAnOperatorThatIsTooSlowForItsTransactionSaysSo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	w := db.plansWriter("plans", "[{code: free}]")
	w.sync()
	w.BeforeWrite = func(context.Context, bool) error {
		db.waitUntil("SELECT FROM pg_sleep(0.2) WHERE NOT EXISTS (" + operatorSessions + ")")
		return nil
	}
	require.False(t, w.yaml("[]").fails(v1.ReasonDatabaseError, "the operator took more than 20s").Unreachable)
}

func TestALackOfTLSIsBlamedOnlyWhereItIsRequired(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(db.login.Host, "0"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	// It declines TLS as a server without it does, and breaks off a login.
	go func() {
		request, _ := (&pgproto3.SSLRequest{}).Encode(nil)
		for call, err := listener.Accept(); err == nil; call, err = listener.Accept() {
			start := make([]byte, len(request))
			if _, err := io.ReadFull(call, start); err == nil && bytes.Equal(start, request) {
				_, _ = io.WriteString(call, "N")
			}
			_ = call.Close()
		}
	}()
	for mode, cause := range map[string]string{"require": "does not offer TLS", "prefer": "the connection to it broke"} {
		w := db.plansWriter("plans", "[{code: free}]")
		w.login.Port, w.login.SSLMode = int(netip.MustParseAddrPort(listener.Addr().String()).Port()), mode
		w.fails(v1.ReasonDatabaseUnavailable, cause)
	}
}
