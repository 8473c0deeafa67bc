package database

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/history"
)

// DefaultSettings define the connection of the writers that name none.
type DefaultSettings struct {
	Endpoint endpoint.Endpoint
	Tables   catalog.AllowList
	// Namespaces are those that it serves. None, or *, means all.
	Namespaces      []string
	DeletionTimeout time.Duration
	// History is how long changes are kept, or 0 for not at all.
	History time.Duration
	// Interval is the time between checks, or 0 for the default.
	Interval time.Duration
}

func (s *DefaultSettings) retention() history.Retention {
	return history.Retention{Connection: Label(DefaultKey), Period: s.History}
}

// defaultDefinition cannot change or go while the operator runs, so it has nothing to confirm or protect.
type defaultDefinition struct {
	settings *DefaultSettings
	state    *state
}

func (d defaultDefinition) Permissions(_ context.Context, _ client.Reader, namespace string) (manifest.Permissions, error) {
	served := d.settings.Namespaces
	if len(served) > 0 && !slices.Contains(served, "*") && !slices.Contains(served, namespace) {
		return manifest.Permissions{}, fault.New(v1.ReasonNotAllowed, "the default connection does not serve namespace %s; "+
			"have it added to the operator's DEFAULT_CONNECTION_NAMESPACES, or use a PostgresConnection", namespace)
	}
	return manifest.Permissions{
		Tables: d.settings.Tables, AdoptOwnRow: true, History: d.settings.retention(),
		Connection: Describe(DefaultKey), Remedy: func(string) string { return "use a PostgresConnection" },
	}, nil
}

func (defaultDefinition) Confirm(context.Context) (bool, error) { return false, nil }

func (defaultDefinition) Protect(context.Context, endpoint.Endpoint) error { return nil }

func (d defaultDefinition) currentLogin(context.Context) (endpoint.Endpoint, error) {
	return d.settings.Endpoint, nil
}

// savedLogin is the current one, if that has worked since the operator started.
func (d defaultDefinition) savedLogin(context.Context) (endpoint.Endpoint, error) {
	if d.state.lastLease.Load() == nil {
		return endpoint.Endpoint{}, errNoSavedLogin
	}
	return d.settings.Endpoint, nil
}
