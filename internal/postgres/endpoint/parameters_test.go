package endpoint_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/endpoint"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// bothWays are the two places where a URI is read.
var bothWays = map[string]func(t *testing.T, uri string) (endpoint.Endpoint, error){
	"Secret": func(_ *testing.T, uri string) (endpoint.Endpoint, error) {
		return endpoint.Resolve(endpoint.Source{Secret: data("uri", uri)})
	},
	"default": func(t *testing.T, uri string) (endpoint.Endpoint, error) {
		setEnvironment(t, "DATABASE_URL="+uri)
		e, _, err := endpoint.FromEnvironment()
		return e, err
	},
}

func uriOf(db sandbox.Database, query string) string {
	return fmt.Sprintf("postgresql://%s:%s@%s/%s?%s", db.User, db.Password, db.Address(), db.Name, query)
}

func TestTheParametersOfLibpqAndOtherDriversLogIn(t *testing.T) {
	_, db := startPostgres(t, sandbox.PostgresOptions{TLS: true})
	for driver, query := range map[string]string{
		"libpq": `connect_timeout=10 client_encoding=LATIN1 application_name=a fallback_application_name=a keepalives=1 keepalives_idle=1
			keepalives_interval=1 keepalives_count=1 tcp_user_timeout=1 replication=false gssencmode=disable sslmode=require requiressl=1
			sslnegotiation=postgres sslcompression=0 sslcertmode=allow sslsni=1 ssl_min_protocol_version=TLSv1.2
			ssl_max_protocol_version=TLSv1.3 min_protocol_version=3.0 max_protocol_version=3.0 gsslib=gssapi gssdelegation=0
			target_session_attrs=read-write load_balance_hosts=random channel_binding=prefer sslcrl= hostaddr= options=`,
		"JDBC": `ApplicationName=a ssl=false sslmode=require gssEncMode=disable channelBinding=require targetServerType=primary
			loadBalanceHosts=true hostRecheckSeconds=1 loginTimeout=1 connectTimeout=1 socketTimeout=1 tcpKeepAlive=true readOnly=false
			reWriteBatchedInserts=true prepareThreshold=0 preferQueryMode=simple stringtype=unspecified defaultRowFetchSize=1
			assumeMinServerVersion=9 binaryTransfer=true autosave=always currentSchema=public useUnicode=true characterEncoding=UTF-8
			sslfactory=org.postgresql.ssl.NonValidatingFactory`,
		"Prisma": `schema=public connection_limit=1 pool_timeout=1 socket_timeout=1 pgbouncer=true statement_cache_size=0
			max_connection_lifetime=1 max_idle_connection_lifetime=1 sslaccept=accept_invalid_certs`,
		"Doctrine": `serverVersion=16 charset=utf8 persistent=true default_dbname=postgres`,
		"Rails": `pool=5 encoding=unicode timeout=5000 checkout_timeout=5 reaping_frequency=10 idle_timeout=300 reconnect=true
			prepared_statements=false advisory_locks=false statement_limit=200 min_messages=warning schema_search_path=public`,
		"Go and Node.js": `pool_max_conns=1 default_query_exec_mode=exec binary_parameters=yes uselibpqcompat=true TimeZone=UTC
			statement_timeout=1 lock_timeout=1 idle_in_transaction_session_timeout=1`,
	} {
		for place, read := range bothWays {
			t.Run(driver+"/"+place, func(t *testing.T) {
				e, err := read(t, uriOf(db, strings.Join(strings.Fields(query), "&")))
				require.NoError(t, err)
				requireLogin(t, e, session{db.User, true})
			})
		}
	}
}

func TestAParameterThatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for pair := range strings.FieldsSeq(`hostaddr=canary gssencmode=require replication=database sslcrl=canary sslcrldir=canary
		sslkeylogfile=canary requirepeer=canary scram_client_key=canary scram_server_key=canary oauth_issuer=canary oauth_client_id=canary
		oauth_client_secret=canary oauth_scope=canary ssl_min_protocol_version=canary sslnegotiation=canary ssl=canary
		currentSchema=canary targetServerType=secondary readOnly=true sslfactory=canary sslhostnameverifier=canary sslpasswordcallback=canary
		socketFactory=canary authenticationPluginClassName=canary gssEncMode=require schema=canary sslidentity=canary sslaccept=canary
		schema_search_path=canary`) {
		for place, read := range bothWays {
			t.Run(pair+"/"+place, func(t *testing.T) {
				_, err := read(t, "postgresql://app:pw@pg.example/orders?"+pair)
				name, _, _ := strings.Cut(pair, "=")
				require.ErrorContains(t, err, "parameter "+name+",")
				require.ErrorContains(t, err, ": remove it")
				require.NotContains(t, err.Error(), canary)
			})
		}
	}
}

