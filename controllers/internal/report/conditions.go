package report

import (
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
)

// Conditions builds an object's conditions afresh, so that none outlives its cause.
type Conditions struct {
	Object client.Object
	// Previous supplies the transition time of each condition that keeps its status.
	Previous []metav1.Condition
	// List is the result.
	List []metav1.Condition
}

func (c *Conditions) add(kind v1.ConditionType, status metav1.ConditionStatus, reason v1.Reason, message string) {
	condition := metav1.Condition{
		Type: string(kind), Status: status, Reason: string(reason), Message: Truncate(message, v1.MaxMessageLength),
		ObservedGeneration: c.Object.GetGeneration(), LastTransitionTime: metav1.Now(),
	}
	before := meta.FindStatusCondition(c.Previous, condition.Type)
	if before != nil && before.Status == status {
		condition.LastTransitionTime = before.LastTransitionTime
	}
	c.List = append(c.List, condition)
}

// SetTrue adds a condition that is true.
func (c *Conditions) SetTrue(kind v1.ConditionType, reason v1.Reason, message string) {
	c.add(kind, metav1.ConditionTrue, reason, message)
}

// Fail makes Ready false, and adds the condition that says what the failure waits for.
func (c *Conditions) Fail(err error) {
	f := Explain(err)
	c.add(v1.ConditionReady, metav1.ConditionFalse, f.Reason, f.Message)
	switch {
	case kube.Deleting(c.Object):
		c.SetTrue(v1.ConditionDeletionBlocked, f.Reason, f.Message)
	case f.Permanent:
		c.SetTrue(v1.ConditionStalled, f.Reason, f.Message)
	default:
		c.SetTrue(v1.ConditionReconciling, f.Reason, f.Message)
	}
}

// Finalized describes a deleted object that waits only for other controllers.
func (c *Conditions) Finalized() {
	c.add(v1.ConditionReady, metav1.ConditionFalse, v1.ReasonDeleting,
		"the operator is done; the deletion waits for finalizer "+strings.Join(c.Object.GetFinalizers(), ", "))
}

// Count fits a number into a field of the API.
func Count(n int) int32 { return int32(min(n, math.MaxInt32)) } //nolint:gosec // Bounded.

// Truncate fits text into a field of the API that takes so many bytes.
func Truncate(text string, most int) string {
	const ellipsis = "..."
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(ellipsis)], "") + ellipsis
}
