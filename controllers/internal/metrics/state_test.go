package metrics

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestWritersAreCountedByStateWithTheOldestBlockedDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deletedAgo := func(age time.Duration, blocked metav1.ConditionStatus) v1.PostgresWriter {
			return v1.PostgresWriter{
				ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{Time: time.Now().Add(-age)}},
				Status: v1.PostgresWriterStatus{Phase: v1.WriterDeleting, Conditions: []metav1.Condition{
					{Type: string(v1.ConditionReady), Reason: "Any"}, {Type: string(v1.ConditionDeletionBlocked), Status: blocked},
				}},
			}
		}
		counts := countWriters([]v1.PostgresWriter{
			{}, deletedAgo(time.Minute, "True"), deletedAgo(time.Second, "True"), deletedAgo(time.Hour, ""),
		})
		assert.Equal(t, 1, counts.states[state{"Pending", ""}])
		assert.Equal(t, 3, counts.states[state{"Deleting", "Any"}])
		assert.Contains(t, counts.states, state{"Synced", v1.ReasonSynced}, "a usual state is served even if no writer has it")
		assert.Equal(t, time.Minute, counts.longestBlock)
	})
}
