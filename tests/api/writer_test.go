package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const everyField = `
  connectionRef: {name: billing, namespace: db}, table: billing.plans, key: [code],
  columns: [
    {name: note, value: ""},
    {name: retired_at, isNull: true},
    {name: updated_at, valueFrom: {generated: WriteTime}},
    {name: owner, valueFrom: {identity: Namespace}},
    {name: region, valueFrom: {configMapKeyRef: {name: site, key: region}}},
    {name: hook_secret, valueFrom: {secretKeyRef: {name: hooks, key: secret}}}],
  rows: {configMapKeyRef: {name: plans, key: plans.txt}, format: CSV, select: [{from: Code, to: code}], nullValues: ["-", ""],
    encoding: windows-1250, header: [Code, Price], comment: "#", dateOrder: DMY, decimalSeparator: Comma},
  lookups: [{column: product_id, by: slug}], insertOnly: [price],
  mode: Observe, adoptionPolicy: Manage, deletionPolicy: Retain, sequencePolicy: Advance, interval: 90s, suspend: true,
  output: {secretName: plan-ids, columns: [id]}`

func TestANewWriterHasItsDefaultsAndIsInProgress(t *testing.T) {
	stored := writer(oneColumn).create(t).stored(t)
	requireYAML(t, `{`+oneColumn+`, mode: Enforce, adoptionPolicy: Never, deletionPolicy: Delete, sequencePolicy: Warn,
    interval: 5m, suspend: false}`, stored.Object["spec"])
	requireYAML(t, `{observedGeneration: -1, phase: Pending, rows: 0}`, stored.Object["status"])

	result, err := status.Compute(stored)
	require.NoError(t, err)
	assert.Equal(t, status.InProgressStatus, result.Status)
}

func TestAGoClientAddsAFinalizerWithoutChangingTheSpec(t *testing.T) {
	for _, spec := range []string{everyField, oneColumn + `, connectionRef: {name: c}, suspend: false`} {
		m := writer(spec).create(t)
		before := m.stored(t).Object["spec"]

		w := m.inV1(t)
		w.Finalizers = []string{v1.CleanupFinalizer}
		require.NoError(t, kube.Update(t.Context(), w))
		require.NoError(t, m.patch(t, "v1", `metadata: {finalizers: null}`))

		assert.Equal(t, before, m.stored(t).Object["spec"])
		assert.EqualValues(t, 1, m.stored(t).GetGeneration())
	}
}

func TestConnectionRefIsFixedAtCreation(t *testing.T) {
	const refusal = "connectionRef cannot be added, changed or removed"
	without := writer(oneColumn).create(t)
	require.ErrorContains(t, without.patch(t, "v1", `spec: {connectionRef: {name: a}}`), refusal)

	with := writer(oneColumn + `, connectionRef: {name: a}`).create(t)
	for _, change := range []string{`{name: b}`, `{namespace: other}`, `null`} {
		require.ErrorContains(t, with.patch(t, "v1", `spec: {connectionRef: `+change+`}`), refusal)
	}
	require.ErrorContains(t, with.patch(t, "v1", `spec: null`), "spec: Required")
	require.NoError(t, with.patch(t, "v1", `spec: {table: other}`))
}

func TestKubectlListsBothKindsByCategoryAndShortName(t *testing.T) {
	w := writer(oneColumn).create(t)
	c := connection(credentials).create(t)
	get := func(args ...string) []string {
		return strings.Fields(sandboxtest.Kubectl(t, cluster, append([]string{"get"}, args...)...))
	}

	assert.Subset(t, get("postgreswriter-all", "-o", "name"), []string{
		"postgreswriter.db.postgreswriter.io/" + w.name, "postgresconnection.db.postgreswriter.io/" + c.name,
	})
	assert.Equal(t, []string{"NAME", "TABLE", "ROWS", "PHASE", "READY", "REASON", "NOTE", "AGE", w.name, "t", "0", "Pending"},
		get("pgw", w.name)[:12])
	assert.Equal(t,
		[]string{"NAME", "VERSION", "WRITERS", "ABANDONED", "PHASE", "READY", "REASON", "NOTE", "AGE", c.name, "0", "0", "Pending"},
		get("pgconn", c.name)[:13])
}
