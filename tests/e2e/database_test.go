package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// session connects as the application would. It ends with the test.
func (s *scene) session() *pgx.Conn {
	s.t.Helper()
	conn, err := s.db.Connect(s.t.Context())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(s.t.Context(), s.expand("SET search_path = $SCHEMA, public; SET TimeZone = 'UTC'"))
	require.NoError(s.t, err)
	return conn
}

func (s *scene) exec(sql string) {
	s.t.Helper()
	conn := s.session()
	defer func() { _ = conn.Close(s.t.Context()) }()
	_, err := conn.Exec(s.t.Context(), s.expand(sql))
	require.NoError(s.t, err)
}

// query returns each row as PostgreSQL prints a record, such as (1,free).
func (s *scene) query(sql string) []string {
	s.t.Helper()
	conn := s.session()
	defer func() { _ = conn.Close(s.t.Context()) }()
	return s.queryIn(conn, sql)
}

func (s *scene) queryIn(conn *pgx.Conn, sql string) []string {
	s.t.Helper()
	result, err := conn.Query(s.t.Context(), "SELECT q::text FROM ("+s.expand(sql)+") AS q")
	require.NoError(s.t, err)
	lines, err := pgx.CollectRows(result, pgx.RowTo[string])
	require.NoError(s.t, err)
	return lines
}

func (s *scene) compareRows(sql string, got, want []string) error {
	if !slices.EqualFunc(got, want, func(g, w string) bool { return g == s.expand(w) }) {
		return fmt.Errorf("%s\n  gave %q\n  want %q", sql, got, want)
	}
	return nil
}

func (s *scene) requireRows(sql string, want ...string) {
	s.t.Helper()
	require.NoError(s.t, s.compareRows(sql, s.query(sql), want))
}

func (s *scene) awaitRows(sql string, want ...string) {
	s.t.Helper()
	conn := s.session()
	defer func() { _ = conn.Close(s.t.Context()) }()
	s.await(func() error { return s.compareRows(sql, s.queryIn(conn, sql), want) })
}

func (s *scene) asSuperuser(sql string) {
	s.t.Helper()
	require.NoError(s.t, box(s.t).Postgres.Admin.Exec(s.t.Context(), sql))
}

// memberLogin is a new role that has the rights of the database's owner, as a rotation makes one.
func (s *scene) memberLogin(password string) sandbox.Database {
	s.t.Helper()
	db := s.db
	db.User, db.Password = canary.Plant("user"+strings.ToLower(rand.Text())), password
	s.asSuperuser(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s' IN ROLE %s", db.User, strings.ReplaceAll(password, "'", "''"), s.db.User))
	return db
}

func login(db sandbox.Database) map[string]string {
	canary.Plant(db.Password)
	return db.SecretData()
}

// loginWith is a login's Secret with other values, given as key and value in turn. An empty value removes the key.
func loginWith(db sandbox.Database, changes ...string) map[string]string {
	secret := login(db)
	for pair := range slices.Chunk(changes, 2) {
		if secret[pair[0]] = pair[1]; pair[1] == "" {
			delete(secret, pair[0])
		}
	}
	return secret
}
