package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

func (w writer) needsNoAttention() {
	w.t.Helper()
	require.Nil(w.t, meta.FindStatusCondition(w.synced().Status.Conditions, string(v1.ConditionAttention)))
}

func TestAnExportLoadsOnceEachMessageIsFollowed(t *testing.T) {
	t.Parallel()
	s := newScene(t, "CREATE TABLE shops (city text PRIMARY KEY, rent numeric(10,2), opened date, woods text[], note text)")
	// Windows-1250, in which \xf1 is ń.
	const export = "# Shops\r\nGda\xf1sk;1.249,50;05.03.2024;[\"oak\",\"ash\"];NULL\r\n# closed: Lublin\r\nRadom;1.500;31.12.2023;[];new\r\n"
	s.create(&corev1.ConfigMap{ObjectMeta: s.meta("shops"), BinaryData: map[string][]byte{"shops.csv": []byte(export)}})
	w := s.writer("shops", "table: $SCHEMA.shops\nrows: {configMapKeyRef: {name: shops, key: shops.csv}}")
	set := func(option string) writer { return w.patch("spec: {rows: {" + option + "}}") }

	w.fails(v1.ReasonInvalidRows, "rows.comment")
	set(`comment: "#"`).fails(v1.ReasonColumnNotFound, "rows.header")
	set("header: [city, rent, opened, woods, note]").fails(v1.ReasonInvalidValue, "line 2", "rows.dateOrder")
	set("dateOrder: DMY").fails(v1.ReasonInvalidValue, "line 2", "rows.nullValues: ['NULL']")
	set("nullValues: ['NULL']").fails(v1.ReasonInvalidValue, "line 4", "rows.decimalSeparator")
	s.requireRows("SELECT city FROM shops")

	set("decimalSeparator: Comma").reaches(v1.ConditionAttention, v1.ReasonAmbiguousValue, "line 2", "rows.encoding")
	s.requireRows("SELECT city FROM shops ORDER BY 1", "(Gdañsk)", "(Radom)")
	set("encoding: polish").stalls(v1.ReasonInvalidSpec, "spec.rows.encoding", "windows-1250")
	set("encoding: windows-1250").needsNoAttention()
	s.requireRows("SELECT city, rent, opened, woods, note FROM shops ORDER BY 1",
		`(Gdańsk,1249.50,2024-03-05,"{oak,ash}",)`, "(Radom,1500.00,2023-12-31,{},new)")

	s.storeFiles("yaml", map[string]string{"shops.yaml": "[]"})
	set("configMapKeyRef: {name: yaml, key: shops.yaml}").stalls(v1.ReasonInvalidSpec, "only for CSV")
}

func TestAnAmbiguousValueFromASecretRaisesAttentionInBothModes(t *testing.T) {
	t.Parallel()
	s := newScene(t, "CREATE TABLE flags (code text PRIMARY KEY, settings jsonb)")
	field := canary.Plant("ambiguous-field-canary")
	store := func(value string) {
		s.secret("flags", map[string]string{"flags.yaml": "- code: a\n  settings:\n    " + field + ": " + value})
	}
	store("False")
	w := s.writer("flags", "table: $SCHEMA.flags\nmode: Observe\nrows: {secretKeyRef: {name: flags, key: flags.yaml}}")
	attention := func() string {
		object := w.reaches(v1.ConditionAttention, v1.ReasonAmbiguousValue, "line 3", "column settings", "or quote it")
		require.NoError(t, canary.SearchJSON("the writer", object))
		return meta.FindStatusCondition(object.Status.Conditions, string(v1.ConditionAttention)).Message
	}
	observed := attention()

	w.patch("spec: {mode: Enforce}").synced()
	require.Equal(t, observed, attention())
	const kind = "SELECT jsonb_typeof(value) FROM flags, jsonb_each(settings)"
	s.requireRows(kind, "(string)")

	store("false")
	s.awaitRows(kind, "(boolean)")
	w.patch("spec: {interval: 6m}").needsNoAttention()
}
