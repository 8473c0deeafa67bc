package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli"
	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

// live runs a command in the scene's namespace, with an answer on its standard input.
func (s *scene) live(answer string, args ...string) clitest.Result {
	s.t.Helper()
	return clitest.Command{Kubeconfig: box(s.t).Cluster.Kubeconfig, Stdin: answer}.Run(s.t, append(args, "--namespace", s.namespace)...)
}

func TestTheSyncCommandReportsItsOwnSync(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	w := s.writer("ann", student("a", "ann", ownDatabase))
	w.synced()
	s.exec("UPDATE students SET name = 'x'")
	require.Equal(t, s.expand("writer $NS/ann: inserted 0, updated 1, deleted 0, retired 0\n"+
		"writer $NS/ann: 1 row in sync in public.students\n"), s.live("", "sync", "ann").Require(t, 0).Out)

	s.exec("ALTER TABLE students RENAME TO pupils")
	require.Contains(t, s.live("", "sync", "ann").Require(t, 2).Err, "TableNotFound")
	s.exec("ALTER TABLE pupils RENAME TO students")
	require.NotContains(t, s.live("", "sync", "ann").Require(t, 0).Out, "updated")

	require.Contains(t, s.live("", "sync", "bob").Require(t, 2).Err, "has no writer bob")
	require.Contains(t, s.live("", "sync").Require(t, 2).Err, "one writer")
	w.patch("spec: {suspend: true}")
	require.Contains(t, s.live("", "sync", "ann").Require(t, 2).Err, "is suspended")

	for command, want := range map[string]string{"sync": "ann\n", "approve": "ann\n", "why": "students\n"} {
		var out, notes bytes.Buffer
		args := []string{"kubectl_complete-pgw", command, "--kubeconfig", box(t).Cluster.Kubeconfig, "--namespace", s.namespace, ""}
		cli.Run(t.Context(), cli.Process{Args: args, In: strings.NewReader(""), Out: &out, Err: &notes})
		require.Contains(t, out.String(), want)
	}
}

func TestTheSyncCommandTakesNoEarlierResultForItsOwn(t *testing.T) {
	suite.Alone(t)
	s := newScene(t, students)
	s.writer("ann", student("a", "ann"))
	s.live("", "sync", "ann").Require(t, 0)
	require.Contains(t, s.live("", "why", "students", "id=a").Require(t, 2).Err, "default connection")
	stopOperator(t)
	require.Contains(t, s.live("", "sync", "ann", "--timeout=1s").Require(t, 2).Err, "has not synced")
}

func TestTheApproveCommandShowsAsksAndLetsThePruneGo(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	s.ownConnection().patch("spec: {history: 1h}").connected()
	var rows []string
	for n := range 25 {
		rows = append(rows, fmt.Sprintf("{id: s%02d}", n))
	}
	w := s.writer("class", studentRows("["+strings.Join(rows, ", ")+"]")+"\nmaxPrune: '1'")
	w.patch("metadata: {annotations: {" + v1.ApprovePruneAnnotation + ": earlier}}").synced()
	require.Contains(t, s.live("", "approve", "class").Require(t, 2).Err, "no prune that waits")

	w.declares("[{id: s00}, {id: new}]")
	declined := s.live("n\n", "approve", "class").Require(t, 2)
	require.Contains(t, declined.Out, "- delete id=s01\n")
	require.Contains(t, declined.Out, "and 4 more")
	require.Contains(t, declined.Out, "24 to delete, 0 to retire. With them: 1 to insert")
	require.Contains(t, s.live("", "approve", "class").Require(t, 2).Err, "--yes")
	s.requireRows("SELECT count(*) FROM students", "(25)")

	token := w.get().Status.Plan.Approval
	require.Contains(t, s.live("y\n", "approve", "class").Require(t, 0).Out, "inserted 1, updated 0, deleted 24")
	require.Equal(t, []string{"earlier", token}, w.get().Approvals())
	s.requireRows("SELECT id FROM students ORDER BY 1", "(new)", "(s00)")
	require.Contains(t, s.live("", "why", "students", "id=s01").Require(t, 0).Out,
		s.expand("Delete id=s01  by $NS/class, generation 2, as declared"))
	require.Contains(t, s.live("", "why", "students", "id=new", "--connection", "db").Require(t, 0).Out, s.expand("held by writer $NS/class"))

	w.declares("[]")
	s.live("", "approve", "class", "--yes").Require(t, 0)
	s.requireRows(allStudents)
}
