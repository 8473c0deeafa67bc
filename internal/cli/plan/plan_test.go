package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

func TestThePlanShowsRemovalsFirstThenValuesAndASummary(t *testing.T) {
	t.Parallel()
	before := []string{plans("", "{code: free, price: 0}", "{code: pro, price: 9.9}", "{code: biz}"),
		limits("{plan_id: free, feature: seats}")}
	db := synced(t, before...)
	requireLines(t, plan(t, db, before...).Require(t, 0).Out, "No changes.")

	// The child comes first, and its parents have yet to be inserted and renamed.
	after := clitest.Manifest(t,
		limits("{plan_id: team, feature: seats, quota: 025}", "{plan_id: business, feature: seats}"),
		plans("renames: [{from: [biz], to: [business]}]",
			"{code: free, price: 0}", "{code: pro, price: 12, note: 'Most, by far'}", "{code: business}", "{code: team, price: 49, note: ~}"))
	requireLines(t, db.Run(t, "plan", "-f", after).Require(t, 1).Out,
		"- limits plan_id=free, feature=seats",
		`~ plans code=pro  price: 9.90 -> 12.00, note: NULL -> "Most, by far"`,
		"~ plans code=biz -> code=business  (renamed)",
		"+ plans code=team  price: 49.00, note: NULL",
		"+ limits plan_id=team, feature=seats  quota: 25",
		"+ limits plan_id=business, feature=seats",
		"",
		"Plan: 1 to delete, 1 to rename, 1 to update, 3 to insert.")
	require.JSONEq(t, `{"writers": [
		{"namespace": "default", "name": "plans", "table": "plans", "insert": 1, "update": 2, "delete": 0, "approval": "", "error": "",
			"changes": [
			{"action": "Update", "key": "code=pro",
				"columns": {"price": {"from": "9.90", "to": "12.00"}, "note": {"from": null, "to": "Most, by far"}}},
			{"action": "Rename", "key": "code=business", "formerKey": "code=biz", "columns": {"code": {"from": "biz", "to": "business"}}},
			{"action": "Insert", "key": "code=team", "columns": {"code": {"to": "team"}, "price": {"to": "49.00"}, "note": {"to": null}}}]},
		{"namespace": "default", "name": "limits", "table": "limits", "insert": 2, "update": 0, "delete": 1, "approval": "", "error": "",
			"changes": [
			{"action": "Delete", "key": "plan_id=free, feature=seats", "columns": {}},
			{"action": "Insert", "key": "plan_id=team, feature=seats",
				"columns": {"plan_id": {}, "feature": {"to": "seats"}, "quota": {"to": "25"}}},
			{"action": "Insert", "key": "plan_id=business, feature=seats", "columns": {"plan_id": {"to": "3"}, "feature": {"to": "seats"}}}]}]}`,
		db.Run(t, "plan", "-f", after, "-o", "json").Require(t, 1).Out)
	require.Contains(t, db.Run(t, "plan", "-f", after, "-o", "markdown").Require(t, 1).Out,
		"<details open><summary><code>default/limits</code>: 1 to delete, 2 to insert</summary>\n\n```diff\n- limits plan_id=free")
}

func TestRowsThatAreOnlyAdoptedOrLetGoOfAreShownAndAreNoChange(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: old}"))
	db.Exec(t, "INSERT INTO plans (code) VALUES ('theirs')")
	requireLines(t, plan(t, db, plans("adoptionPolicy: Manage\ndeletionPolicy: Retain", "{code: theirs}")).Require(t, 0).Out,
		"= plans code=old  (released)", "= plans code=theirs  (adopted)", "", "No changes: 1 to adopt, 1 to release.")
}

func TestARowThatIsGoneIsNotShownAsLetGoOf(t *testing.T) {
	t.Parallel()
	documents := []string{plans("deletionPolicy: Retain", "{code: a}"), limits("{plan_id: a, feature: f}")}
	db := synced(t, documents...)
	db.Exec(t, "DELETE FROM limits; DELETE FROM plans")
	requireLines(t, plan(t, db, documents...).Require(t, 1).Out, "+ plans code=a", "+ limits plan_id=a, feature=f", "", "Plan: 2 to insert.")
}

