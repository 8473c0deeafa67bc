package sandbox_test

import (
	"crypto/tls"
	"os"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func queryText(t *testing.T, db sandbox.Database, sql string) (text string) {
	t.Helper()
	conn, err := db.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&text))
	return text
}

func TestPostgresKeepsItsDataAndPortAcrossARestart(t *testing.T) {
	pg := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{Settings: map[string]string{"max_connections": "17"}})
	db, err := pg.NewDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, db.Exec(t.Context(), `
		CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION pgcrypto;
		CREATE TABLE notes (body citext); INSERT INTO notes VALUES ('Été')`))

	require.NoError(t, pg.Stop())
	require.ErrorContains(t, db.Exec(t.Context(), "SELECT 1"), "connection refused")
	require.NoError(t, pg.Start(t.Context()))

	assert.Equal(t, "Été", queryText(t, db, "SELECT body::text FROM notes WHERE body = 'éTÉ'"))
	assert.Equal(t, "17", queryText(t, db, "SHOW max_connections"))
	assert.Equal(t, "2024-01-01 01:00:00", queryText(t, db, "SELECT ('2024-01-01Z'::timestamptz AT TIME ZONE 'Europe/Paris')::text"))
	major := queryText(t, db, "SELECT (current_setting('server_version_num')::int / 10000)::text")
	assert.Equal(t, strconv.Itoa(pg.Major), major)
	if want := os.Getenv("POSTGRES_VERSION"); want != "" {
		assert.Equal(t, want, major)
	}
}

func TestPostgresChecksPasswordsAndGrants(t *testing.T) {
	pg := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{})
	owner, err := pg.NewDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, owner.Exec(t.Context(), "CREATE TABLE notes (body text)"))
	guest, err := pg.NewRole(t.Context(), owner)
	require.NoError(t, err)

	require.NoError(t, pg.AdminOf(owner).Exec(t.Context(), "TABLE notes"))
	require.ErrorContains(t, guest.Exec(t.Context(), "TABLE notes"), "permission denied")
	guest.Password = "wrong"
	require.ErrorContains(t, guest.Exec(t.Context(), "SELECT 1"), "password authentication failed")
}

func TestPostgresServesTLSAndTakesClientCertificates(t *testing.T) {
	pg := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{CertificateRoles: []string{"app"}})
	require.NoError(t, pg.Admin.Exec(t.Context(), "CREATE ROLE app LOGIN"))
	plain := pg.Admin
	plain.SSLMode = "disable"
	require.ErrorContains(t, plain.Exec(t.Context(), "SELECT 1"), "no pg_hba.conf entry")

	app := pg.Admin
	app.Host, app.User, app.Password, app.SSLMode = "localhost", "app", "", "verify-full"
	config, err := pgx.ParseConfig(app.URL() + "&sslrootcert=" + pg.CAFile())
	require.NoError(t, err)
	_, err = pgx.ConnectConfig(t.Context(), config)
	require.ErrorContains(t, err, "requires a valid client certificate")

	pair, err := pg.Authority.ClientCertificate("app")
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	require.NoError(t, err)
	config.TLSConfig.Certificates = []tls.Certificate{certificate}
	conn, err := pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))
}

func TestAnUnsupportedPostgresVersionIsRefused(t *testing.T) {
	for _, version := range []string{"12", "19", "15.4", "latest"} {
		t.Setenv("POSTGRES_VERSION", version)
		_, err := sandbox.StartPostgres(t.Context(), sandbox.PostgresOptions{})
		require.ErrorContains(t, err, "give a major version from 13 to 18")
	}
}
