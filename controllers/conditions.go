package controllers

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

// conditions builds an object's conditions afresh, so that none outlives its cause.
type conditions struct {
	object   client.Object
	previous []metav1.Condition
	list     []metav1.Condition
}

func (c *conditions) set(kind v1.ConditionType, status metav1.ConditionStatus, reason v1.Reason, message string) {
	condition := metav1.Condition{
		Type: string(kind), Status: status, Reason: string(reason), Message: cut(message, v1.MaxMessageLength),
		ObservedGeneration: c.object.GetGeneration(), LastTransitionTime: metav1.Now(),
	}
	if before := meta.FindStatusCondition(c.previous, condition.Type); before != nil && before.Status == status {
		condition.LastTransitionTime = before.LastTransitionTime
	}
	c.list = append(c.list, condition)
}

func (c *conditions) raise(kind v1.ConditionType, reason v1.Reason, message string) {
	c.set(kind, metav1.ConditionTrue, reason, message)
}

// failed is the one place where a failure becomes conditions.
func (c *conditions) failed(f *failure) {
	c.set(v1.ConditionReady, metav1.ConditionFalse, f.reason, f.message)
	switch {
	case deleting(c.object):
		c.raise(v1.ConditionDeletionBlocked, f.reason, f.message)
	case f.stalled:
		c.raise(v1.ConditionStalled, f.reason, f.message)
	default:
		c.raise(v1.ConditionReconciling, f.reason, f.message)
	}
}

// released describes a deleted object for which the operator has nothing more to do.
func (c *conditions) released() {
	c.set(v1.ConditionReady, metav1.ConditionFalse, v1.ReasonDeleting,
		"the operator is done; the deletion waits for finalizer "+strings.Join(c.object.GetFinalizers(), ", "))
}

func deleting(object client.Object) bool { return object.GetDeletionTimestamp() != nil }
