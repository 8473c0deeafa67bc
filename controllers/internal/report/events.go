package report

import (
	"context"
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/kube"
)

const maxEventNote = 1024

// Events records what a status cannot show later. It logs each event too, because a terminating namespace accepts none.
type Events struct {
	Recorder   events.EventRecorder
	Namespaces client.Reader
}

// Warn records a warning.
func (e Events) Warn(ctx context.Context, object client.Object, reason v1.Reason, message string) {
	e.record(ctx, object, corev1.EventTypeWarning, reason, message)
}

// Inform records something that was asked for.
func (e Events) Inform(ctx context.Context, object client.Object, reason v1.Reason, message string) {
	e.record(ctx, object, corev1.EventTypeNormal, reason, message)
}

// Transition records a new failure, or the end of one, if the Ready condition shows either.
func (e Events) Transition(ctx context.Context, object client.Object, before, after []metav1.Condition) {
	eventType, reason, message := transitionEvent(
		meta.FindStatusCondition(before, string(v1.ConditionReady)), meta.FindStatusCondition(after, string(v1.ConditionReady)))
	if eventType != "" {
		e.record(ctx, object, eventType, reason, message)
	}
}

// transitionEvent returns no type if there is nothing to tell. was is nil for a new object.
func transitionEvent(was, is *metav1.Condition) (eventType string, reason v1.Reason, message string) {
	reason = v1.Reason(is.Reason)
	switch {
	case reason == v1.ReasonDeleting, reason == v1.ReasonSuspended && is.Status == metav1.ConditionTrue:
	case is.Status == metav1.ConditionFalse && (was == nil || was.Reason != is.Reason || was.Message != is.Message):
		return corev1.EventTypeWarning, reason, is.Message
	case is.Status == metav1.ConditionTrue && was != nil && was.Status == metav1.ConditionFalse:
		return corev1.EventTypeNormal, v1.ReasonRecovered, "recovered from " + was.Reason + ": " + is.Message
	}
	return "", "", ""
}

func (e Events) record(ctx context.Context, object client.Object, eventType string, reason v1.Reason, message string) {
	log.FromContext(ctx).Info(message, "type", eventType, "reason", reason)
	namespace := kube.NamespaceMetadata()
	err := e.Namespaces.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, namespace)
	if err == nil && kube.Deleting(namespace) {
		// The recorder would log the refusal as an error.
		return
	}
	action := "Sync"
	if kube.Deleting(object) {
		action = "Delete"
	}
	// The recorder folds events that differ only in their message into one. The message's checksum keeps them apart.
	related := &corev1.ObjectReference{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		FieldPath: fmt.Sprintf("message-%08x", crc32.ChecksumIEEE([]byte(message))),
	}
	e.Recorder.Eventf(object, related, eventType, string(reason), action, "%s", Truncate(message, maxEventNote))
}