func TestAWriterThatWouldWriteNothingIsNoChange(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	requireLines(t, plan(t, db, plans("mode: Observe", "{code: a}")).Require(t, 0).Out,
		"skipped: default/plans is in mode Observe; with Enforce it would delete or retire 0, update 0 and insert 1", "No changes.")
	result := plan(t, db, plans("suspend: true", "{code: a}"), limits("{plan_id: a, feature: f}")).Require(t, 2)
	requireLines(t, result.Out, "skipped: default/plans is suspended", "No plan. 1 writer failed.")
}

func TestAHeldPruneHasItsTokenAndARetirementItsValues(t *testing.T) {
	t.Parallel()
	const retiring = "maxPrune: '0'\ndeletionPolicy: Retire\ncolumns: [{name: active, value: 'true'}, {name: retired_at, isNull: true}]\n" +
		"retire: [{name: active, value: 'false'}, {name: retired_at, valueFrom: {generated: WriteTime}}]"
	db := synced(t, plans(retiring, "{code: a}"))
	file := clitest.Manifest(t, plans(retiring))
	planned := db.Run(t, "plan", "-f", file, "-o", "json").Require(t, 1).Writers(t)[0]
	require.Equal(t, 1, planned.Delete)
	requireLines(t, db.Run(t, "plan", "-f", file).Require(t, 1).Out,
		"- plans code=a  (retired)  active: false, retired_at: (generated)", "",
		"held: default/plans would remove more rows than maxPrune allows, and writes nothing until it has the annotation "+
			`db.postgreswriter.io/approve-prune: "`+planned.Approval+`"`,
		"Plan: 1 to retire. 1 writer held by maxPrune.")
	approved := strings.Replace(plans(retiring), "plans}",
		"plans, annotations: {db.postgreswriter.io/approve-prune: "+planned.Approval+"}}", 1)
	require.NotContains(t, plan(t, db, approved).Require(t, 1).Out, "held")
}

func TestAChildsTokenIsThatOfTheTimeAfterItsParentsRename(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	stored := clitest.Manifest(t, plans("", "{code: a}"), limits("{plan_id: a, feature: stays}", "{plan_id: a, feature: goes}"))
	db.Run(t, "apply", "--yes", "-f", stored).Require(t, 0)
	parent := plans("renames: [{from: [a], to: [b]}]", "{code: b}")
	both := clitest.Manifest(t, parent, limits("{plan_id: b, feature: stays}")+"  maxPrune: '0'")
	before := db.Run(t, "plan", "-f", both, "-o", "json").Require(t, 1).Writers(t)[1]
	require.NotEmpty(t, before.Approval)
	db.Run(t, "apply", "--yes", "-f", clitest.Manifest(t, parent)).Require(t, 0)
	require.Equal(t, before, db.Run(t, "plan", "-f", both, "-o", "json").Require(t, 1).Writers(t)[1])
}

func TestWritersThatAreOnlyInTheBaseArePlannedAsDeleted(t *testing.T) {
	t.Parallel()
	before := []string{plans("", "{code: a, price: 1}"), limits("{plan_id: a, feature: f}")}
	db := synced(t, before...)
	against := func(base []string, documents ...string) clitest.Result {
		return db.Run(t, "plan", "-f", clitest.Manifest(t, documents...), "--base", clitest.Manifest(t, base...))
	}
	requireLines(t, against(before, before[0]).Require(t, 1).Out,
		"- limits plan_id=1, feature=f", "", "deleted: default/limits is only in the base", "Plan: 1 to delete.")
	require.Contains(t, against(before).Require(t, 1).Out, "Plan: 2 to delete.")
	require.Contains(t, against([]string{"a: [\n"}, before...).Require(t, 0).Out, "No changes. The base could not be read in full.")

	invalid := []string{before[0], strings.Replace(before[1], "table:", "tabel:", 1)}
	require.Contains(t, against(invalid, before[0]).Require(t, 0).Out, "No changes. The base could not be read in full.")
	require.Contains(t, against(invalid[1:]).Require(t, 0).Out, "No changes. The base could not be read in full.")
	requireLines(t, against(invalid, before...).Require(t, 0).Out, "No changes.")
	inDefault := clitest.Manifest(t, strings.Replace(before[1], "name: limits", "name: limits, namespace: default", 1))
	fromShop := db.Run(t, "plan", "-n", "shop", "-f", clitest.Manifest(t), "--base", inDefault)
	require.Contains(t, fromShop.Require(t, 1).Out, "Plan: 1 to delete.")

	// A writer gets a new name: its rows go and come again, unless the old one retains them and the new one adopts them.
	renamed := func(more string) string {
		return strings.Replace(plans(more, "{code: a, price: 1}"), "name: plans", "name: tariffs", 1)
	}
	require.Contains(t, against(before[:1], renamed("")).Require(t, 1).Out,
		"- plans (default/plans) code=a\n+ plans (default/tariffs) code=a  price: 1.00\n")
	retaining := []string{plans("deletionPolicy: Retain", "{code: a}")}
	require.Contains(t, against(retaining, renamed("")).Require(t, 2).Err, "stays in public.plans when its present writer")
	require.Contains(t, against(retaining, renamed("adoptionPolicy: Manage")).Require(t, 0).Out, "No changes: 1 to adopt, 1 to release.")
	require.Contains(t, plan(t, db, renamed(""), plans("")).Require(t, 1).Out,
		"Plan: 1 to delete, 1 to insert.", "a row moves between two writers")
}

