package manifest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPlainTextThatIsTakenForAFieldNameIsNotQuoted(t *testing.T) {
	const hashed = "hashed: [{column: password, algorithm: Bcrypt}], "
	for _, rows := range []string{
		`rows: {yaml: "[{password: a, hush: 1, hush: 2}]"}`, `rows: {csv: "hush,hush\na,b"}`,
		`rows: {yaml: "[{id: 1}]", overrides: "[{password: a, hush: 1, hush: 2}]"}`,
	} {
		_, err := requestOf(writerOf(t, "{"+rows+"}"))
		require.ErrorContains(t, err, "hush")
		_, err = requestOf(writerOf(t, "{"+hashed+rows+"}"))
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hush")
	}
}
