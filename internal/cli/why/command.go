// Package why is the command that says who holds a row, and what its history is.
package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/database"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

type command struct {
	*app.App
	connection string
	limit      int
}

// Command is kubectl pgw why.
func Command(a *app.App) *cobra.Command {
	c := &command{App: a}
	cmd := &cobra.Command{
		Use:   "why TABLE column=value...",
		Short: "Show which writer holds a row, and its history",
		Long: `Shows which writer holds the rows with these values, and what the connection's history has on them.
A row that has been deleted or renamed is found by its old key.

Values are those that the table stores: an id, and not the natural key of a lookup. It only reads.
Without --database-url, its variables or --connection, it uses the connection of the namespace's writers of that table.
The exit code is 1 if there is neither such a row nor a history of one.`,
		Example: `  kubectl pgw why plans code=pro -n billing

  # A key of several columns, and no cluster
  kubectl pgw why billing.prices plan_id=3 region=eu --database-url postgres://me@localhost/shop`,
		ValidArgsFunction: c.completeTables,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	a.Databases.AddFlag(cmd)
	cmd.Flags().StringVar(&c.connection, "connection", "", "The PostgresConnection, as NAME or NAMESPACE/NAME")
	cmd.Flags().IntVar(&c.limit, "limit", 20, "How many of the latest changes to show")
	return cmd
}

func (c *command) run(ctx context.Context, args []string) error {
	wanted, err := parseArguments(args)
	if err != nil {
		return err
	}
	if c.limit < 1 || c.limit > maxLimit {
		return fmt.Errorf("--limit must be from 1 to %d", maxLimit)
	}
	target, err := c.open(ctx, args[0])
	if err != nil {
		return err
	}
	var found *trace
	c.Terminal.Notef("Reading %s.", target.Description)
	progress := c.Terminal.Progress("reading %s", target.Description)
	err = target.Run(ctx, "", session.Options{ReadOnly: true, Snapshot: true}, func(tx *session.Tx) (err error) {
		found, err = readTrace(tx, wanted, c.limit)
		return err
	})
	progress.Stop()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(c.Terminal.Out, found.show(c.Terminal)); err != nil || len(found.rows)+len(found.entries) > 0 {
		return err
	}
	return app.ExitError(app.ExitFound)
}

// parseArguments declares one row, whose key is all of its columns.
func parseArguments(args []string) (d declared.Declaration, err error) {
	if len(args) < 2 {
		return d, errors.New("give a table and at least one column=value, as in: kubectl pgw why plans code=pro")
	}
	if strings.Contains(args[0], "://") {
		return d, errors.New("the first argument is the table; give a database with --database-url")
	}
	for i, arg := range args[1:] {
		name, value, found := strings.Cut(arg, "=")
		if !found || name == "" {
			return d, fmt.Errorf("argument %d is not of the form column=value, such as code=pro", i+2)
		}
		if slices.Contains(d.Key, name) {
			return d, fmt.Errorf("column %s is given twice; ask for one row at a time", name)
		}
		d.Key, d.Columns = append(d.Key, name), append(d.Columns, declared.Column{Name: name, Value: rows.Value{Text: value}})
	}
	d.Table, err = catalog.ParseTableName(args[0])
	return d, err
}

func (c *command) open(ctx context.Context, table string) (*database.Target, error) {
	target, err := c.Databases.Open(ctx, types.NamespacedName{})
	if !errors.Is(err, database.ErrNone) {
		return target, err
	}
	key, err := c.findConnection(ctx, table)
	if errors.Is(err, cluster.ErrNone) {
		return nil, database.ErrNone
	}
	if err != nil {
		return nil, err
	}
	return c.Databases.Open(ctx, key)
}

func (c *command) findConnection(ctx context.Context, table string) (key types.NamespacedName, err error) {
	if key.Namespace, _, err = c.Cluster.Namespace(); err != nil || c.connection != "" {
		key.Name = c.connection
		if namespace, name, found := strings.Cut(c.connection, "/"); found {
			key = types.NamespacedName{Namespace: namespace, Name: name}
		}
		return key, err
	}
	writers, err := c.writers(ctx)
	if err != nil {
		return key, err
	}
	var keys []types.NamespacedName
	for _, w := range writers {
		_, bare, _ := strings.Cut(w.Status.Table, ".")
		if slices.Contains([]string{w.Spec.Table, w.Status.Table, bare}, table) && !slices.Contains(keys, manifest.ConnectionKey(&w)) {
			keys = append(keys, manifest.ConnectionKey(&w))
		}
	}
	switch {
	case len(keys) == 0:
		return key, fmt.Errorf("no writer in namespace %s has table %s; check --namespace, or pass --connection or --database-url",
			key.Namespace, table)
	case len(keys) > 1:
		return key, fmt.Errorf("the writers of table %s use several connections; choose one with --connection", table)
	case keys[0].Name == "":
		return key, fmt.Errorf("the writers of table %s use the operator's default connection; pass its database with --database-url", table)
	}
	return keys[0], nil
}

func (c *command) writers(ctx context.Context) ([]v1.PostgresWriter, error) {
	namespace, _, err := c.Cluster.Namespace()
	if err != nil {
		return nil, err
	}
	kube, err := c.Cluster.Client()
	if err != nil {
		return nil, err
	}
	var list v1.PostgresWriterList
	err = kube.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, err
}

func (c *command) completeTables(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	writers, _ := c.writers(ctx) // A shell has no place for an error.
	tables := lists.Map(writers, func(w v1.PostgresWriter) string { return w.Spec.Table })
	slices.Sort(tables)
	return slices.Compact(tables), cobra.ShellCompDirectiveNoFileComp
}

const (
	maxLimit          = 1000
	completionTimeout = 3 * time.Second
)
