package endpoint_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func setEnvironment(t *testing.T, variables ...string) {
	t.Setenv("HOME", t.TempDir())
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func fromEnvironment(t *testing.T) endpoint.Endpoint {
	e, configured, err := endpoint.FromEnvironment()
	require.NoError(t, err)
	require.True(t, configured)
	return e
}

func TestThereIsNoDefaultConnectionUnlessAServerIsNamed(t *testing.T) {
	setEnvironment(t, "PGSSLMODE=require", "DATABASE_URL=", "PGHOST=")
	_, configured, err := endpoint.FromEnvironment()
	require.NoError(t, err)
	require.False(t, configured)
}

func TestTheDefaultConnectionFollowsLibpq(t *testing.T) {
	services := writeFile(t, t.TempDir(), "services", []byte("[own]\nhost=service\nuser=app\ndbname=orders\n"))
	for want, variables := range map[string][]string{
		"app@pg:5433/orders pw\n": {
			"PGHOST=pg\n", "PGPORT=5433\n", "PGUSER= app", "PGDATABASE=orders\n", "PGSSLMODE=require\n", "PGPASSWORD=pw\n",
		},
		"app@url:5432/orders pw":     {"DATABASE_URL=postgres://app@url/orders?schema=public&connection_limit=5\n", "PGHOST=pg", "PGPASSWORD=pw"},
		"app@/run/pg:5432/orders ":   {"DATABASE_URL=postgres://app@%2Frun%2Fpg/orders"},
		"app@first:1/orders ":        {"DATABASE_URL=postgres://app@first:1,[::1]:2/orders?target_session_attrs=primary"},
		"app@first:5432/orders ":     {"DATABASE_URL=postgres://app@first,second/orders"},
		"app@service:5432/orders pw": {"PGSERVICE=own", "PGSERVICEFILE=" + services, "PGHOST=pg", "PGPASSWORD=pw"},
	} {
		t.Run(want, func(t *testing.T) {
			setEnvironment(t, variables...)
			e := fromEnvironment(t)
			require.Equal(t, want, summary(t, e))
			require.Equal(t, e, fromEnvironment(t))
			require.Nil(t, e.Save(), "the operator's credentials must not reach a Secret")
			config, err := e.Config()
			require.NoError(t, err)
			require.Empty(t, config.RuntimeParams)
		})
	}
}

func TestAWrongEnvironmentIsRefusedWithoutQuotingIt(t *testing.T) {
	cases := map[string]string{
		"PGHOST=":                     "set PGHOST or DATABASE_URL",
		"PGSSLMODE=verify-ca":         "set PGSSLROOTCERT",
		"PGSSLROOTCERT=" + os.DevNull: "PEM certificates",
		"DATABASE_URL=canary":         "DATABASE_URL is not a PostgreSQL URI",
		"DATABASE_URL=postgres://canary:can/ary@canary":  "DATABASE_URL is not a well-formed URI",
		"DATABASE_URL=postgres://canary?schema=canary":   "parameter schema",
		"DATABASE_URL=postgres://canary?user=canary%00x": "DATABASE_URL or a PG* variable",
	}
	for name := range strings.FieldsSeq("PGPORT PGSERVICE PGSSLMODE PGSSLROOTCERT PGSSLCERT PGSSLKEY PGSSLCERTMODE PGCONNECT_TIMEOUT " +
		"PGTARGETSESSIONATTRS PGMINPROTOCOLVERSION PGCHANNELBINDING PGREQUIREAUTH PGHOSTADDR PGSSLCRL") {
		cases[name+"=canary"] = name
	}
	for variable, want := range cases {
		t.Run(variable, func(t *testing.T) {
			setEnvironment(t, "PGHOST=canary", "PGUSER=canary", "PGPASSWORD=canary", variable)
			_, configured, err := endpoint.FromEnvironment()
			require.True(t, configured)
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), canary)
		})
	}
}

func TestTheDefaultConnectionRereadsItsFiles(t *testing.T) {
	server, db := startPostgres(t, sandbox.PostgresOptions{TLS: true})
	dir := t.TempDir()
	setEnvironment(t, fmt.Sprintf("DATABASE_URL=postgres://%s@%s:%d/%s?sslmode=verify-full", db.User, db.Host, db.Port, db.Name),
		"PGPASSFILE="+writeFile(t, dir, "pgpass", []byte("*:*:*:*:old\n")),
		"PGSSLROOTCERT="+writeFile(t, dir, "ca.crt", newAuthority(t).PEM))
	e := fromEnvironment(t)
	_, err := login(e)
	require.ErrorContains(t, err, "unknown authority")

	writeFile(t, dir, "ca.crt", server.Authority.PEM)
	_, err = login(e)
	require.ErrorContains(t, err, "28P01")

	writeFile(t, dir, "pgpass", []byte("*:*:*:*:"+db.Password+"\n"))
	requireLogin(t, e, session{db.User, true})
}
