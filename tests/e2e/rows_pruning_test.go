package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const (
	pricesTable = "CREATE TABLE prices (code text PRIMARY KEY, price numeric, since date); INSERT INTO prices VALUES ('theirs', 5);"
	allPrices   = "SELECT code, price FROM prices ORDER BY code"
	// priceVersions changes with any write to a row.
	priceVersions = "SELECT code, xmin::text FROM prices ORDER BY code"
)

func TestRowsThatLeaveTheSpecArePrunedAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newScene(t, pricesTable)
	w := s.writer("prices", `{table: $SCHEMA.prices, rows: {yaml: "[{code: a, price: 1}, {code: b, price: 2}, {code: c, price: 3}]"}}`)
	w.synced()

	status := w.declares("[{code: b, price: 20}, {code: c, price: 3}, {code: d, price: 4}]").synced().Status
	s.requireRows(allPrices, "(b,20)", "(c,3)", "(d,4)", "(theirs,5)")
	require.Equal(t, &v1.LastChange{Time: status.LastChange.Time, Inserted: 1, Updated: 1, Deleted: 1}, status.LastChange)

	w.patch(`spec: {deletionPolicy: Retain, rows: {yaml: "[{code: c, price: 3}, {code: d, price: 4}]"}}`).synced()
	s.requireRows(allPrices, "(b,20)", "(c,3)", "(d,4)", "(theirs,5)")

	status = w.patch(`spec: {deletionPolicy: Delete, rows: {yaml: "[]"}}`).synced().Status
	s.requireRows(allPrices, "(b,20)", "(theirs,5)")
	require.Zero(t, status.Rows)
}

func TestABadSourceWritesAndPrunesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, pricesTable)
	store := func(content string) { s.storeFiles("prices", map[string]string{"prices.csv": content}) }
	w := s.writer("prices", "{table: $SCHEMA.prices, rows: {configMapKeyRef: {name: prices, key: prices.csv}}}")
	w.keepsTrying(v1.ReasonSourceNotFound, "ConfigMap prices does not exist")
	require.Empty(t, w.get().Finalizers)
	store("code,price\na,1\nb,2\n")
	w.synced()
	before := s.query(priceVersions)

	for _, bad := range []struct {
		content string
		reason  v1.Reason
		parts   []string
	}{
		{"", v1.ReasonInvalidRows, []string{"key prices.csv of ConfigMap prices", "blank"}},
		{"code,price\n", v1.ReasonInvalidRows, []string{"a header with no rows"}},
		{" \r\n\n", v1.ReasonInvalidRows, []string{"blank"}},
		{"code,price\nnew,1\na,9,90\n", v1.ReasonInvalidRows, []string{"line 3", "3 cells"}},
		{"code,price,Price\nnew,1,2\n", v1.ReasonInvalidRows, []string{"line 1", "repeats"}},
		{"code;price\nnew;1\na;9,90\n", v1.ReasonInvalidValue, []string{"line 3", "column price", "decimal comma"}},
		{"code,since\nnew,2024-01-01\na,01/02/2024\n", v1.ReasonInvalidValue, []string{"line 3", "column since", "YYYY-MM-DD"}},
		{"code,price\nnew,1\nnew,2\n", v1.ReasonInvalidKey, []string{"line 3", "line 2", "code=new"}},
		{"code,cost,vat\nnew,1,2\n", v1.ReasonColumnNotFound, []string{`"cost", "vat"`}},
		{"code,price\nnew,1\ntheirs,2\n", v1.ReasonRowExists, []string{"code=theirs"}},
	} {
		store(bad.content)
		w.keepsTrying(bad.reason, bad.parts...)
		s.requireRows(priceVersions, before...)
	}
	s.storeFiles("prices", map[string]string{"renamed.csv": "code\nnew\n"})
	w.keepsTrying(v1.ReasonSourceNotFound, "has no key prices.csv")
	require.NoError(t, kube(t).Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: s.meta("prices")}))
	w.keepsTrying(v1.ReasonSourceNotFound, "does not exist")
	s.requireRows(priceVersions, before...)
	require.EqualValues(t, 2, w.get().Status.Rows)

	store("code,price\nb,2\n")
	w.synced()
	s.requireRows(allPrices, "(b,2)", "(theirs,5)")
}

