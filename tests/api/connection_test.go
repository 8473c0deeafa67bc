package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

const credentials = `secretRef: {name: app}`

func TestANewConnectionHasItsDefaultsAndIsInProgress(t *testing.T) {
	stored := connection(credentials).create(t).stored(t)
	requireYAML(t, `{`+credentials+`, maxConnections: 4}`, stored.Object["spec"])
	requireYAML(t, `{observedGeneration: -1, phase: Pending, writers: 0, abandonedRows: 0}`, stored.Object["status"])

	result, err := status.Compute(stored)
	require.NoError(t, err)
	assert.Equal(t, status.InProgressStatus, result.Status)
}

func TestAGoClientUpdatesAConnectionWithoutChangingTheSpec(t *testing.T) {
	for _, spec := range []string{
		credentials + `, allow: {namespaceSelector: {}, tables: ["*"]}`,
		`secretRef: {name: app, passwordKey: postgres-password}, host: rw.db.svc, port: 65535, database: app, user: app,
		sslMode: verify-full, tls: {caSecretRef: {name: ca}, clientSecretRef: {name: client}}, maxConnections: 100,
		deletionTimeout: 30m, allow: {tables: [billing.plans, flags.*], adoption: true, cascade: true, advance: true,
		namespaceSelector: {matchLabels: {team: ""}, matchExpressions: [
		{key: kubernetes.io/metadata.name, operator: In, values: [web]}, {key: paid, operator: Exists}]}}`,
	} {
		m := connection(spec).create(t)
		before := m.stored(t).Object["spec"]

		var c v1.PostgresConnection
		require.NoError(t, kube.Get(t.Context(), m.key(), &c))
		c.Finalizers = []string{v1.InUseFinalizer}
		require.NoError(t, kube.Update(t.Context(), &c))
		longestOwner := strings.Repeat("n", 63) + "/" + strings.Repeat("w", 253)
		c.Status.Abandoned = []v1.AbandonedRows{{Owner: longestOwner, Table: "billing.plans", Rows: 2}}
		require.NoError(t, kube.Status().Update(t.Context(), &c))

		assert.Equal(t, before, m.stored(t).Object["spec"])
		assert.EqualValues(t, 1, c.Generation)
	}
}

func TestBadConnectionsAreRefused(t *testing.T) {
	const also = credentials + ", "
	selector := func(terms string) string { return also + `allow: {tables: [t], namespaceSelector: {` + terms + `}}` }
	for spec, want := range map[string]string{
		`host: db`:                                             "spec.secretRef: Required",
		`secretRef: {name: other/app}`:                         "spec.secretRef.name",
		`secretRef: {name: app, namespace: other}`:             `unknown field "spec.secretRef.namespace"`,
		also + `tls: {caSecretRef: {name: ca, namespace: o}}`:  `unknown field "spec.tls.caSecretRef.namespace"`,
		also + `port: 0`:                                       "spec.port",
		also + `port: 4294967296`:                              "spec.port",
		also + `maxConnections: 0`:                             "spec.maxConnections",
		also + `maxConnections: 101`:                           "spec.maxConnections",
		also + `sslMode: strict`:                               "verify-full",
		also + `deletionTimeout: 1d`:                           "like 30s",
		also + `deletionTimeout: 0s`:                           "like 30s",
		also + `deletionTimeout: 99999999999h`:                 "like 30s",
		also + `allow: {tables: [t]}`:                          "spec.allow.namespaceSelector: Required",
		also + `allow: {namespaceSelector: {}}`:                "spec.allow.tables: Required",
		also + `allow: {adoption: true}`:                       "spec.allow.tables: Required",
		also + `allow: {namespaceSelector: {}, tables: []}`:    "at least 1",
		selector(`matchLabels: {team: "a b"}`):                 "matchLabels.team",
		selector(`matchExpressions: [{key: a, operator: Is}]`): "DoesNotExist",
		selector(`matchExpressions: [{key: a, operator: In}]`): "give values with In",
	} {
		require.ErrorContains(t, connection(spec).tryCreate(t), want, spec)
	}
}
