package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func TestAMissingDjangoIsNamedWithTheRemedy(t *testing.T) {
	pretendBareMachine(t)

	_, err := sandbox.Django(t.Context())
	require.ErrorContains(t, err, "apt-get install python3-django python3-psycopg2")
	require.ErrorContains(t, err, "install micromamba")
}
