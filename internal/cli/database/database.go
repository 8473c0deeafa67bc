// Package database chooses and opens the database that a command works on.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/cluster"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Target is a database. It logs in when it is first used.
type Target struct {
	*session.DB
	// Description names it for a person. It holds no password, and nothing from a Secret.
	Description string
	// Connection is what it was reached by. It is nil for a database from the flag or the environment.
	Connection *v1.PostgresConnection
}

// Chooser opens each database once.
type Chooser struct {
	cluster *cluster.Cluster
	url     string
	// opened has the database of the flag or the environment under the empty key.
	opened map[types.NamespacedName]*Target
}

// NewChooser returns a Chooser whose flag is not yet parsed.
func NewChooser(c *cluster.Cluster) *Chooser {
	return &Chooser{cluster: c, opened: map[types.NamespacedName]*Target{}}
}

const urlFlag = "database-url"

// AddFlag gives a command --database-url.
func (c *Chooser) AddFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.url, urlFlag, "",
		"The database, as postgres://user@host/name. Default: DATABASE_URL or the PG* variables, else the PostgresConnection in the cluster")
	// An unset variable in a script must not send the command to the cluster's database.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed(urlFlag) && c.url == "" {
			return errors.New("--database-url is empty; give it a URL, or leave it out")
		}
		return nil
	}
	_ = cmd.RegisterFlagCompletionFunc(urlFlag, cobra.NoFileCompletions) // It fails only for a flag that does not exist.
}

// ErrNone says that nothing names a database.
var ErrNone = errors.New("no database is given; pass --database-url, or set DATABASE_URL or PGHOST")

// Open returns the database of --database-url, else that of DATABASE_URL or the PG* variables, else that of the
// PostgresConnection in the cluster. The empty key stands for no connection, and then the last choice is ErrNone.
func (c *Chooser) Open(ctx context.Context, connection types.NamespacedName) (*Target, error) {
	var none types.NamespacedName
	for _, key := range []types.NamespacedName{none, connection} {
		if c.opened[key] != nil {
			return c.opened[key], nil
		}
	}
	login, given, err := c.givenLogin()
	var target *Target
	switch {
	case err != nil:
		return nil, err
	case given:
		connection = none
		target, err = openGiven(login)
	case connection == none:
		return nil, ErrNone
	default:
		target, err = c.openConnection(ctx, connection)
	}
	if err == nil {
		c.opened[connection] = target
	}
	return target, err
}

// Close ends all sessions.
func (c *Chooser) Close() {
	for _, target := range c.opened {
		_ = target.Close() // Every transaction has ended.
	}
}

func (c *Chooser) givenLogin() (login endpoint.Endpoint, given bool, err error) {
	if c.url == "" {
		return endpoint.FromEnvironment()
	}
	login, err = endpoint.FromURL(c.url, "--"+urlFlag)
	return login, true, err
}

func openGiven(login endpoint.Endpoint) (*Target, error) {
	config, err := session.Config(login)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(config.Database, config.User)
	db, err := open(config)
	return &Target{DB: db, Description: "database " + name + " at " + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))}, err
}

// ApplicationName is how pg_stat_activity shows the command's sessions.
const ApplicationName = "kubectl-pgw"

// cancelTimeout bounds the wait for the server after Ctrl-C.
const cancelTimeout = 3 * time.Second

func open(config *pgx.ConnConfig) (*session.DB, error) {
	config.RuntimeParams["application_name"] = ApplicationName
	// By default the driver cancels a statement in the background, which the end of the process would cut short.
	// The statement would then run on, and keep its locks.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	return session.NewDB(stdlib.GetConnector(*config))
}

func (c *Chooser) openConnection(ctx context.Context, key types.NamespacedName) (*Target, error) {
	target := &Target{Description: "PostgresConnection " + key.String(), Connection: &v1.PostgresConnection{}}
	if name := c.cluster.Context(); name != "" {
		target.Description += " in context " + name
	}
	err := c.cluster.Get(ctx, key, target.Connection)
	if errors.Is(err, cluster.ErrNone) {
		return nil, fmt.Errorf("%w, or give a kubeconfig for the cluster that has %s", ErrNone, target.Description)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; check --context and --namespace, or pass --database-url", target.Description, err)
	}
	config, err := c.configOf(ctx, target.Connection)
	if err == nil {
		target.DB, err = open(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target.Description, err)
	}
	return target, nil
}

func (c *Chooser) configOf(ctx context.Context, connection *v1.PostgresConnection) (*pgx.ConnConfig, error) {
	login, err := c.loginOf(ctx, connection)
	if err != nil {
		return nil, err
	}
	config, err := session.Config(login)
	if err != nil {
		return nil, err
	}
	dial, err := c.cluster.Route(ctx, config.Host, config.Port)
	if dial != nil {
		// The host keeps its name, which TLS verifies.
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
		config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
	}
	return config, err
}

func (c *Chooser) loginOf(ctx context.Context, connection *v1.PostgresConnection) (endpoint.Endpoint, error) {
	spec := &connection.Spec
	source := endpoint.Source{
		Namespace: connection.Namespace, PasswordKey: spec.SecretRef.PasswordKey,
		Host: spec.Host, Port: spec.Port, Database: spec.Database, User: spec.User, SSLMode: string(spec.SSLMode),
	}
	secrets := map[*map[string][]byte]string{&source.Secret: spec.SecretRef.Name}
	if spec.TLS != nil && spec.TLS.CASecretRef != nil {
		secrets[&source.CA] = spec.TLS.CASecretRef.Name
	}
	if spec.TLS != nil && spec.TLS.ClientSecretRef != nil {
		secrets[&source.Client] = spec.TLS.ClientSecretRef.Name
	}
	for into, name := range secrets {
		data, err := c.cluster.Data(ctx, connection.Namespace, manifest.ObjectRef{Kind: manifest.Secret, Name: name})
		if err != nil {
			return endpoint.Endpoint{}, fmt.Errorf("%w; pass --database-url to do without it", err)
		}
		*into = data
	}
	return endpoint.Resolve(source)
}
