package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The table has no trigger, so that writers which queue up share their transactions.
func TestABurstOfWritersOutlivesCutsAndKills(t *testing.T) {
	const writers = 300
	s := newScene(t)
	s.exec("DROP TRIGGER record ON plans")
	require.NoError(t, box.Operator.Stop())
	for n := range writers {
		w := s.writer(fmt.Sprint("w", n), "")
		w.Spec.Rows, w.Spec.Columns = nil, []v1.Column{{Name: "code", ValueFrom: &v1.ValueSource{Identity: v1.IdentityName}}}
		s.create(w)
	}
	s.startAndDisturb()
	require.Len(t, s.awaitRecovery(), writers)
	s.requireRows(`SELECT count(*), count(DISTINCT p.code), count(DISTINCT p.xmin::text) < count(*), bool_and(h.name = p.code)
		FROM plans p FULL JOIN postgreswriter.claims c ON c.row_key = '{"' || p.id || '"}'
		FULL JOIN postgreswriter.holders h ON h.id = c.holder_id WHERE p.code IS DISTINCT FROM 'theirs'`, fmt.Sprintf("(%d,%[1]d,t,t)", writers))
	s.requireRows("SELECT count(*) FROM postgreswriter.claims", fmt.Sprintf("(%d)", writers))

	require.NoError(t, box.Operator.Stop())
	require.NoError(t, kube.DeleteAllOf(s.ctx, &v1.PostgresWriter{}, client.InNamespace(s.namespace)))
	s.startAndDisturb()
	require.Empty(t, s.awaitRecovery())
	s.requireRows(storedPlans, "(theirs,7)")
}

// startAndDisturb cuts the operator's sessions once rows have changed, and kills it after its next COMMIT.
func (s *scene) startAndDisturb() {
	s.t.Helper()
	const count = "SELECT count(*) FROM plans"
	start := func() { require.NoError(s.t, box.Operator.Start(s.ctx)) }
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
	box.Operator.Kill()
	start()
}
