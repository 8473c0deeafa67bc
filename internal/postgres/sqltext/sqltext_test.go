package sqltext_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

func TestAnArrayIsSplitIntoTheValuesThatItWasMadeOf(t *testing.T) {
	t.Parallel()
	values := []sql.NullString{{}}
	for _, text := range []string{"a", "", "NULL", `"`, `\`, `\"`, `a\\"b`, "{x,y}", " é\n"} {
		values = append(values, sql.NullString{String: text, Valid: true})
	}
	literal := sqltext.ArrayOf(values, func(v sql.NullString) sql.NullString { return v })
	require.Equal(t, values, sqltext.SplitArray(literal))
	require.Equal(t, `{NULL,"a",""}`, sqltext.ArrayOf(values[:3], func(v sql.NullString) sql.NullString { return v }))
}

func TestANameIsQuotedInAMessageOnlyWhereItHasToBe(t *testing.T) {
	t.Parallel()
	require.Equal(t, `public."My ""plans"""`, sqltext.Display("public", `My "plans"`))
	require.Equal(t, `"public"."plans"`, sqltext.Quote("public", "plans"))
}