func TestThePlanActsAsTheLiveWriter(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: a}"))
	db.Run(t, "apply", "--yes", "-f", clitest.Manifest(t, plans("", "{code: b}"))).Require(t, 0)
	file := clitest.Manifest(t, plans("", "{code: a}"))
	require.Contains(t, db.Run(t, "plan", "-f", file).Require(t, 2).Err, "in each of the clusters local, prod; choose one with --cluster-id")
	db.Run(t, "plan", "-f", file, "--cluster-id", "prod").Require(t, 0)
	require.Contains(t, db.Run(t, "plan", "-f", file, "--cluster-id", "local").Require(t, 2).Err,
		"is held by writer default/plans of cluster prod")
	require.Contains(t, db.Run(t, "plan", "-f", file, "-n", "other").Require(t, 2).Err, "is held by writer default/plans")
}

func connection(namespace, more string) string {
	return "---\n{apiVersion: db.postgreswriter.io/v1, kind: PostgresConnection, metadata: {name: app, namespace: " + namespace + "}, " +
		"spec: {secretRef: {name: app}, " + more + "}}"
}

func TestTheInputsConnectionSaysWhatIsAllowedAndWhoseCopyItIs(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: a}"))
	adopted := "= plans code=a  (adopted)\n"
	require.Contains(t, plan(t, db, plans("", "{code: a}"), connection("default", "copyOf: {cluster: prod}")).Require(t, 0).Out, adopted)
	preview := clitest.Manifest(t, plans("", "{code: a}"), connection("preview", "copyOf: {namespace: default}"))
	require.Contains(t, db.Run(t, "plan", "-n", "preview", "-f", preview).Require(t, 0).Out, adopted)

	guest := strings.Replace(plans("", "{code: a}"), "{name: app}", "{name: app, namespace: shared}", 1)
	allow := func(table string) string {
		return connection("shared", "allow: {namespaceSelector: {matchLabels: {team: a}}, tables: ["+table+"]}")
	}
	require.Contains(t, plan(t, db, guest, allow("limits")).Require(t, 2).Err, "spec.allow.tables")
	require.Contains(t, plan(t, db, guest, allow("plans")).Require(t, 0).Out, "not checked: whether PostgresConnection shared/app serves")
	namespace := "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: b}}}"
	require.Contains(t, plan(t, db, guest, allow("plans"), namespace).Require(t, 2).Err, "does not serve namespace default")
}

func TestAnErrorHasItsFileAndLineAndLeavesTheOtherPlans(t *testing.T) {
	t.Parallel()
	db := clitest.NewDatabase(t, ddl)
	for want, documents := range map[string][]string{
		"db.yaml:12: row 2 (line 12)":   {plans("", "{code: a}", "{code: b, price: dear}")},
		"db.yaml:7: there is no table":  {clitest.Writer("w", "table: gone"+clitest.Rows())},
		"db.yaml:10: column price: ":    {clitest.Writer("w", "table: plans\ncolumns:\n- {name: id, value: '1'}\n- {name: price, value: x}")},
		"db.yaml:13: spec.colour: ":     {plans("\ncolour: red", "{code: a}")},
		"db.yaml:8: ConfigMap c is not": {clitest.Writer("w", "table: plans\nrows: {configMapKeyRef: {name: c, key: a.csv}}")},
		`24), column quota: "x"`:        {plans("", "{code: a}"), limits("{plan_id: a, feature: f, quota: x}")},
		"with key code=a too":           {plans("", "{code: a}"), strings.Replace(plans("", "{code: a}"), "name: plans", "name: twin", 1)},
	} {
		require.Contains(t, plan(t, db, documents...).Require(t, 2).Err, want)
	}
	file := clitest.Manifest(t, limits("{plan_id: nobody, feature: f}"), plans("", "{code: a}"))
	writers := db.Run(t, "plan", "-f", file, "-o", "json").Require(t, 2).Writers(t)
	require.Equal(t, 1, writers[0].Insert)
	require.Contains(t, writers[1].Error, `"nobody"`)
	require.Contains(t, db.Run(t, "plan", "-f", clitest.Manifest(t, "a: ["), "-o", "markdown").Require(t, 2).Out,
		"### No plan.\n\n```text\nerror: ")
	require.Contains(t, db.Run(t, "plan", "-f", file, "-o", "yaml").Require(t, 2).Err, "use -o text, markdown or json")
}

