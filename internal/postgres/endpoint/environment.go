package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// FromEnvironment returns the default connection: DATABASE_URL, its gaps filled from libpq's PG*
// variables, or those alone. Files that they name are read now, and again by each Config.
// configured is true with an error too: a default connection was meant, and is wrong.
func FromEnvironment() (e Endpoint, configured bool, err error) {
	if firstSet("DATABASE_URL", "PGHOST", "PGSERVICE") == "" {
		if name := firstSet("PGHOSTADDR", "PGDATABASE", "PGUSER", "PGPASSWORD"); name != "" {
			return Endpoint{}, true, fmt.Errorf("%s is set, but no server is named: set PGHOST or DATABASE_URL", name)
		}
		return Endpoint{}, false, nil
	}
	// pgx would ignore these, and so reach another server or trust a revoked one.
	if name := firstSet("PGHOSTADDR", "PGSSLCRL", "PGSSLCRLDIR"); name != "" {
		return Endpoint{}, true, fmt.Errorf("%s is not supported: unset it", name)
	}
	p, err := environmentParameters()
	if err != nil {
		return Endpoint{}, true, err
	}
	connString := p.connString()
	if _, err := environmentConfig(connString); err != nil {
		return Endpoint{}, true, err
	}
	return seal(settings{fromEnvironment: true, connString: connString}), true, nil
}

func firstSet(names ...string) string {
	for _, name := range names {
		if strings.TrimSpace(os.Getenv(name)) != "" {
			return name
		}
	}
	return ""
}

// environmentParameters is DATABASE_URL over the variables that say where and who, which we read
// ourselves to forgive the newline that a Secret's value so often ends in.
func environmentParameters() (parameters, error) {
	p := parameters{}
	if uri := strings.TrimSpace(os.Getenv("DATABASE_URL")); uri != "" {
		var err error
		if p, err = parseURI(uri); err != nil {
			return nil, fmt.Errorf("DATABASE_URL %w", err)
		}
		maps.DeleteFunc(p, isClientTuning)
		for _, name := range []string{"schema", "currentSchema", "hostaddr", "sslcrl", "sslcrldir"} {
			if _, ok := p[name]; ok {
				return nil, fmt.Errorf("DATABASE_URL has the parameter %s, which is not supported: remove it", name)
			}
		}
	}
	if p["service"] != "" || firstSet("PGSERVICE") != "" {
		return p, nil // a service file wins over the variables, which pgx sees to
	}
	for keyword, name := range map[string]string{
		"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER", "sslmode": "PGSSLMODE",
	} {
		if value := os.Getenv(name); value != "" && p[keyword] == "" {
			p[keyword] = strings.TrimSpace(value)
		}
	}
	return p, nil
}

func environmentConfig(connString string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(connString)
	if err != nil {
		return nil, explain(err)
	}
	// pgx would accept any certificate from a public authority, whatever its name. libpq refuses.
	if t := config.TLSConfig; t != nil && t.VerifyPeerCertificate != nil && t.RootCAs == nil {
		return nil, errors.New("PGSSLMODE or DATABASE_URL asks to check the server's authority, but none is given: set PGSSLROOTCERT")
	}
	return config, nil
}

// explanations maps a phrase of pgx's to what we say in its place.
var explanations = []struct{ phrase, variable, remedy string }{
	{"failed to read service", "PGSERVICE", "name a service that the file in PGSERVICEFILE defines"},
	{"invalid port", "PGPORT", "use a number from 1 to 65535"},
	{"port numbers to", "PGPORT", "give one port, or one for each host"},
	{"CA file", "PGSSLROOTCERT", "name a readable file"},
	{"CA to cert pool", "PGSSLROOTCERT", "name a file of PEM certificates"},
	{"sslmode is invalid", "PGSSLMODE", "use disable, allow, prefer, require, verify-ca or verify-full"},
	{"failed to configure TLS", "PGSSLCERT or PGSSLKEY", "name a readable PEM certificate and its key, with PGSSLPASSWORD if it is encrypted"},
	{"sslcertmode", "PGSSLCERTMODE", "use disable, allow or require"},
	{"connect_timeout", "PGCONNECT_TIMEOUT", "use a number of seconds"},
	{"target_session_attrs", "PGTARGETSESSIONATTRS", "use any, read-write or primary"},
	{"protocol_version", "PGMINPROTOCOLVERSION or PGMAXPROTOCOLVERSION", "use 3.0, 3.2 or latest, the lower one first"},
	{"channel_binding", "PGCHANNELBINDING", "use disable, prefer or require"},
	{"require_auth", "PGREQUIREAUTH", "list methods such as scram-sha-256"},
}

// explain replaces an error of pgx's, which quotes its input, with one that does not.
func explain(err error) error {
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		withoutInput := *parseErr
		withoutInput.ConnString = ""
		for _, e := range explanations {
			if strings.Contains(withoutInput.Error(), e.phrase) {
				return fmt.Errorf("%s, or its counterpart in DATABASE_URL, is wrong: %s", e.variable, e.remedy)
			}
		}
	}
	return errors.New("DATABASE_URL or a PG* variable is wrong: check that psql can connect with them")
}
