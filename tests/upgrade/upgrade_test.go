//go:build upgrade

package upgrade

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/compat"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

func TestAnUpgradeRewritesNothingAndNeedsNoNewGrant(t *testing.T) {
	t.Parallel()
	in := installRelease(t)
	db := in.databases[shop]
	require.Equal(t, []string{"inserted 12", "managed 1", "taken 2"},
		db.query("SELECT concat(origin, ' ', count(*)) FROM postgreswriter.claims GROUP BY origin"), "the release's claims")

	in.upgradeTo(checkout(t))
	in.await(func() []string { return in.unready(shop) })
	assert.Empty(t, in.rewrittenRows())
	assert.Empty(t, in.changedResources())
	in.await(in.lostMetrics)
	for output, writer := range map[string]string{"configmap/plan-ids": "shop/plans", "secret/client-login": "shop/client"} {
		assert.Equal(t, writer, in.kubectl("get", "--namespace", shop, output,
			`--output=jsonpath={.metadata.annotations.db\.postgreswriter\.io/output-of}`), "the mark of %s", output)
	}

	// The old claims serve for an update through v1alpha1, and for an update, a prune and an insert through v1.
	in.kubectl("patch", "--namespace", shop, "postgreswriters.v1alpha1.db.postgreswriter.io/alex",
		"--type=merge", `--patch={"spec":{"age":24}}`)
	in.kubectl("patch", "--namespace", shop, "postgreswriter/flags", "--type=merge",
		`--patch={"spec":{"rows":{"csv":"name,enabled\ndark-mode,false\nsearch,true\n"}}}`)
	in.await(func() []string { return in.unready(shop) })
	assert.Equal(t, []string{"24"}, db.query("SELECT age::text FROM students WHERE name = 'alex'"))
	assert.Equal(t, []string{"(dark-mode,f,12.50)", "(search,t,)"}, db.query("SELECT flags::text FROM flags"))

	in.deleteAll()
	assert.Empty(t, in.wronglyCleaned())
	assert.Empty(t, in.refusedStatements())
}

func (in *installation) rewrittenRows() []string {
	return differences(in.oldVersions, in.databases[shop].versions())
}

func (in *installation) changedResources() []string {
	return differences(in.oldResources, in.resources())
}

func (in *installation) lostMetrics() []string {
	in.t.Helper()
	lost, err := compat.Metrics(release(in.t), in.oldMetrics, in.metrics())
	require.NoError(in.t, err)
	return lost
}

// refusedStatements are those for which the new manager lacked a right, even if it carried on without.
func (in *installation) refusedStatements() []string {
	lines := strings.Split(strings.TrimPrefix(in.server.Logs(), in.oldServerLog), "\n")
	return slices.DeleteFunc(lines, func(line string) bool {
		return !strings.Contains(line, "permission denied") && !strings.Contains(line, "must be owner")
	})
}

// deleteAll waits until the writers and connections are gone, and with them the saved credentials.
func (in *installation) deleteAll() {
	in.t.Helper()
	sandboxtest.DeleteAll(in.t, in.kube, shop, &v1.PostgresWriterList{})
	require.NoError(in.t, in.kube.Delete(in.t.Context(), in.connection(shop)))
	in.await(func() []string {
		left := in.kubectl("get", "postgreswriters,postgresconnections,secrets", "--all-namespaces", "--output=name")
		return differences([]string{"secret/db", "secret/keys"}, strings.Fields(left))
	})
}

// wronglyCleaned compares the tables with what deleting every writer must leave: the application's rows, the managed
// one and the retained one.
func (in *installation) wronglyCleaned() []string {
	left := func(namespace string) []string {
		return slices.DeleteFunc(in.databases[namespace].eachTable("SELECT t::text FROM %s t"), func(row string) bool {
			return strings.HasPrefix(row, "postgreswriter.format ") || strings.HasPrefix(row, "postgreswriter.targets ")
		})
	}
	return slices.Concat(
		differences([]string{
			"public.settings (managed,new)", "public.settings (observed,old)", "public.settings (retained,new)",
			"public.students (staff,kim,50,korea)",
		}, left(shop)),
		differences([]string{
			"public.settings (managed,old)", "public.settings (observed,old)", "public.settings (taken,old)",
			"public.students (shop/returning,old,1,peru)", "public.students (staff,kim,50,korea)",
		}, left(leaving)))
}
