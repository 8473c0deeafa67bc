package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestRestartsAndIdleSyncsWriteNothingToEitherServer(t *testing.T) {
	suite.Alone(t)
	s := newConnectedScene(t, audited)
	w := s.writer("flags", ownDatabase+`
table: flags
key: [name]
interval: 1s
columns: [{name: touched, valueFrom: {generated: WriteTime}}]
rows: {yaml: "[{name: dark, enabled: true}, {name: beta, enabled: false}]"}
output: {configMapName: ids, columns: [id]}`)
	w.synced()
	failing := s.writer("failing", ownDatabase+"\ntable: missing\ninterval: 1s\ncolumns: [{name: id, value: a}]")
	failing.fails(v1.ReasonTableNotFound)
	s.awaitEvent("failing", v1.ReasonTableNotFound)
	s.kubectlWait("pgconn/db", "jsonpath={.status.writers}=2")
	s.awaitScans("flags", 2)
	database, requests := s.query(everything), s.operatorWrites()

	s.awaitScans("flags", 3)
	restartOperator(t)
	s.awaitScans("flags", 3)

	s.requireRows(everything, database...)
	require.Equal(t, requests, s.operatorWrites())
	w.delete().gone()
	failing.delete().gone()
}

// awaitScans waits until the operator has read a table so many more times, going by the server's own statistics.
// A sync of a writer with an output reads it twice.
func (s *scene) awaitScans(table string, syncs int) {
	s.t.Helper()
	scans := func() int {
		row := s.query("SELECT seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname = '" + table + "'")[0]
		n, err := strconv.Atoi(strings.Trim(row, "()"))
		require.NoError(s.t, err)
		return n
	}
	// The test's own last read may be counted late.
	want := scans() + 2*syncs + 1
	s.await(func() error {
		if got := scans(); got < want {
			return fmt.Errorf("%s has been read %d times, want %d", table, got, want)
		}
		return nil
	})
}