func TestAWriterWithoutANamespaceIsNotTakenForANewOne(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: a}"))
	db.Exec(t, "UPDATE postgreswriter.holders SET namespace = 'billing'")
	file := clitest.Manifest(t, plans(""))
	require.Contains(t, db.Run(t, "plan", "-f", file).Require(t, 2).Err, "pass -n billing, or -n default if it is another writer")
	db.Run(t, "plan", "-f", file, "-n", "billing").Require(t, 1)
	db.Run(t, "plan", "-f", file, "-n", "default").Require(t, 0)
	for kustomization, code := range map[string]int{"resources: [w.yaml]": 1, "resources: [w.yaml]\nnamespace: other": 2} {
		dir := clitest.Files(t, map[string]string{"w.yaml": plans(""), "kustomization.yaml": kustomization})
		result := db.Run(t, "plan", "-f", dir, "-n", "billing").Require(t, code)
		require.Equal(t, code == 2, strings.Contains(result.Err, "use -k"))
	}
}

func TestUndeclaredRowsAreThoseThatTheOtherWritersLeave(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: dropped}"))
	db.Exec(t, "INSERT INTO plans (code) VALUES ('adopted')")
	sweeper := strings.Replace(plans("maxPrune: '9'\nundeclared: {policy: Prune}", "{code: own}"), "name: plans", "name: sweeper", 1)
	const adopting = "deletionPolicy: Retain\nadoptionPolicy: Manage\n"
	adopter, child := plans(adopting, "{code: adopted}"), limits("{plan_id: own, feature: f}")
	reporter := strings.Replace(plans("undeclared: {policy: Report}", "{code: other}"), "name: plans", "name: reporter", 1)
	selfReferring := plans(adopting+"lookups: [{column: parent_id, by: code}]", "{code: adopted, parent_id: null}")
	db.Exec(t, "ALTER TABLE plans ADD parent_id int REFERENCES plans")
	for _, order := range [][]string{
		{sweeper, adopter}, {child, sweeper, adopter}, {child, adopter, sweeper}, {reporter, sweeper, adopter},
		{selfReferring, sweeper}, {sweeper, selfReferring},
	} {
		out := plan(t, db, order...).Require(t, 1).Out
		require.Contains(t, out, "- plans (default/sweeper) code=dropped\n")
		require.NotContains(t, out, "- plans (default/sweeper) code=adopted")
		require.Contains(t, out, "Plan: 1 to delete,")
	}
}

func TestACascadeNamesItsTablesAndSiblingPartitionsDoNotConflict(t *testing.T) {
	t.Parallel()
	db := synced(t, plans("", "{code: a}"))
	db.Exec(t, `CREATE TABLE invoices (plan_id int REFERENCES plans ON DELETE CASCADE);
		CREATE TABLE t (region text, code text, PRIMARY KEY (region, code)) PARTITION BY LIST (region);
		CREATE TABLE eu PARTITION OF t FOR VALUES IN ('eu'); CREATE TABLE us PARTITION OF t FOR VALUES IN ('us')`)
	require.Contains(t, plan(t, db, plans("deletionPolicy: Cascade")).Require(t, 1).Out, "may delete or change rows of invoices,")
	in := func(region string) string {
		return clitest.Writer(region, "table: "+region+"\nkey: [code]"+clitest.Rows("{code: a, region: "+region+"}"))
	}
	plan(t, db, in("eu"), in("us")).Require(t, 1)
}
