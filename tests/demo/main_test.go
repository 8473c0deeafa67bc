package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDemoShowsARowsWholeLifeAndThePlugin(t *testing.T) {
	var screen strings.Builder
	err := run(t.Context(), &screen)
	require.NoError(t, err, screen.String())

	assert.Regexp(t, `(?s)\(0 rows\).*\$ kubectl apply.*alex \|  23 \| canada`+
		`.*apiVersion: db.postgreswriter.io/v1\n.*alex \|  24 \| canada`+
		`.*alex \|  24 \| atlantis.*alex \|  24 \| canada.*\$ kubectl delete.*\(0 rows\)`, screen.String())
	assert.Regexp(t, `(?s)\$ kubectl pgw import.*\$ kubectl pgw plan.*9\.90 -> 12\.00.*pro +\| 12\.00`+
		`.*PruneHeld.*legacy \|.*\(4 rows\).*\$ kubectl pgw approve.*\(2 rows\)`, screen.String())
}
