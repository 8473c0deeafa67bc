package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

const accountsTable = "CREATE TABLE accounts (name text PRIMARY KEY, password text, settings jsonb);"

func TestAPasswordIsHashedFollowsItsSecretAndIsShownNowhere(t *testing.T) {
	t.Parallel()
	first, second := canary.Plant("vq3first"), canary.Plant("vq3second")
	s := newScene(t, accountsTable+"CREATE EXTENSION pgcrypto SCHEMA $SCHEMA")
	logsIn := func(password string) string {
		return fmt.Sprintf("SELECT name FROM accounts WHERE password = $SCHEMA.crypt('%s', password)", password)
	}
	s.secret("admin", map[string]string{"password": first + "\n"})
	w := s.writer("admin", `
table: $SCHEMA.accounts
hashed: [{column: password, algorithm: Bcrypt, cost: 4}]
mergeJSON: [settings]
columns:
- {name: name, value: admin}
- {name: password, valueFrom: {secretKeyRef: {name: admin, key: password}}}
- {name: settings, value: '{"theme": "dark"}'}`)
	w.keepsTrying(v1.ReasonInvalidValue, "line break")
	s.secret("admin", map[string]string{"password": first})
	w.synced()
	require.Len(t, s.query(logsIn(first)), 1)

	s.exec(`UPDATE accounts SET password = $SCHEMA.crypt('` + first + `', $SCHEMA.gen_salt('bf', 5)), settings = '{"lang": "tr"}'`)
	w.requestSync()
	s.awaitEvent("admin", v1.ReasonDriftRepaired)
	require.Len(t, s.query(`SELECT name FROM accounts WHERE password LIKE '$2a$05$%' AND settings = '{"lang": "tr", "theme": "dark"}'`), 1)

	s.secret("admin", map[string]string{"password": second})
	s.awaitRows("SELECT count(*) FROM ("+logsIn(second)+") AS found", "(1)")
	w.patch("spec: {output: {configMapName: shown, columns: [password]}}").stalls(v1.ReasonInvalidSpec, "spec.hashed")
	w.delete().gone()
	s.requireNoLeak()
}

// The first writer's hashes would take many times a reconcile's timeout.
func TestLongHashingHoldsUpNoOtherWriterNorADeletion(t *testing.T) {
	t.Parallel()
	s, many := newScene(t, accountsTable), "name\n"
	for n := range 1000 {
		many += fmt.Sprintf("user%d\n", n)
	}
	slow := s.writer("slow", fmt.Sprintf(`{table: $SCHEMA.accounts, hashed: [{column: password, algorithm: Bcrypt, cost: 13}],
  columns: [{name: password, value: %s}], rows: {csv: %q}}`, canary.Plant("vq3many"), many))
	s.awaitEvent("slow", v1.ReasonHashing, "1000 values")
	s.writer("quick", `{table: $SCHEMA.accounts, hashed: [{column: password, algorithm: Argon2id}],
  rows: {yaml: "[{name: quick, password: a}]"}}`).synced()
	require.Len(t, s.query("SELECT name FROM accounts"), 1)
	slow.delete().gone()
	s.requireNoLeak()
}
