package e2e

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func (s *scene) hasCondition(object client.Object, all []metav1.Condition, kind v1.ConditionType, reason v1.Reason, parts []string) error {
	found := meta.FindStatusCondition(all, string(kind))
	if found != nil && found.ObservedGeneration == object.GetGeneration() &&
		found.Reason == string(reason) && s.mentions(found.Message, parts) {
		return nil
	}
	return fmt.Errorf("%s at generation %d has no %s with reason %s and %q: %+v",
		object.GetName(), object.GetGeneration(), kind, reason, parts, all)
}

// pasteWayOut runs the command at the end of the DeletionBlocked message, through a shell.
func (s *scene) pasteWayOut(conditions []metav1.Condition) {
	s.t.Helper()
	message := meta.FindStatusCondition(conditions, string(v1.ConditionDeletionBlocked)).Message
	command := message[strings.LastIndex(message, "kubectl "):]
	kubectl := box(s.t).Cluster.KubectlCommand(s.t.Context())
	shell := exec.CommandContext(s.t.Context(), "sh", "-c", sandbox.ShellLine(kubectl.Args...)+strings.TrimPrefix(command, "kubectl"))
	shell.Env = kubectl.Env
	out, err := shell.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

// verdict is what GitOps tools make of an object.
func verdict(object runtime.Object) kstatus.Status {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return kstatus.UnknownStatus
	}
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
	if err != nil {
		return kstatus.UnknownStatus
	}
	return result.Status
}

func checkConventions(object *v1.PostgresWriter) error {
	status := object.Status
	is := func(kind v1.ConditionType) bool { return meta.IsStatusConditionTrue(status.Conditions, string(kind)) }
	for _, c := range status.Conditions {
		if c.Type != string(v1.ConditionReady) && c.Status != metav1.ConditionTrue || c.ObservedGeneration != status.ObservedGeneration {
			return fmt.Errorf("condition %s is false or outdated", c.Type)
		}
	}
	want := kstatus.InProgressStatus
	switch {
	case object.DeletionTimestamp != nil:
		want = kstatus.TerminatingStatus
	case status.ObservedGeneration != object.Generation:
	case is(v1.ConditionStalled):
		want = kstatus.FailedStatus
	case is(v1.ConditionReady):
		want = kstatus.CurrentStatus
	}
	switch failed := status.Phase == v1.WriterFailed; {
	case verdict(object) != want:
		return fmt.Errorf("kstatus says %s, want %s", verdict(object), want)
	case failed != (is(v1.ConditionStalled) != is(v1.ConditionReconciling)) || failed && is(v1.ConditionReady):
		return fmt.Errorf("phase %s does not fit the conditions", status.Phase)
	case is(v1.ConditionDeletionBlocked) && status.Phase != v1.WriterDeleting:
		return fmt.Errorf("a blocked deletion has phase %s", status.Phase)
	}
	return nil
}
