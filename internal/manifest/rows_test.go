package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func TestOverridesAreReadWithoutTheFilesOptions(t *testing.T) {
	const file = "rows: {secretKeyRef: {name: s, key: a.csv}, nullValues: [x], select: [{from: id, to: code}], overrides: %s}"
	w := writerOf(t, strings.Replace(file, "%s", `"[{name: x}]"`, 1))
	request, err := requestOf(w)
	require.NoError(t, err)
	assert.Equal(t, []rows.Row{{Line: 1, Cells: []rows.Cell{{Column: "name", Value: rows.Value{Text: "x", Style: rows.InYAML}}}}},
		request.Document.Overrides)

	footprint := request.Footprint()
	request.Document.Overrides = nil
	assert.Less(t, request.Footprint(), footprint)
	assert.Positive(t, NewSources(&w.Spec).ParseFootprint())

	_, err = requestOf(writerOf(t, strings.Replace(file, "%s", `"\n{name: x}"`, 1)))
	require.ErrorContains(t, err, "spec.rows.overrides: line 2: the document is a mapping")
	assert.True(t, fault.HasReason(err, v1.ReasonInvalidRows))
	assert.True(t, fault.As(err).Permanent, "only an edit of the spec mends an override, wherever the file is")
}
