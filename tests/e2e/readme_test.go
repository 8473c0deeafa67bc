package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestTheReadmesManifestWorksWithTheManualsConnectionAndGrants(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, `
		CREATE SCHEMA billing;
		CREATE TABLE billing.products (id int PRIMARY KEY);
		CREATE TABLE billing.plans (id serial PRIMARY KEY, code text, price numeric(8,2))`)
	role, err := box(t).Postgres.NewRole(t.Context(), s.db)
	require.NoError(t, err)
	s.exec(strings.ReplaceAll(listingsIn(t, "docs/connections.md", "sql")[0], "gitops", role.User))
	require.NoError(t, box(t).Postgres.Admin.Exec(t.Context(), "ALTER ROLE "+role.User+" SET search_path = billing"))

	s.apply(regexp.MustCompile(`host: .*change-me`).ReplaceAllString(listingsIn(t, "docs/connections.md", "yaml")[0], "host: localhost"))
	s.secret("billing-app", login(role))
	s.apply(listingsIn(t, "README.md", "yaml")[0])
	w := writer{s, "plans"}

	const lead = "have an administrator run: "
	_, statements, _ := strings.Cut(w.fails(v1.ReasonLedgerUnavailable, lead).Status.Conditions[0].Message, lead)
	s.exec(statements)
	w.requestSync().synced()
	s.requireRows("TABLE billing.plans ORDER BY id", "(1,free,0.00)", "(2,pro,9.90)")
}

func TestTheManualsSharedConnectionServesItsTenant(t *testing.T) {
	t.Parallel()
	platform := newConnectedScene(t, "CREATE SCHEMA flags; CREATE TABLE flags.features (name text PRIMARY KEY, enabled boolean)")
	tenant := &scene{t: t, namespace: newNamespace(t)}
	here := strings.NewReplacer("namespace: platform", "namespace: "+platform.namespace, "namespace: billing", "namespace: "+tenant.namespace)
	manifests := listingsIn(t, "docs/sharing.md", "yaml")

	platform.secret("platform-app", login(platform.db))
	platform.apply(here.Replace(manifests[0]))
	tenant.kubectl("label", "namespace", tenant.namespace, "team=billing")
	tenant.apply(here.Replace(manifests[1]))

	writer{tenant, "dark-mode"}.synced()
	platform.requireRows("TABLE flags.features", "(dark-mode,t)")
}
