package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const burstSize = 300

// burst creates many writers of one row each.
func (s *scene) burst() {
	s.t.Helper()
	s.exec("DROP TRIGGER record ON plans")
	for n := range burstSize {
		w := s.writer(fmt.Sprint("w", n), "")
		w.Spec.Rows, w.Spec.Columns = nil, []v1.Column{{Name: "code", ValueFrom: &v1.ValueSource{Identity: v1.IdentityName}}}
		s.create(w)
	}
}

func TestABurstOnADistantServerHoldsUpNoOtherConnection(t *testing.T) {
	suite.Alone(t)
	s, elsewhere := newScene(t), newScene(t)
	s.create(s.writer("first", "[{code: first}]"))
	s.awaitReady()
	s.proxy.addToxic(t, "latency", "downstream", `{"latency": 80}`)
	s.burst()
	unwritten := func() int { return burstSize + 2 - len(s.rows(storedPlans)) }
	before := unwritten()
	creation.request(elsewhere)
	elsewhere.awaitReady()
	require.Greater(t, unwritten(), before/2, "the other connection's writer waited for most of the burst")

	require.NoError(t, s.proxy.Toxics.RemoveToxic(s.ctx, "latency_downstream"))
	require.Len(t, s.awaitReady(), burstSize+1)
}

func TestABurstOfWritersOutlivesCutsAndKills(t *testing.T) {
	suite.Alone(t)
	s := newScene(t)
	require.NoError(t, box(t).Operator.Stop())
	s.burst()
	s.startAndDisturb()
	require.Len(t, s.awaitRecovery(), burstSize)
	s.requireRows(`SELECT count(*), count(DISTINCT p.code), bool_and(h.name = p.code)
		FROM plans p FULL JOIN postgreswriter.claims c ON c.row_key = '{"' || p.id || '"}'
		FULL JOIN postgreswriter.holders h ON h.id = c.holder_id WHERE p.code IS DISTINCT FROM 'theirs'`,
		fmt.Sprintf("(%d,%[1]d,t)", burstSize))
	s.requireRows("SELECT count(*) FROM postgreswriter.claims", fmt.Sprintf("(%d)", burstSize))

	require.NoError(t, box(t).Operator.Stop())
	sandboxtest.DeleteAll(t, kube(t), s.namespace, &v1.PostgresWriterList{})
	s.startAndDisturb()
	require.Empty(t, s.awaitRecovery())
	s.requireRows(storedPlans, "(theirs,7)")
}

// startAndDisturb cuts the operator's sessions once rows have changed, and kills it after its next COMMIT.
func (s *scene) startAndDisturb() {
	s.t.Helper()
	const count = "SELECT count(*) FROM plans"
	start := func() { require.NoError(s.t, box(s.t).Operator.Start(s.ctx)) }
	before := s.rows(count)
	start()
	s.await(func() error {
		if slices.Equal(before, s.rows(count)) {
			return fmt.Errorf("the number of plans is still %s", before)
		}
		return nil
	})
	s.proxy.become(severed)
	s.proxy.become(healthy)
	s.awaitSent(commit, s.proxy.count(commit)+1)
	box(s.t).Operator.Kill()
	start()
}
