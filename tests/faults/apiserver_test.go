package faults

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAPIServerGoesAwayBetweenTheCommitAndTheStatus(t *testing.T) {
	suite.Alone(t)
	works := allAtOnce(t, inCommit)
	box(t).Cluster.StopAPIServer()
	t.Cleanup(func() { assert.NoError(t, box(t).Cluster.StartAPIServer(works[0].scene.ctx)) })
	openGates(works)
	for _, w := range works {
		w.scene.awaitRows(history, w.change.writes...)
		w.scene.await(func() error {
			if !strings.Contains(box(t).Operator.LogsAbout(w.scene.namespace), "Cannot write the status") {
				return errors.New("the operator has not missed the API server")
			}
			return nil
		})
	}

	require.NoError(t, box(t).Cluster.StartAPIServer(t.Context()))
	for _, w := range works {
		for _, writer := range w.scene.awaitRecovery() {
			last := writer.Status.LastChange
			require.NotNil(t, last)
			require.Len(t, w.change.writes, int(last.Inserted+last.Updated+last.Deleted), "the status has missed the change")
		}
		w.scene.requireOnce(w.change)
	}
}
