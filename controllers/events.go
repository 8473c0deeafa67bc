package controllers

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
)

const maxEventNote = 1024

// announcer tells of what status cannot show later. It logs each event too: a terminating namespace accepts none.
type announcer struct {
	recorder   events.EventRecorder
	namespaces client.Reader
}

func (a announcer) announce(ctx context.Context, object client.Object, eventType string, reason v1.Reason, message string) {
	log.FromContext(ctx).Info(message, "type", eventType, "reason", reason)
	if home := metadataOf(namespaceKind); a.namespaces.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, home) == nil && deleting(home) {
		// The recorder would log the refusal as an error.
		return
	}
	action := "Sync"
	if deleting(object) {
		action = "Delete"
	}
	// The recorder folds events into one series, and drops their messages, unless they differ in something else.
	related := &corev1.ObjectReference{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		FieldPath: fmt.Sprintf("message-%08x", crc32.ChecksumIEEE([]byte(message))),
	}
	a.recorder.Eventf(object, related, eventType, string(reason), action, "%s", cut(message, maxEventNote))
}

func (a announcer) warn(ctx context.Context, object client.Object, reason v1.Reason, message string) {
	a.announce(ctx, object, corev1.EventTypeWarning, reason, message)
}

// transition announces a new failure, and the end of one.
func (a announcer) transition(ctx context.Context, object client.Object, before, after []metav1.Condition) {
	was, is := meta.FindStatusCondition(before, string(v1.ConditionReady)), meta.FindStatusCondition(after, string(v1.ConditionReady))
	reason := v1.Reason(is.Reason)
	switch {
	case reason == v1.ReasonDeleting, reason == v1.ReasonSuspended && is.Status == metav1.ConditionTrue:
	case is.Status == metav1.ConditionFalse && (was == nil || was.Reason != is.Reason || was.Message != is.Message):
		a.warn(ctx, object, reason, is.Message)
	case is.Status == metav1.ConditionTrue && was != nil && was.Status == metav1.ConditionFalse:
		a.announce(ctx, object, corev1.EventTypeNormal, v1.ReasonRecovered, "recovered from "+was.Reason+": "+is.Message)
	}
}
