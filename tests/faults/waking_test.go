package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// The child's parent never comes, so that it is still waiting at each commit, whatever its own retries do.
func TestACommitWakesTheWriterThatWaitsForItsTable(t *testing.T) {
	t.Parallel()
	app := newApplication(t, box(t).Postgres)
	require.NoError(t, app.owner.Exec(app.ctx, "CREATE TABLE limits (plan_id int PRIMARY KEY REFERENCES plans, token text)"))
	s := newSceneThrough(app, app.owner)
	child := s.writer("limits", "[{plan_id: never}]")
	child.Spec.Table, child.Spec.Key, child.Spec.Lookups = "limits", nil, []v1.Lookup{{Column: "plan_id", By: "code"}}
	s.create(child)
	s.awaitFailure(v1.ReasonLookupFailed, "never")

	s.create(s.writer("plans", "[]"))
	price := 0
	s.await(func() error {
		if strings.Contains(box(t).Operator.LogsAbout(s.namespace), `"writer":"`+s.namespace+`/limits"`) {
			return nil
		}
		price++
		s.declare("plans", fmt.Sprintf("[{code: free, price: %d}]", price))
		s.awaitWriters("plans to be Ready", func(all []v1.PostgresWriter) bool { return verdict(all[1]).Reason == string(v1.ReasonSynced) })
		return errors.New("the child has not been woken")
	})
}
