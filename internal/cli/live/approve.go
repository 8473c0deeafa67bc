package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
)

// ApproveCommand is kubectl pgw approve.
func ApproveCommand(a *app.App) *cobra.Command {
	r, yes := &request{App: a}, false
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Let a prune that exceeds maxPrune go ahead",
		Long: `Shows the rows of a writer's held prune, asks, and lets exactly those rows go.

It adds status.plan.approval to the annotation db.postgreswriter.io/approve-prune, and needs get and patch on the writer.
The exit code is 0 if the writer is then Ready, and 2 if it is not.`,
		Example: `  # Look at the rows, then answer
  kubectl pgw approve plans -n billing

  # In a pipeline
  kubectl pgw approve plans -n billing --yes`,
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask")
	return r.bind(cmd, func(ctx context.Context) error { return r.approve(ctx, yes) })
}

func (r *request) approve(ctx context.Context, yes bool) error {
	// The status of an earlier spec would show other rows.
	if err := r.await(ctx, func() bool { return true }); err != nil {
		return err
	}
	token := r.token()
	if token == "" {
		return fmt.Errorf("%s has no prune that waits for an approval; its phase is %s", r, r.writer.Status.Phase)
	}
	if _, err := fmt.Fprint(r.Terminal.Out, r.showPlan()); err != nil {
		return err
	}
	if !yes {
		if err := r.Terminal.Confirm(ctx, "Let these rows go?"); err != nil {
			return err
		}
	}
	if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return r.addToken(ctx, token) }); err != nil {
		return err
	}
	return r.report(ctx)
}

func (r *request) token() string {
	if r.writer.Status.Plan == nil {
		return ""
	}
	return r.writer.Status.Plan.Approval
}

// addToken loses no token that someone else adds at the same time.
func (r *request) addToken(ctx context.Context, token string) error {
	if err := r.reread(ctx); err != nil {
		return err
	}
	if r.token() != token {
		return fmt.Errorf("nothing was approved, since the prune of %s has changed meanwhile; run the command again", r)
	}
	before, tokens := client.MergeFromWithOptions(r.writer.DeepCopy(), client.MergeFromWithOptimisticLock{}), r.writer.Approvals()
	if !slices.Contains(tokens, token) {
		metav1.SetMetaDataAnnotation(&r.writer.ObjectMeta, v1.ApprovePruneAnnotation, strings.Join(append(tokens, token), ","))
	}
	return r.send(ctx, before)
}

func (r *request) showPlan() string {
	plan, shown := r.writer.Status.Plan, 0
	var text strings.Builder
	// A held sync leaves the status with the table in which the rows still are.
	table := cmp.Or(r.writer.Status.Table, r.writer.Spec.Table)
	fmt.Fprintln(&text, r.Terminal.Paint(terminal.Bold, terminal.Safe(fmt.Sprintf("%s, table %s", r, table))))
	for _, change := range plan.Changes {
		if change.Action == v1.ActionDelete || change.Action == v1.ActionRetire {
			fmt.Fprintln(&text, r.Terminal.Paint(terminal.Red, "- "+strings.ToLower(string(change.Action))+" "+terminal.Safe(change.Key)))
			shown++
		}
	}
	if rest := int(plan.Delete+plan.Retire) - shown; rest > 0 {
		fmt.Fprintf(&text, "  and %d more, which kubectl pgw plan lists\n", rest)
	}
	fmt.Fprintf(&text, "%d to delete, %d to retire. With them: %d to insert, %d to update.\n",
		plan.Delete, plan.Retire, plan.Insert, plan.Update)
	if r.writer.Spec.DeletionPolicy == v1.DeletionCascade {
		fmt.Fprintln(&text, "With deletionPolicy Cascade, the rows that refer to these may go too. kubectl pgw plan names their tables.")
	}
	return text.String()
}
