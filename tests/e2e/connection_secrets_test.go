package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

// connectionShape is a Secret, and what a user has to add to it in the connection's spec.
type connectionShape struct {
	secret map[string]string
	spec   string
}

func producersShapes(db, admin sandbox.Database) map[string]connectionShape {
	type data = map[string]string
	port, address := strconv.Itoa(db.Port), db.Address()
	uri := func(as sandbox.Database, database string) string {
		return (&url.URL{Scheme: "postgresql", User: url.UserPassword(as.User, as.Password), Host: address, Path: database}).String()
	}
	jdbc := func(as sandbox.Database, database string) string {
		return fmt.Sprintf("jdbc:postgresql://%s/%s?password=%s&user=%s", address, database, url.QueryEscape(as.Password), as.User)
	}
	cloudNativePG := func(as sandbox.Database, database string) data {
		return data{
			"username": as.User, "user": as.User, "password": as.Password, "dbname": database, "host": db.Host, "port": port,
			"pgpass": fmt.Sprintf("%s:%s:%s:%s\n", address, database, as.User, as.Password),
			"uri":    uri(as, database), "fqdn-uri": uri(as, database), "jdbc-uri": jdbc(as, database),
		}
	}
	crunchy := data{
		"user": db.User, "password": db.Password, "verifier": "SCRAM-SHA-256$4096:c2FsdA==$a:b", "host": db.Host, "port": port,
		"dbname": db.Name, "uri": uri(db, db.Name), "jdbc-uri": jdbc(db, db.Name),
	}
	percona := data{"pgbouncer-host": db.Host, "pgbouncer-port": port, "pgbouncer-uri": uri(db, "pgbouncer")}
	maps.Copy(percona, crunchy)
	bitnami := data{"password": db.Password, "postgres-password": admin.Password, "replication-password": "unused"}
	database := "database: " + db.Name
	where := fmt.Sprintf("host: %s\nport: %s\n%s\n", db.Host, port, database)

	return map[string]connectionShape{
		"cloudnativepg":           {secret: cloudNativePG(db, db.Name)},
		"cloudnativepg-superuser": {cloudNativePG(admin, "*"), database},
		"crunchy":                 {secret: crunchy},
		"percona":                 {secret: percona},
		"zalando":                 {data{"username": db.User, "password": db.Password}, where},
		"bitnami":                 {bitnami, where + "user: " + db.User},
		"bitnami-superuser":       {bitnami, where + "secretRef: {name: bitnami-superuser, passwordKey: postgres-password}"},
		"bitnami-binding": {secret: data{
			"type": "postgresql", "provider": "bitnami", "host": db.Host, "port": port, "username": db.User, "password": db.Password,
			"database": db.Name, "uri": fmt.Sprintf("postgresql://%s:%s@%s/%s", db.User, db.Password, address, db.Name),
		}},
		"crossplane-sql": {data{"endpoint": db.Host, "port": port, "username": db.User, "password": db.Password}, database},
		"crossplane-rds": {data{"endpoint": address, "address": db.Host, "username": db.User, "attribute.password": db.Password}, database},
		"servicebinding": {secret: data{
			"type": "postgresql", "host": db.Host, "port": port, "database": db.Name, "username": db.User, "password": db.Password,
		}},
		"database-url": {secret: data{"DATABASE_URL": uri(db, db.Name) + "\n"}},
		"whitespace": {secret: data{
			"host": " " + db.Host + "\n", "port": "\t" + port + "\r\n",
			"dbname": db.Name + " \n", "username": db.User + "\n", "password": db.Password,
		}},
	}
}

