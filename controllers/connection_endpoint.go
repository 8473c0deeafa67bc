package controllers

import (
	"context"
	"errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
)

// resolvedEndpoint is what Secrets of some version held. It spares each pass the reading of those that have not changed.
type resolvedEndpoint struct {
	version  string
	endpoint endpoint.Endpoint
}

func secretsOf(object *v1.PostgresConnection) (login, ca, certificate reference) {
	login = reference{secretKind, object.Spec.SecretRef.Name}
	if tls := object.Spec.TLS; tls != nil && tls.CASecretRef != nil {
		ca = reference{secretKind, tls.CASecretRef.Name}
	}
	if tls := object.Spec.TLS; tls != nil && tls.ClientSecretRef != nil {
		certificate = reference{secretKind, tls.ClientSecretRef.Name}
	}
	return login, ca, certificate
}

func connectionReferences(object *v1.PostgresConnection) []reference {
	login, ca, certificate := secretsOf(object)
	var all []reference
	for _, ref := range []reference{login, ca, certificate} {
		if ref.name != "" {
			all = append(all, ref)
		}
	}
	return all
}

func (c *connections) endpoint(ctx context.Context, conn *connection) (endpoint.Endpoint, error) {
	if conn.object == nil {
		return c.options.Default.endpoint, nil
	}
	references := connectionReferences(conn.object)
	c.mu.Lock()
	known := c.resolved[conn.key]
	c.mu.Unlock()
	if version, err := versionOf(ctx, c.cached, conn.object, references); err == nil && version == known.version {
		return known.endpoint, nil
	}

	secrets, err := c.readSources(ctx, conn.object, references)
	if missing, ok := errors.AsType[*failure](err); ok {
		return endpoint.Endpoint{}, fail(missing.reason, "%s: %s", conn, missing.message)
	}
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	spec := conn.object.Spec
	login, ca, certificate := secretsOf(conn.object)
	to, err := endpoint.Resolve(endpoint.Source{
		Namespace: conn.key.Namespace, Secret: secrets.data[login], CA: secrets.data[ca], Client: secrets.data[certificate],
		PasswordKey: spec.SecretRef.PasswordKey, Host: spec.Host, Port: spec.Port, Database: spec.Database, User: spec.User,
		SSLMode: string(spec.SSLMode),
	})
	if err != nil {
		return to, fail(v1.ReasonInvalidConnection, "%s: %v", conn, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resolved[conn.key] = resolvedEndpoint{secrets.version, to}
	return to, nil
}
