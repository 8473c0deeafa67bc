// Package live has the commands that ask the operator to act on a writer, sync and approve, and wait until it has.
package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
)

const (
	// defaultTimeout is longer than a sync may take.
	defaultTimeout = 3 * time.Minute
	// pollInterval stands in for a watch, which would need another permission.
	pollInterval = 200 * time.Millisecond
)

// request is one command's dealings with one writer.
type request struct {
	*app.App
	timeout time.Duration
	kube    client.Client
	// writer is as it was last read.
	writer *v1.PostgresWriter
}

// bind completes a command whose argument is a writer's name.
func (r *request) bind(cmd *cobra.Command, run func(context.Context) error) *cobra.Command {
	cmd.Flags().DurationVar(&r.timeout, "timeout", defaultTimeout, "How long to wait for the operator")
	cmd.ValidArgsFunction = r.Cluster.CompleteWriters
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("give the name of one writer; see %s --help", cmd.CommandPath())
		}
		if r.timeout <= 0 {
			return errors.New("--timeout must be more than 0, such as 30s")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := r.open(cmd.Context(), args[0]); err != nil {
			return err
		}
		return run(cmd.Context())
	}
	return cmd
}

func (r *request) open(ctx context.Context, name string) error {
	namespace, _, err := r.Cluster.Namespace()
	if err != nil {
		return err
	}
	if r.kube, err = r.Cluster.Client(); err != nil {
		return err
	}
	r.writer = &v1.PostgresWriter{}
	err = r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, r.writer)
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("namespace %s has no writer %s; check the name, --namespace and --context", namespace, name)
	case err == nil && r.writer.Spec.Suspend:
		return fmt.Errorf("%s is suspended, and does not sync; set its spec.suspend to false", r)
	}
	return err
}

func (r *request) String() string { return "writer " + r.writer.Namespace + "/" + r.writer.Name }

var errGone = errors.New("has been deleted")

func (r *request) reread(ctx context.Context) error {
	current := &v1.PostgresWriter{}
	err := r.kube.Get(ctx, client.ObjectKeyFromObject(r.writer), current)
	if apierrors.IsNotFound(err) || err == nil && current.UID != r.writer.UID {
		return fmt.Errorf("%s %w", r, errGone)
	}
	if err == nil {
		r.writer = current
	}
	return err
}

// await reads the writer until its status is about its present spec, and done.
func (r *request) await(ctx context.Context, done func() bool) error {
	progress := r.Terminal.Progress("waiting for the operator to sync %s", r)
	defer progress.Stop()
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := wait.PollUntilContextCancel(limited, pollInterval, true, func(ctx context.Context) (bool, error) {
		err := r.reread(ctx)
		return err == nil && r.writer.Status.ObservedGeneration == r.writer.Generation && done(), err
	})
	if err != nil && limited.Err() != nil {
		return fmt.Errorf("the operator has not synced %s within %s, and still will. "+
			"Check that it is running and is release 0.2 or later, or raise --timeout", r, r.timeout)
	}
	return err
}

// send stores a new request for a sync, along with the annotations that the caller has changed since before.
func (r *request) send(ctx context.Context, before client.Patch) error {
	metav1.SetMetaDataAnnotation(&r.writer.ObjectMeta, v1.SyncRequestedAtAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	return r.kube.Patch(ctx, r.writer, before)
}

// report waits for a sync that began after send, and shows how it went.
func (r *request) report(ctx context.Context) error {
	sent, before := r.writer.Annotations[v1.SyncRequestedAtAnnotation], r.writer.Status
	err := r.await(ctx, func() bool {
		// Someone's later request may replace this one before the operator has seen it.
		handled, latest := r.writer.Status.LastHandledSyncRequest, r.writer.Annotations[v1.SyncRequestedAtAnnotation]
		return handled == sent || handled == latest && handled != before.LastHandledSyncRequest
	})
	if errors.Is(err, errGone) && r.writer.DeletionTimestamp != nil {
		return r.printf("%s", err)
	}
	if err != nil {
		return err
	}
	status := &r.writer.Status
	if change := status.LastChange; change != nil && (before.LastChange == nil || *change != *before.LastChange) {
		err = r.printf("%s: inserted %d, updated %d, deleted %d, retired %d", r, change.Inserted, change.Updated, change.Deleted, change.Retired)
	}
	return errors.Join(err, r.reportConditions())
}

func (r *request) reportConditions() error {
	conditions := r.writer.Status.Conditions
	if attention := meta.FindStatusCondition(conditions, string(v1.ConditionAttention)); attention != nil {
		r.Terminal.Notef("warning: %s", attention.Message)
	}
	ready := meta.FindStatusCondition(conditions, string(v1.ConditionReady))
	switch {
	case ready == nil:
		return fmt.Errorf("%s has no Ready condition; see kubectl describe", r)
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("%s: %s: %s", r, ready.Reason, ready.Message)
	}
	return r.printf("%s: %s", r, ready.Message)
}

func (r *request) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(r.Terminal.Out, terminal.Safe(fmt.Sprintf(format, args...)))
	return err
}