func TestEachProducersSecretWorksUnchanged(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, students)
	// The owner makes the ledger, so that its members may use it.
	s.writer("owner", student("owner", "ann", ownDatabase)).synced()
	shapes := producersShapes(s.memberLogin(` p@ss:/?#%zz&='"\ `+canary.Plant(rand.Text())), box(t).Postgres.Admin)
	for name, odd := range map[string]string{"line-end": "%s\n", "spaces": "  %s  ", "unicode": "pässwörd✓%s", "settings": "' sslmode='%s"} {
		shapes["password-"+name] = connectionShape{secret: login(s.memberLogin(fmt.Sprintf(odd, canary.Plant(rand.Text()))))}
	}
	for name, shape := range shapes {
		s.writer(name, student(name, "ann", s.pgConnection(name, shape.secret, shape.spec).ref()))
	}

	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		t.Run(name, func(t *testing.T) {
			s := &scene{t: t, namespace: s.namespace, db: s.db, schema: s.schema}
			pgConnection{s, name}.connected()
			writer{s, name}.synced()
			s.requireRows("SELECT name FROM students WHERE id = '"+name+"'", "(ann)")
			// Whatever the shape, what was saved of it serves the cleanup.
			s.removeSecret(name)
			writer{s, name}.delete()
		})
	}
	s.awaitRows("SELECT id FROM students", "(owner)")
	s.retire()
}

func TestVerifyFullAndClientCertificates(t *testing.T) {
	t.Parallel()
	server := sandboxtest.StartPostgres(t, sandbox.PostgresOptions{CertificateRoles: []string{"certified"}})
	s := newSceneOn(t, server)
	db := s.db
	require.NoError(t, server.Admin.Exec(t.Context(), "CREATE ROLE certified LOGIN IN ROLE "+db.User))
	s.exec(signedStudents)

	stranger, err := sandbox.NewAuthority()
	require.NoError(t, err)
	issue := func(name string, authority *sandbox.Authority) {
		pair, err := authority.ClientCertificate("certified")
		require.NoError(t, err)
		s.secret(name, map[string]string{
			"ca.crt": string(authority.PEM), "tls.crt": string(pair.Certificate), "tls.key": canary.Plant(string(pair.Key)),
		})
	}
	issue("trusted", server.Authority)
	issue("strange", stranger)
	const trusted = "tls: {caSecretRef: {name: trusted}}"
	certified := loginWith(db, "username", "certified", "password", "")

	verified := s.pgConnection("verified", login(db), trusted)
	wrongCA := s.pgConnection("wrong-ca", login(db), "tls: {caSecretRef: {name: strange}}")
	noCA := s.pgConnection("no-ca", login(db), "sslMode: verify-full")
	noTLS := s.pgConnection("no-tls", login(box(t).Database), trusted)
	noCertificate := s.pgConnection("no-certificate", certified, trusted)
	byCertificate := s.pgConnection("by-certificate", certified, "tls: {caSecretRef: {name: trusted}, clientSecretRef: {name: strange}}")

	s.writer("ann", student("a", "ann", verified.ref())).synced()
	bob := s.writer("bob", student("b", "bob", byCertificate.ref()))
	wrongCA.reaches(v1.ConditionReady, v1.ReasonDatabaseUnavailable, "not signed by a trusted authority")
	noCA.reaches(v1.ConditionReady, v1.ReasonDatabaseUnavailable, "not signed by a trusted authority")
	noTLS.reaches(v1.ConditionReady, v1.ReasonDatabaseUnavailable, "does not offer TLS")
	noCertificate.reaches(v1.ConditionReady, v1.ReasonAuthenticationFailed, "client certificate")
	bob.fails(v1.ReasonDatabaseUnavailable)

	issue("strange", server.Authority)
	bob.synced()
	s.requireRows("SELECT id, country FROM students ORDER BY id", "(a,"+db.User+")", "(b,certified)")

	// The cleanup then has only the saved certificates.
	s.removeSecret("trusted")
	s.removeSecret("strange")
	bob.fails(v1.ReasonSourceNotFound)
	s.retire()
	for _, c := range []pgConnection{verified, wrongCA, noCA, noTLS, noCertificate, byCertificate} {
		c.gone()
	}
	s.requireRows(allStudents)
}
