package postgres_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestALedgerIsNotCreatedUnderSubscribersAndOutlivesACutOver(t *testing.T) {
	t.Parallel()
	logical := map[string]string{"wal_level": "logical", "wal_retrieve_retry_interval": "100ms"}
	source, target := ownServer(t, logical), ownServer(t, logical)
	publisher, subscriber := newDatabaseOn(t, source, plansDDL), newDatabaseOn(t, target, plansDDL)
	publishing, subscribing := openDatabase(t, source.AdminOf(publisher.login)), openDatabase(t, target.AdminOf(subscriber.login))
	publishing.exec("CREATE PUBLICATION everything FOR ALL TABLES")
	subscribing.exec("CREATE SUBSCRIPTION mirror CONNECTION '" + publishing.login.URL() + "' PUBLICATION everything")

	w := publisher.plansWriter("plans", "[{code: free}]")
	message := w.refuses(v1.ReasonLedgerUnavailable, "publication everything").Message
	publisher.requireRows("SELECT FROM pg_namespace WHERE nspname = 'postgreswriter'")
	publisher.exec("INSERT INTO plans (code) VALUES ('theirs')")
	subscriber.waitUntil(storedCodes)

	steps := regexp.MustCompile(`on each subscriber: (.*) Then here: (.*) Then on each subscriber: (.*)`).FindStringSubmatch(message)
	require.Len(t, steps, 4, message)
	subscriber.exec(steps[1])
	publishing.exec(steps[2])
	subscribing.exec(strings.ReplaceAll(steps[3], "<subscription>", "mirror"))
	w.sync()
	subscriber.waitUntil("SELECT FROM plans, postgreswriter.claims, postgreswriter.holders, postgreswriter.targets, postgreswriter.format " +
		"WHERE code = 'free'")

	// The cut-over takes the application's sequence along, and misses the ledger's.
	subscribing.exec("DROP SUBSCRIPTION mirror")
	subscriber.exec("SELECT setval('plans_id_seq', 100); CREATE TABLE offers (code text PRIMARY KEY)")
	require.Zero(t, counts(w.movedTo(subscriber).sync()))
	for _, newcomer := range []*writer{subscriber.plansWriter("pro", "[{code: pro}]"), subscriber.writer("o", "offers").yaml("[{code: a}]")} {
		subscriber.exec("ALTER TABLE postgreswriter.holders ALTER id RESTART; ALTER TABLE postgreswriter.targets ALTER id RESTART")
		subscriber.followAdvice(newcomer.fails(v1.ReasonLedgerUnavailable, "setval").Message, subscriber.login)
		require.Equal(t, 1, newcomer.sync().Inserted)
	}
	subscriber.requireRows("SELECT id FROM plans WHERE code = 'pro'", "(101)")
}

func TestAPublicationOfOtherTablesIsNoObstacle(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, plansDDL+"CREATE PUBLICATION some_tables FOR TABLE plans")
	db.plansWriter("plans", "[{code: free}]").sync()
}

func TestAMissingReplicaIdentityIsNamed(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE plans (code text NOT NULL UNIQUE, price int); CREATE PUBLICATION p FOR TABLE plans")
	w := db.plansWriter("plans", "[{code: free}, {code: pro}]")
	w.sync()
	w.cleanupFails(v1.ReasonUnsupportedTable, "no replica identity")
	w.yaml("[{code: free, price: 0}, {code: pro, price: 9}]")
	db.followAdvice(w.refuses(v1.ReasonUnsupportedTable, "public.plans", "no replica identity").Message, db.login)
	require.Equal(t, 2, w.sync().Updated)
	require.Equal(t, 2, w.cleanup().Deleted)
}
