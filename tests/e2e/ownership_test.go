package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestARowThatWasThereBeforeIsLeftAloneUnlessAdopted(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students+"INSERT INTO students VALUES ('a', 'theirs', 50), ('b', 'theirs', 50), ('c', 'theirs', 50)")
	never := s.writer("never", student("a", "ours", ownDatabase))
	manage := s.writer("manage", student("b", "ours", ownDatabase, "adoptionPolicy: Manage"))
	takeOver := s.writer("take-over", student("c", "ours", ownDatabase, "adoptionPolicy: TakeOver"))

	require.Empty(t, never.fails(v1.ReasonRowExists, "id=a", "adoptionPolicy").Finalizers)
	manage.synced()
	takeOver.synced()
	s.requireRows(allStudents, "(a,theirs,50,)", "(b,ours,50,)", "(c,ours,50,)")

	for _, w := range []writer{never, manage, takeOver} {
		w.delete().gone()
	}
	s.requireRows(allStudents, "(a,theirs,50,)", "(b,ours,50,)")
}

func TestTwoWritersNeverHoldOneRow(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	var rivals []writer
	for i := range 6 {
		rivals = append(rivals, s.writer(fmt.Sprint("rival-", i), student("a", fmt.Sprint("rival-", i), ownDatabase, "adoptionPolicy: TakeOver")))
	}
	s.awaitRows("SELECT count(*) FROM students", "(1)")
	holder := s.query("SELECT name FROM students")[0]
	winner := writer{s, holder[1 : len(holder)-1]}
	winner.synced()

	var losers []writer
	for _, w := range rivals {
		if w.name != winner.name {
			w.fails(v1.ReasonRowConflict, "$NS/"+winner.name)
			losers = append(losers, w)
		}
	}
	for _, w := range losers[1:] {
		w.delete().gone()
	}
	s.requireRows("SELECT name FROM students", holder)

	winner.delete().gone()
	losers[0].requestSync().synced()
	s.requireRows("SELECT name FROM students", "("+losers[0].name+")")
}

func TestAWriterRecreatedWithoutStatusResumes(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	w := s.writer("ann", student("a", "ann"))
	w.synced()
	version := s.query("SELECT xmin FROM students")

	start := stopOperator(t)
	w.patch("metadata: {finalizers: null}").delete().gone()
	w = s.writer("ann", student("a", "ann"))
	start()

	object := w.synced()
	require.EqualValues(t, 1, object.Status.Rows)
	require.Nil(t, object.Status.LastChange)
	s.requireRows("SELECT xmin FROM students", version...)
	w.delete().gone()
	s.requireRows(allStudents)
}

func TestAWriterIsRenamedWithRetainAndTakeOver(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	old := s.writer("old", student("a", "ann", ownDatabase, "deletionPolicy: Retain"))
	old.synced()
	version := s.query("SELECT xmin FROM students")
	old.delete().gone()

	renamed := s.writer("new", student("a", "ann", ownDatabase, "adoptionPolicy: TakeOver"))
	renamed.synced()
	s.requireRows("SELECT xmin FROM students", version...)
	renamed.delete().gone()
	s.requireRows(allStudents)
}
