package controllers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestConnectionsThatStartTogetherAreCheckedApart(t *testing.T) {
	const connections, parts = 6000, 10
	var due [parts + 1]int
	for i := range connections {
		wait := new(history).nextSurvey(false, client.ObjectKey{Namespace: "shop", Name: fmt.Sprint("db", i)}).RequeueAfter
		require.Positive(t, wait)
		require.LessOrEqual(t, wait, time.Minute)
		due[wait*parts/time.Minute]++
	}
	for _, count := range due[:parts] {
		require.InEpsilon(t, connections/parts, count, 0.5)
	}
}
