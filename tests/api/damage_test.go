package api_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/api/v1alpha1"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox/sandboxtest"
)

const (
	addFinalizer    = `metadata: {finalizers: [` + v1.CleanupFinalizer + `]}`
	removeFinalizer = `metadata: {finalizers: null}`
	addLabel        = `metadata: {labels: {team: a}}`
)

func withValidationDown(work func()) {
	validationDown.Store(true)
	defer validationDown.Store(false)
	work()
}

// withConversionOff does to the CRD what OLM does for some seconds of an upgrade.
func withConversionOff(t *testing.T, work func()) {
	t.Helper()
	probe := oldWriter(student).create(t)
	set := func(conversion *apiextensionsv1.CustomResourceConversion) {
		require.NoError(t, setConversion(t.Context(), conversion))
		sandboxtest.Await(t, patience, func(ctx context.Context) error {
			var w v1alpha1.PostgresWriter
			if err := kube.Get(ctx, probe.key(), &w); err != nil {
				return err
			}
			if converted := w.Spec.Name != nil; converted != (conversion == conversionOn) {
				return errors.New("the API server has not switched conversion")
			}
			return nil
		})
	}
	defer set(conversionOn)
	set(&apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter})
	work()
}

// damaged stores a writer as it is left by a write while both webhooks are away.
func damaged(t *testing.T, spec string) manifest {
	t.Helper()
	m := writer(spec)
	withValidationDown(func() { m.create(t) })
	return m
}

func terminating(t *testing.T, m manifest) manifest {
	t.Helper()
	require.NoError(t, m.patch(t, "v1", addFinalizer))
	require.NoError(t, kube.Delete(t.Context(), m.object(t)))
	return m
}

func requireGone(t *testing.T, m manifest) {
	t.Helper()
	err := kube.Get(t.Context(), m.key(), &v1.PostgresWriter{})
	require.True(t, apierrors.IsNotFound(err), "%s is still there: %v", m.name, err)
}

func TestAnUpdateCannotRemoveAllRowsByAccident(t *testing.T) {
	m := writer(oneColumn).create(t)
	require.ErrorContains(t, m.patch(t, "v1", `spec: {columns: null}`), "neither columns nor rows")
	require.NoError(t, m.patch(t, "v1", `spec: {columns: null, rows: {yaml: "[]"}}`))
}

func TestNoWriteIsDamagedWhileConversionIsOff(t *testing.T) {
	const refusal = "conversion from v1alpha1 is off"
	healthy := oldWriter(student).create(t)
	leaving := terminating(t, oldWriter(student).create(t))
	before := healthy.inV1(t).Spec

	withConversionOff(t, func() {
		require.ErrorContains(t, oldWriter(student).tryCreate(t), refusal)
		require.ErrorContains(t, healthy.patch(t, "v1alpha1", `spec: {`+olderStudent+`}`), refusal)
		require.ErrorContains(t, healthy.patch(t, "v1alpha1", addLabel), refusal)
		require.ErrorContains(t, leaving.patch(t, "v1alpha1", addLabel), refusal)

		require.NoError(t, healthy.patch(t, "v1", addLabel))
		require.NoError(t, leaving.patch(t, "v1alpha1", removeFinalizer))
	})
	assert.Equal(t, before, healthy.inV1(t).Spec)
	requireGone(t, leaving)
}

func TestTheOldManifestRepairsAWriterDamagedInAnUpgrade(t *testing.T) {
	m := oldWriter(student)
	withConversionOff(t, func() {
		withValidationDown(func() { require.NoError(t, m.kubectl(t, "apply")) })
	})
	require.ErrorContains(t, m.inV1(t).Spec.Validate(), "neither columns nor rows")

	require.NoError(t, m.kubectl(t, "apply"))
	assert.Equal(t, writer(studentInV1).create(t).inV1(t).Spec, m.inV1(t).Spec)
}

func TestADamagedWriterTakesStatusAndCanBeDeleted(t *testing.T) {
	for _, version := range []string{"v1", "v1alpha1"} {
		for _, spec := range []string{`table: t`, `table: t, connectionRef: {name: c}, columns: []`} {
			m := damaged(t, spec)
			require.NoError(t, m.patch(t, version, addLabel))
			require.ErrorContains(t, m.patch(t, version, `spec: {table: other}`), "neither columns nor rows")

			w := m.inV1(t)
			w.Status = fullStatus()
			require.NoError(t, kube.Status().Update(t.Context(), w))
			require.NoError(t, kube.Status().Update(t.Context(), m.inV1alpha1(t)))

			terminating(t, m)
			require.NoError(t, m.patch(t, "v1", `spec: {deletionPolicy: Retain}`))
			require.NoError(t, m.patch(t, version, removeFinalizer))
			requireGone(t, m)
		}
	}
}

func TestADeadValidatingWebhookBlocksNoDeletion(t *testing.T) {
	m := terminating(t, writer(oneColumn).create(t))
	withValidationDown(func() { require.NoError(t, m.patch(t, "v1", removeFinalizer)) })
	requireGone(t, m)
}