func TestBadRowsInTheSpecStallAndWriteNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, pricesTable)
	s.storeFiles("prices", map[string]string{"prices": "code\nnew\n"})
	w := s.writer("prices", `{table: $SCHEMA.prices, rows: {yaml: "[{code: a, price: 1}]"}}`)
	w.synced()
	before := s.query(priceVersions)

	w.declares("# nothing yet\n").stalls(v1.ReasonInvalidRows, "spec.rows.yaml", "blank")
	w.declares("- {code: new}\n- {code: b, price: free}").stalls(v1.ReasonInvalidValue, "row 2 (line 2), column price", `"free"`)
	w.declares("[{code: new}, {code: new}]").stalls(v1.ReasonInvalidKey, "same key")
	// A migration may be on its way.
	w.declares("[{code: new, vat: 1}]").keepsTrying(v1.ReasonColumnNotFound, "vat")
	w.patch(`spec: {rows: {yaml: null, csv: "code,price\n"}}`).stalls(v1.ReasonInvalidRows, "spec.rows.csv", "a header with no rows")
	w.patch("spec: {rows: {csv: null, configMapKeyRef: {name: prices, key: prices}}}").stalls(v1.ReasonInvalidSpec, "spec.rows.format")
	s.requireRows(priceVersions, before...)

	w.delete().gone()
	s.requireRows(allPrices, "(theirs,5)")
}

func TestForeignKeysCarryNoPruneOrUpdateIntoOtherRows(t *testing.T) {
	t.Parallel()
	s := newConnectedScene(t, `
CREATE TABLE teams (id int PRIMARY KEY, slug text UNIQUE);
CREATE TABLE members (name text PRIMARY KEY, team text REFERENCES teams (slug) ON DELETE CASCADE ON UPDATE CASCADE)`)
	const both = "SELECT id::text, slug FROM teams UNION ALL TABLE members ORDER BY 1"
	w := s.writer("teams", ownDatabase+"\ntable: teams\nrows: {yaml: '[{id: 1, slug: red}, {id: 2, slug: blue}]'}")
	w.synced()
	s.exec("INSERT INTO members VALUES ('ann', 'red'), ('bob', 'blue')")

	w.declares("[{id: 1, slug: red}, {id: 3, slug: green}]").keepsTrying(v1.ReasonRowReferenced, "cannot delete", "id=2", "public.members")
	w.declares("[{id: 1, slug: pink}, {id: 2, slug: blue}]").keepsTrying(v1.ReasonRowReferenced, "cannot update", "id=1", "Cascade")
	s.requireRows(both, "(1,red)", "(2,blue)", "(ann,red)", "(bob,blue)")

	w.patch("spec: {deletionPolicy: Cascade, rows: {yaml: '[{id: 1, slug: pink}]'}}").synced()
	s.requireRows(both, "(1,pink)", "(ann,pink)")
}

func TestInputPastALimitIsRefusedWithTheLimit(t *testing.T) {
	t.Parallel()
	s := newScene(t, pricesTable)
	list := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	for spec, limit := range map[string]string{
		"rows: {csv: " + strings.Repeat("é", 256<<10) + "x}":           "512 KiB",
		"columns: [" + list("{name: c%d, value: a}", 257) + "]":        "at most 256",
		"rows: {yaml: '[]'}, key: [" + list("c%d", 17) + "]":           "at most 16",
		"columns: [{name: " + strings.Repeat("é", 32) + ", value: a}]": "63 bytes",
	} {
		_, err := s.tryKubectl("apiVersion: db.postgreswriter.io/v1\nkind: PostgresWriter\nmetadata: {name: large}\nspec: {table: t, "+spec+"}",
			"create", "--filename=-")
		require.ErrorContains(t, err, limit)
	}

	aliases := "- {code: a, a0: &a0 [x, x, x, x, x, x, x, x, x, x]"
	for i := 1; i < 10; i++ {
		aliases += fmt.Sprintf(", a%d: &a%[1]d [%s x]", i, strings.Repeat(fmt.Sprintf("*a%d , ", i-1), 10))
	}
	w := s.writer("large", "{table: $SCHEMA.prices, rows: {yaml: '[]'}}")
	w.declares(aliases+"}").stalls(v1.ReasonInvalidRows, "16 MiB")
	w.declares("- code: "+strings.Repeat("[", 63)+strings.Repeat("]", 63)).stalls(v1.ReasonInvalidRows, "64 levels")
	w.declares("- {"+list("c%d: 1", 257)+"}").stalls(v1.ReasonInvalidRows, "limit of 256")
	w.declares("- code: "+strings.Repeat("k", 2049)).stalls(v1.ReasonInvalidKey, "2 KiB")
	s.storeFiles("large", map[string]string{"a.csv": "code\n" + strings.Repeat("x\n", 100_001)})
	w.patch("spec: {rows: {yaml: null, configMapKeyRef: {name: large, key: a.csv}}}").keepsTrying(v1.ReasonInvalidRows, "100,000")
	w.patch("spec: {table: "+strings.Repeat("t", 64)+"}").stalls(v1.ReasonInvalidSpec, "63 bytes")
	w.delete().gone()
	s.requireRows(allPrices, "(theirs,5)")
}
