package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// smallBudget leaves 7 MiB for large syncs, of which a row of one column takes 500 bytes.
var smallBudget = []string{"MEMORY_LIMIT=16Mi", "GOMEMLIMIT=off"}

// slowTables makes tables whose inserts do not end until table go_on has a row.
func slowTables(names ...string) string {
	ddl := `CREATE TABLE go_on (); CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		WHILE NOT EXISTS (SELECT FROM go_on) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END $$;`
	for _, name := range names {
		ddl += fmt.Sprintf(
			"CREATE TABLE %s (id int PRIMARY KEY); CREATE TRIGGER dawdle BEFORE INSERT ON %[1]s EXECUTE FUNCTION dawdle();", name)
	}
	return ddl
}

const dawdling = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"

// manyRows is the spec of a writer for so many ids, followed by more lines.
func manyRows(table string, rows int, more ...string) string {
	var csv strings.Builder
	for id := range rows {
		fmt.Fprintf(&csv, "\n%d", id)
	}
	return withLines(fmt.Sprintf("%s\ntable: %s\nrows: {csv: %q}", ownDatabase, table, "id"+csv.String()), more)
}

func (s *scene) awaitWritersWaitingForMemory(least float64) {
	s.t.Helper()
	s.await(func() error {
		waiting := s.series()["postgreswriter_memory_waiting_writers"]
		if waiting < least {
			return fmt.Errorf("%v writers wait for memory, not %v", waiting, least)
		}
		return nil
	})
}

// With two workers a connection has one session, and the slow writer keeps one of the workers.
func TestLargeSyncsWaitForMemoryWithoutAWorkerASessionOrAFailure(t *testing.T) {
	suite.Alone(t)
	restartOperator(t, append(smallBudget, "--max-concurrent-reconciles=2")...)
	slow := newConnectedScene(t, slowTables("slow"))
	s := newConnectedScene(t, students+"CREATE TABLE added (id int PRIMARY KEY); CREATE TABLE deleted (LIKE added INCLUDING ALL);"+
		"CREATE TABLE pruned (LIKE added INCLUDING ALL); CREATE TABLE left_over (LIKE added INCLUDING ALL)")
	deleted, pruned := s.writer("deleted", manyRows("deleted", 2000)), s.writer("pruned", manyRows("pruned", 2000))
	predecessor := s.writer("successor", manyRows("left_over", 2000))
	for _, w := range []writer{deleted, pruned, predecessor} {
		w.synced()
	}
	predecessor.patch("spec: {mode: Observe}").delete().gone()

	holder := slow.writer("slow", manyRows("slow", 16_000))
	slow.awaitRows(dawdling, "(1)")
	added, observing := s.writer("added", manyRows("added", 2000)), s.writer("observing", manyRows("missing", 2000, "mode: Observe"))
	// Only the ledger knows that this one has many claims to read.
	successor := s.writer("successor", manyRows("left_over", 1))
	pruned.patch(`spec: {rows: {csv: "id\n1"}}`)
	deleted.delete()
	s.awaitWritersWaitingForMemory(5)

	s.writer("small", student("1", "Ann", ownDatabase)).synced()
	require.InDelta(t, 1, s.series()["postgreswriter_memory_budget_use"], 0)
	for _, w := range []writer{added, observing, successor} {
		require.Empty(t, w.get().Status.Conditions, w.name)
	}
	for _, w := range []writer{pruned, deleted} {
		require.Equal(t, v1.WriterSynced, w.get().Status.Phase, w.name)
	}
	const counts = "SELECT (SELECT count(*) FROM added), (SELECT count(*) FROM pruned), (SELECT count(*) FROM deleted)"
	s.requireRows(counts, "(0,2000,2000)")

	slow.exec("INSERT INTO go_on DEFAULT VALUES")
	for _, w := range []writer{holder, added, pruned, successor} {
		w.synced()
	}
	observing.fails(v1.ReasonTableNotFound)
	deleted.gone()
	s.requireRows(counts, "(2000,1,0)")
	for _, w := range []writer{holder, added, observing} {
		w.delete().gone()
	}
}

func TestASlowDatabaseLeavesHalfTheMemoryBudgetToOthers(t *testing.T) {
	suite.Alone(t)
	const twoFifths = 5500
	restartOperator(t, smallBudget...)
	slow, s := newConnectedScene(t, slowTables("one", "two")), newConnectedScene(t, "CREATE TABLE quick (id int PRIMARY KEY)")
	first := slow.writer("one", manyRows("one", twoFifths))
	slow.awaitRows(dawdling, "(1)")
	second := slow.writer("two", manyRows("two", twoFifths))
	s.awaitWritersWaitingForMemory(1)

	quick := s.writer("quick", manyRows("quick", twoFifths))
	quick.synced()
	require.Empty(t, first.get().Status.Conditions, "the slow statement has timed out")

	slow.exec("INSERT INTO go_on DEFAULT VALUES")
	for _, w := range []writer{first, second, quick} {
		w.synced()
		w.delete().gone()
	}
}

// It runs alone, so that nothing else makes the operator allocate.
func TestColumnsThatReadOneLargeKeyAreRefusedWithoutACopyForEach(t *testing.T) {
	suite.Alone(t)
	const columns = 254
	var defined, declared strings.Builder
	for n := range columns {
		fmt.Fprintf(&defined, "c%d bytea, ", n)
		fmt.Fprintf(&declared, "{name: c%d, valueFrom: {configMapKeyRef: {name: large, key: k}}}, ", n)
	}
	s := newConnectedScene(t, "CREATE TABLE wide ("+defined.String()+"id int PRIMARY KEY)")
	s.storeFiles("large", map[string]string{"k": strings.Repeat("x", 1<<20-1)})
	allocated := func() float64 { return s.series()["go_memstats_alloc_bytes_total"] }
	for name, rest := range map[string]string{
		"document": "]\nrows: {yaml: '[{id: 1}]'}",
		// The refusal comes before the next source is read.
		"one-row": "{name: id, valueFrom: {configMapKeyRef: {name: missing, key: k}}}]",
	} {
		before := allocated()
		w := s.writer(name, ownDatabase+"\ntable: wide\ncolumns: ["+declared.String()+rest)
		w.fails(v1.ReasonInvalidRows, "exceed 64 MiB")
		require.Less(t, allocated()-before, float64(columns<<20)/2, name)
		w.delete().gone()
	}
}
