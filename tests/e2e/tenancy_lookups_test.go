package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

const accountsAndNotes = `CREATE TABLE accounts (id int PRIMARY KEY, email text, token text NOT NULL UNIQUE);
INSERT INTO accounts VALUES (7, 'ann@example.com', 'an-accounts-token');
CREATE TABLE notes (id text, account text, PRIMARY KEY (id, account));`

func noteOnAccount(id, referenced string) string {
	return "table: $SCHEMA.notes\nrows: {yaml: '[{id: " + id + ", account: ann@example.com}]'}\n" +
		"lookups: [{column: account, by: email, references: $SCHEMA.accounts." + referenced + "}]"
}

func TestWithoutAdoptionALookupCopiesNothingButAPrimaryKey(t *testing.T) {
	t.Parallel()
	const stored = "TABLE notes ORDER BY id"
	plain := newScene(t, accountsAndNotes)
	plain.writer("token", noteOnAccount("a", "token")).fails(v1.ReasonNotAllowed, "primary key", "use a PostgresConnection")
	plain.writer("id", noteOnAccount("b", "id")).synced()
	plain.requireRows(stored, "(b,7)")

	s := newConnectedScene(t, accountsAndNotes+
		"CREATE TABLE keyless AS TABLE accounts; ALTER TABLE keyless ALTER token SET NOT NULL, ADD UNIQUE (token)")
	c, guest := s.share("tables: [accounts, keyless, notes]")
	inPublic := func(spec string) string { return s.expand(withLines(spec, []string{c.ref()})) }
	token := guest.writer("token", inPublic(noteOnAccount("a", "token")))
	token.fails(v1.ReasonNotAllowed, "primary key", "spec.allow.adoption")
	guest.writer("keyless", inPublic("table: notes\nrows: {yaml: '[{id: k, account: ann@example.com}]'}\n"+
		"lookups: [{column: account, by: email, references: keyless.token}]")).fails(v1.ReasonNotAllowed, "primary key")
	guest.writer("id", inPublic(noteOnAccount("b", "id"))).synced()
	s.requireRows(stored, "(b,7)")

	c.patch("spec: {allow: {adoption: true}}")
	token.synced()
	s.requireRows("SELECT account FROM notes WHERE id = 'a'", "(an-accounts-token)")
}

func TestWithoutAdoptionAPrunedRowShowsNothingOfItsParent(t *testing.T) {
	t.Parallel()
	canary.Plant("a-parents-token")
	s := newScene(t, accountsAndNotes+"UPDATE accounts SET token = 'a-parents-token'")
	w := s.writer("notes", noteOnAccount("a", "id"))
	w.synced()
	w.patch("spec: {rows: {yaml: '[]'}, lookups: [{column: account, by: token, references: $SCHEMA.accounts.id}]}")
	s.awaitEvent("notes", v1.ReasonRowsPruned, "id=a")
	require.Contains(t, s.events("notes", v1.ReasonRowsPruned)[0], "account=7")
}
