package canary_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

// The suites only ever see these searches pass, so one that found nothing would go unnoticed.
func TestEverySearchFindsAPlantedSecret(t *testing.T) {
	secret := canary.Plant("hunter2")

	require.ErrorContains(t, canary.Search("an event", "password "+secret), "is in an event")
	require.ErrorContains(t, canary.SearchJSON("a status", map[string]string{"message": secret}), "is in a status")
	require.ErrorContains(t, canary.SearchSeries(map[string]float64{`up{user="` + secret + `"}`: 1}), "is in the metrics")
	require.ErrorContains(t, canary.SearchLog(secret), "is in the operator's log")
	require.NoError(t, canary.SearchLog("Wrote rows\n"))
}

func TestASecretOfSeveralLinesIsFoundInJSON(t *testing.T) {
	key := canary.Plant("-----BEGIN KEY-----\nc2VjcmV0\n")
	require.Error(t, canary.SearchJSON("a status", map[string]string{"message": key}))
}

func TestALogThatShowsACrashFails(t *testing.T) {
	for _, line := range []string{"Observed a panic", "panic: nil map", "fatal error: concurrent map writes", "WARNING: DATA RACE"} {
		require.Error(t, canary.SearchLog("Wrote rows\n"+line+"\n"), line)
	}
}
