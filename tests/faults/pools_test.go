package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/pool"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// It runs before the parallel tests, because goleak sees the whole process.
func TestPoolsLeaveNoGoroutineOrSessionBehind(t *testing.T) {
	app := newApplication(t, sandboxtest.StartPostgres(t, sandbox.PostgresOptions{}))
	app.exec("SELECT")
	before := goleak.IgnoreCurrent()
	through := newProxy(t, app.owner)
	var pools pool.Pools
	use := func(uri string) error {
		to, err := endpoint.Resolve(endpoint.Source{Secret: map[string][]byte{"uri": []byte(uri)}})
		require.NoError(t, err)
		lease, err := pools.Acquire(app.ctx, "db", to, 2, pool.Awaited)
		if err != nil {
			return err
		}
		defer lease.Release()
		_, err = new(ledger.AbandonedCounter).Count(app.ctx, lease, "faults", func(ledger.Owner) bool { return true })
		return err
	}
	awaitFailure := func(uri, text string) {
		app.await(func() error {
			if err := use(uri); err == nil || !strings.Contains(err.Error(), text) {
				return errors.Join(fmt.Errorf("waiting for a failure with %q", text), err)
			}
			return nil
		})
	}

	login, mistyped := through.login, through.login
	mistyped.Password = "mistyped"
	for state, text := range map[network]string{severed: "broke", silent: "did not answer"} {
		app.await(func() error { return use(login.URL()) })
		through.become(state)
		awaitFailure(login.URL(), text)
		through.become(healthy)
		awaitFailure(mistyped.URL(), "password")
	}
	app.await(func() error { return use(login.URL()) })

	pools.CloseAll()
	app.awaitRows("SELECT state FROM " + operatorSessions)
	through.Stop()
	app.await(func() error { return goleak.Find(before) })
}
