package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// startReplicas runs a second manager as the leader. The sandbox's own, whose webhooks the API server calls, follows.
func startReplicas(t *testing.T) (leader *sandbox.Operator) {
	t.Helper()
	ctx, follower := context.WithoutCancel(t.Context()), suite.Own(t).Operator
	require.NotZero(t, follower.PID(), "the operator has crashed")
	follower.Kill()
	t.Cleanup(func() {
		assert.NoError(t, follower.Stop())
		follower.Options.Flags = nil
		assert.NoError(t, follower.Start(ctx))
	})
	follower.Options.Flags = []string{"--leader-elect"}
	options := follower.Options
	options.Replica = true
	leader = sandboxtest.StartOperator(t, box(t).Cluster, options)
	awaitLeader(t, leader)
	require.NoError(t, follower.Start(ctx))
	return leader
}

func awaitLeader(t *testing.T, operator *sandbox.Operator) {
	t.Helper()
	sandboxtest.Await(t, patience, func(ctx context.Context) error {
		series, err := canary.Scrape(ctx, operator)
		for name, value := range series {
			if strings.HasPrefix(name, "leader_election_master_status") && value == 1 {
				return err
			}
		}
		time.Sleep(200 * time.Millisecond) // A scrape is costly under the race detector.
		return errors.Join(errors.New("the replica does not lead"), err)
	})
}

const student = `{"apiVersion": "db.postgreswriter.io/v1alpha1", "kind": "PostgresWriter",
	"metadata": {"name": "alex"}, "spec": {"table": "students", "name": "alex"}}`

func requireWebhooks(t *testing.T, operator *sandbox.Operator) {
	t.Helper()
	caller, err := rest.HTTPClientFor(rest.AnonymousClientConfig(box(t).Cluster.Config))
	require.NoError(t, err)
	ask := func(path, version, kind, question string) string {
		review := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "request": {"uid": "1", %s}}`, version, kind, question)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, operator.WebhookURL+path, strings.NewReader(review))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := caller.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(answer)
	}
	require.Contains(t, ask("/convert", "apiextensions.k8s.io/v1", "ConversionReview",
		`"desiredAPIVersion": "db.postgreswriter.io/v1", "objects": [`+student+`]`), `{"name":"name","value":"alex"}`)
	require.Contains(t, ask("/validate-db-postgreswriter-io-v1-postgreswriter", "admission.k8s.io/v1", "AdmissionReview",
		`"operation": "CREATE", "object": {"apiVersion": "db.postgreswriter.io/v1", "kind": "PostgresWriter", "spec": {"table": "t"}}`),
		`"allowed":false`)
}

func TestBothReplicasServeTheWebhooksAndSIGTERMHandsOverTheLease(t *testing.T) {
	suite.Alone(t)
	leader := startReplicas(t)
	requireWebhooks(t, leader)
	requireWebhooks(t, box(t).Operator)

	works := allAtOnce(t, inTransaction, inCommit)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	leases, err := kube(t).Watch(ctx, &coordinationv1.LeaseList{}, client.InNamespace(sandbox.OperatorNamespace))
	require.NoError(t, err)
	defer leases.Stop()
	<-leases.ResultChan() // The lease as it is now.
	require.NoError(t, leader.Stop(), "the leader must end although its work cannot")
	for released := false; !released; {
		lease, ok := (<-leases.ResultChan()).Object.(*coordinationv1.Lease)
		require.True(t, ok, "the lease was left to expire")
		released = lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity == ""
	}
	for _, w := range works {
		w.scene.requireRows(history)
	}
	openGates(works)
	requireEachOnce(works)
}

func TestAKilledLeadersWorkIsDoneOnce(t *testing.T) {
	suite.Alone(t)
	leader := startReplicas(t)
	works := allAtOnce(t, inTransaction, inCommit)
	leader.Kill()
	openGates(works)
	requireEachOnce(works)
}

func TestAThawedLeaderUndoesNothing(t *testing.T) {
	suite.Alone(t)
	leader := startReplicas(t)
	// This writer is due for a sync the moment the leader thaws, with a cache that knows nothing of its deletion.
	resting := newScene(t)
	resting.prepare(deletion)
	resting.patch("plans", `{"interval": "1s"}`)
	resting.awaitReady()
	works := allAtOnce(t, inTransaction, inCommit)
	leader.Signal(syscall.SIGSTOP)
	openGates(works)

	// The server ends the frozen transactions, and the new leader does their work. Then the rows go for good.
	requireEachOnce(works)
	scenes := []*scene{resting}
	for _, w := range works {
		if w.change.name != deletion.name {
			scenes = append(scenes, w.scene)
		}
	}
	for _, s := range scenes {
		s.remove("plans")
	}
	for _, s := range scenes {
		require.Empty(t, s.awaitReady())
		s.exec("DELETE FROM history")
	}

	leader.Signal(syscall.SIGCONT)
	resting.await(func() error {
		if leader.PID() != 0 {
			return errors.New("the thawed leader still runs")
		}
		return nil
	})
	require.ErrorContains(t, leader.Stop(), "leader election lost")
	for _, s := range scenes {
		s.requireRows(storedPlans, deletion.plans...)
		s.requireRows(history)
	}
}

// A leader that thaws may fail a sync, say so, and end before it can try again.
func TestAFailureReportedByADeposedLeaderDoesNotStand(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	creation.request(s)
	stale := s.awaitReady()[0]
	lastWord := client.MergeFrom(stale.DeepCopy())
	stale.Status.Phase = v1.WriterFailed
	meta.SetStatusCondition(&stale.Status.Conditions, metav1.Condition{
		Type: string(v1.ConditionReady), Status: metav1.ConditionFalse, Reason: string(v1.ReasonDatabaseUnavailable),
	})
	require.NoError(t, kube(t).Status().Patch(s.ctx, &stale, lastWord))
	s.awaitRecovery()
	s.requireOnce(creation)
}
