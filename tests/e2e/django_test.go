//go:build django

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

func TestDjangoGoesAsTheManualSays(t *testing.T) {
	t.Parallel()
	python, err := sandbox.Django(t.Context())
	require.NoError(t, err)
	for _, password := range []string{"first-example-password", "second-example-password", "member-example-password"} {
		canary.Plant(password)
	}
	const page = "docs/examples.md"
	steps := slices.Concat(listingsUnder(t, page, "Set up"), listingsUnder(t, page, "Django users and permissions"))
	for i, step := range steps {
		if step.language == "sh" {
			steps[i].text = "python3() { command " + sandbox.ShellLine(python) + " \"$@\"; }\n" + step.text
		}
	}
	newSceneOn(t, box(t).Postgres).walk(steps, "django")
}