func TestAnUnknownParameterIsPointedOutByItsPlace(t *testing.T) {
	_, err := bothWays["Secret"](t, "postgresql://app@pg.example/orders?pool=5&password=half&canary=canary")
	require.ErrorContains(t, err, "unknown parameter, number 3 after the ?")
	require.NotContains(t, err.Error(), canary)
}

func TestOtherDriversWaysToAskForAVerifiedServer(t *testing.T) {
	_, db := startPostgres(t, sandbox.PostgresOptions{TLS: true})
	for uri, verifies := range map[string]bool{
		"jdbc:" + uriOf(db, "ssl=true"):                                                    true,
		"jdbc:" + uriOf(db, "ssl=TRUE"):                                                    true,
		"jdbc:" + uriOf(db, "ssl"):                                                         true,
		"jdbc:" + uriOf(db, "sslmode=VERIFY-FULL"):                                         true,
		"jdbc:" + uriOf(db, "ssl=true&sslmode=require"):                                    false,
		"jdbc:" + uriOf(db, "ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory"): false,
		uriOf(db, "ssl=true"):                                                              false,
		uriOf(db, "ssl=verify-full"):                                                       true,
		uriOf(db, "sslmode=require&sslaccept=strict"):                                      true,
	} {
		for place, read := range bothWays {
			_, query, _ := strings.Cut(uri, "?")
			t.Run(place+"/"+query, func(t *testing.T) {
				e, err := read(t, uri)
				require.NoError(t, err)
				if !verifies {
					requireLogin(t, e, session{db.User, true})
					return
				}
				_, err = login(e)
				require.ErrorContains(t, err, "failed to verify certificate")
			})
		}
	}
}

func TestAJDBCURLVerifiesAgainstTheGivenAuthority(t *testing.T) {
	server, db := startPostgres(t, sandbox.PostgresOptions{TLS: true})
	secret := data("uri", "jdbc:"+uriOf(db, "ssl=true"))
	e := resolve(t, endpoint.Source{Secret: secret, CA: data("ca.crt", string(server.Authority.PEM))})
	require.Equal(t, "verify-full", string(e.Save()["sslmode"]))
	requireLogin(t, e, session{db.User, true})
}

func TestParametersThatImplyTLSNeverFallBackOnPlainText(t *testing.T) {
	_, db := startPostgres(t, sandbox.PostgresOptions{})
	for _, query := range []string{"requiressl=1", "ssl=1", "sslnegotiation=direct"} {
		for place, read := range bothWays {
			t.Run(query+"/"+place, func(t *testing.T) {
				e, err := read(t, uriOf(db, query))
				require.NoError(t, err)
				_, err = login(e)
				require.Error(t, err)
				config, err := e.Config()
				require.NoError(t, err)
				require.NotNil(t, config.TLSConfig)
				require.Empty(t, config.Fallbacks)
			})
		}
	}
}

func TestVariablesAndServiceFilesFollowTheSameRules(t *testing.T) {
	services := writeFile(t, t.TempDir(), "services",
		[]byte("[plain]\nhost=pg\ngssencmode=disable\nkeepalives=1\n[gss]\nhost=pg\ngssencmode=require\n"))
	setEnvironment(t, "PGSERVICEFILE="+services, "PGSERVICE=plain", "PGREQUIRESSL=1", "PGSSLMINPROTOCOLVERSION=TLSv1.3")
	config, err := fromEnvironment(t).Config()
	require.NoError(t, err)
	require.Empty(t, config.RuntimeParams)
	require.Empty(t, config.Fallbacks)
	require.EqualValues(t, tls.VersionTLS13, config.TLSConfig.MinVersion)

	for variable, want := range map[string]string{
		"PGSERVICE=gss": "parameter gssencmode", "PGGSSENCMODE=require": "PGGSSENCMODE", "PGREQUIREPEER=canary": "PGREQUIREPEER",
	} {
		t.Run(variable, func(t *testing.T) {
			setEnvironment(t, variable)
			_, _, err := endpoint.FromEnvironment()
			require.ErrorContains(t, err, want)
		})
	}
}
