package sandbox

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
)

// StudentsTable creates the table that the v1alpha1 sample writes to.
const StudentsTable = "CREATE TABLE students (id text PRIMARY KEY, name text, age integer, country text)"

// Options changes how [Start] sets up the parts.
type Options struct {
	Postgres PostgresOptions
	// Operator's Env follows the default connection's settings, and so overrides them.
	Operator OperatorOptions
}

// A Sandbox is a cluster, a PostgreSQL server and the operator between them.
type Sandbox struct {
	Cluster  *Cluster
	Postgres *Postgres
	Operator *Operator
	// Database is the operator's default connection, with every table allowed. It has the empty table students.
	Database Database
}

// Start starts all the parts.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	s := &Sandbox{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.startDatabase(groupCtx, options.Postgres) })
	group.Go(func() (err error) {
		s.Cluster, err = StartCluster(groupCtx)
		return err
	})
	err := group.Wait()
	if err == nil {
		defaults := []string{"DATABASE_URL=" + s.Database.URL(), "DEFAULT_CONNECTION_TABLES=*"}
		options.Operator.Env = append(defaults, options.Operator.Env...)
		s.Operator, err = s.Cluster.StartOperator(ctx, options.Operator)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) startDatabase(ctx context.Context, options PostgresOptions) (err error) {
	if s.Postgres, err = StartPostgres(ctx, options); err != nil {
		return err
	}
	if s.Database, err = s.Postgres.NewDatabase(ctx); err != nil {
		return err
	}
	return s.Database.Exec(ctx, StudentsTable)
}

// Close ends all the parts and removes their data. It fails if the operator had crashed.
func (s *Sandbox) Close() error {
	var errs []error
	if s.Operator != nil {
		errs = append(errs, s.Operator.Close())
	}
	if s.Cluster != nil {
		errs = append(errs, s.Cluster.Close())
	}
	if s.Postgres != nil {
		errs = append(errs, s.Postgres.Close())
	}
	return errors.Join(errs...)
}

// Install fetches or builds the tests' programs that are missing, and starts nothing.
func Install(ctx context.Context) error {
	if err := InstallPostgres(ctx); err != nil {
		return err
	}
	if _, err := findClusterPrograms(ctx); err != nil {
		return err
	}
	_, err := Promtool(ctx)
	return err
}

// InstallPostgres is [Install] for PostgreSQL alone.
func InstallPostgres(ctx context.Context) error {
	account, err := postgresAccount()
	if err != nil {
		return err
	}
	_, err = findPostgres(ctx, account)
	return err
}
