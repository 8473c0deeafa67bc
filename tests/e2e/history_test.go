package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

const allHistory = `SELECT generation, cause, action, old_values ->> 'age', new_values ->> 'age' FROM postgreswriter.history
	WHERE namespace = '$NS' ORDER BY id`

func TestAConnectionKeepsAndTrimsAHistoryWithoutSecrets(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	const secret = "history-must-not-keep-this"
	canary.Plant(secret)
	s.secret("name", map[string]string{"name": secret})
	w := s.writer("ann", ownDatabase+`
table: students
columns: [{name: id, value: a}, {name: age, value: "1"}, {name: name, valueFrom: {secretKeyRef: {name: name, key: name}}}]`)
	w.synced()

	conn := s.ownConnection().patch("spec: {history: 1h}")
	conn.connected()
	w.patch(`spec: {columns: [{name: id, value: a}, {name: age, value: "2"}]}`).synced()
	s.exec("UPDATE students SET age = 3")
	w.requestSync()
	s.awaitRows("SELECT age FROM students", "(2)")
	w.delete().gone()
	s.requireRows(allHistory, "(2,Declaration,Update,1,2)", "(2,Drift,Update,3,2)", "(3,Deletion,Delete,2,)")
	require.NoError(t, canary.SearchJSON("the history", s.query("TABLE postgreswriter.history")))

	s.exec("UPDATE postgreswriter.history SET changed_at = now() - interval '45 minutes' WHERE action = 'Update'")
	conn.patch("spec: {history: 30m}")
	s.awaitRows(allHistory, "(3,Deletion,Delete,2,)")
}

func TestTheDefaultConnectionKeepsAHistory(t *testing.T) {
	suite.Alone(t)
	restartOperator(t, "DEFAULT_CONNECTION_HISTORY=1h")
	s := newScene(t, students)
	s.writer("ann", student("a", "ann")).synced()
	s.requireRows("SELECT action, kept_for FROM postgreswriter.history WHERE namespace = '$NS'", "(Insert,01:00:00)")
}
