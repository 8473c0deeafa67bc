package endpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// parameters are connection settings under libpq's keywords.
type parameters map[string]string

// connString is libpq's keyword/value form.
func (p parameters) connString() string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	pairs := make([]string, 0, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs = append(pairs, name+"='"+quote.Replace(p[name])+"'")
	}
	return strings.Join(pairs, " ")
}

// checkForTenant refuses every parameter that we neither honour nor know to be harmless.
func (p parameters) checkForTenant() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if slices.Contains(honoured, name) || isClientTuning(name, p[name]) || slices.Contains(harmlessValues[name], p[name]) {
			continue
		}
		if remedy, known := refused[name]; known {
			return fmt.Errorf("has the parameter %s, which a connection may not use: %s", name, remedy)
		}
		// An unknown name is not quoted: it may be a piece of a password.
		return fmt.Errorf("has an unknown parameter: keep only %s", strings.Join(honoured, ", "))
	}
	return nil
}

// honoured are the URI parameters that a tenant may set.
var honoured = []string{"host", "port", "dbname", "user", "password", "sslmode", "channel_binding"}

// clientTuning are parameters that tune the application's own driver or pool, and say nothing
// about which table is written or how safely.
var clientTuning = []string{
	"application_name", "fallback_application_name", "ApplicationName", "client_encoding",
	"connect_timeout", "connectTimeout", "socket_timeout", "socketTimeout", "tcp_user_timeout",
	"connection_limit", "pool", "pgbouncer", "statement_cache_size", "prepareThreshold",
}

func isClientTuning(name, value string) bool {
	return slices.Contains(clientTuning, name) ||
		strings.HasPrefix(name, "pool_") || strings.HasPrefix(name, "keepalives") ||
		// Prisma adds this to every URL. Any other schema changes what a bare table name means.
		name == "schema" && value == "public"
}

// harmlessValues ask for what a tenant's connection does anyway.
var harmlessValues = map[string][]string{
	"sslrootcert":          {"system"},
	"sslsni":               {"1"},
	"sslnegotiation":       {"postgres"},
	"gssencmode":           {"disable", "prefer"},
	"target_session_attrs": {"any", "read-write", "primary"},
}

const (
	remedyRemove = "remove it"
	remedyClient = "remove it and set spec.tls.clientSecretRef"
	remedyKeys   = "remove it and put host, user and password in the Secret"
	remedySchema = "remove it and write tables as schema.name"
)

// refused maps the parameters that would reach into the operator's files or identity, or change the
// connection's meaning if ignored, to their remedies.
var refused = map[string]string{
	"passfile": remedyKeys, "service": remedyKeys, "servicefile": remedyKeys,
	"sslrootcert": "remove it and set spec.tls.caSecretRef",
	"sslcert":     remedyClient, "sslkey": remedyClient, "sslpassword": remedyClient, "sslcertmode": remedyClient,
	"schema": remedySchema, "currentSchema": remedySchema, "search_path": remedySchema,
	"options":  "remove it and use ALTER ROLE ... SET",
	"hostaddr": "remove it and set spec.host",
	"ssl":      "remove it and set spec.sslMode",
	"sslcrl":   remedyRemove, "sslcrldir": remedyRemove, "sslsni": remedyRemove, "sslnegotiation": remedyRemove,
	"sslkeylogfile": remedyRemove, "require_auth": remedyRemove, "requirepeer": remedyRemove,
	"gssencmode": remedyRemove, "gsslib": remedyRemove, "krbsrvname": remedyRemove, "krbspn": remedyRemove,
	"replication": remedyRemove, "target_session_attrs": remedyRemove,
}
