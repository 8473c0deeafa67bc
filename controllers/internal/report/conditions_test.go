package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

func TestAFailureSaysWhatItWaitsFor(t *testing.T) {
	for want, c := range map[v1.ConditionType]struct {
		permanent bool
		deleted   *metav1.Time
	}{
		v1.ConditionReconciling:     {false, nil},
		v1.ConditionStalled:         {true, nil},
		v1.ConditionDeletionBlocked: {true, new(metav1.Now())},
	} {
		conditions := Conditions{Object: &v1.PostgresWriter{ObjectMeta: metav1.ObjectMeta{Generation: 7, DeletionTimestamp: c.deleted}}}
		conditions.Fail(&fault.Error{Reason: v1.ReasonInvalidRows, Message: strings.Repeat("x", 2*v1.MaxMessageLength), Permanent: c.permanent})
		require.Len(t, conditions.List, 2, want)
		assert.True(t, meta.IsStatusConditionFalse(conditions.List, string(v1.ConditionReady)), want)
		assert.True(t, meta.IsStatusConditionTrue(conditions.List, string(want)), want)
		for _, condition := range conditions.List {
			assert.EqualValues(t, v1.ReasonInvalidRows, condition.Reason)
			assert.EqualValues(t, 7, condition.ObservedGeneration)
			assert.Len(t, condition.Message, v1.MaxMessageLength)
		}
	}
}

func TestTheTransitionTimeMovesOnlyWithTheStatus(t *testing.T) {
	long := metav1.Unix(1, 0)
	for was, kept := range map[metav1.ConditionStatus]bool{metav1.ConditionTrue: true, metav1.ConditionFalse: false} {
		conditions := Conditions{Object: &v1.PostgresWriter{}, Previous: []metav1.Condition{
			{Type: string(v1.ConditionReady), Status: was, Reason: "Another", LastTransitionTime: long},
			{Type: string(v1.ConditionAttention), Status: metav1.ConditionTrue},
		}}
		conditions.SetTrue(v1.ConditionReady, v1.ReasonSynced, "")
		require.Len(t, conditions.List, 1, "a condition has outlived its cause")
		assert.Equal(t, kept, conditions.List[0].LastTransitionTime.Equal(&long), was)
	}
}

func TestOnlyANewFailureOrItsEndIsAnEvent(t *testing.T) {
	ready := func(status metav1.ConditionStatus, reason v1.Reason, message string) *metav1.Condition {
		return &metav1.Condition{Status: status, Reason: string(reason), Message: message}
	}
	synced, failed := ready("True", v1.ReasonSynced, "fine"), ready("False", v1.ReasonRowExists, "a")
	for name, c := range map[string]struct {
		was, is *metav1.Condition
		want    string
	}{
		"a first success":       {nil, synced, ""},
		"a first failure":       {nil, failed, "Warning RowExists a"},
		"the same failure":      {failed, failed, ""},
		"another message":       {failed, ready("False", v1.ReasonRowExists, "b"), "Warning RowExists b"},
		"another reason":        {failed, ready("False", v1.ReasonRowConflict, "a"), "Warning RowConflict a"},
		"a recovery":            {failed, synced, "Normal Recovered recovered from RowExists: fine"},
		"suspended, not healed": {failed, ready("True", v1.ReasonSuspended, ""), ""},
		"a suspended deletion":  {synced, ready("False", v1.ReasonSuspended, "c"), "Warning Suspended c"},
		"a finished cleanup":    {synced, ready("False", v1.ReasonDeleting, ""), ""},
	} {
		assert.Equal(t, c.want, strings.TrimSpace(fmt.Sprintln(transitionEvent(c.was, c.is))), name)
	}
}

func TestTruncateSplitsNoCharacter(t *testing.T) {
	for text, want := range map[string]string{"": "", "123456": "123456", "1234567": "123...", "ééééé": "é..."} {
		assert.Equal(t, want, Truncate(text, 6))
	}
}
