package report_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/terminal"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

func update(old, updated string) *report.Report {
	value := postgres.ValueChange{Old: sql.NullString{String: old, Valid: true}, New: sql.NullString{String: updated, Valid: true}}
	return &report.Report{Writers: []*report.Writer{{
		Namespace: "a", Name: "b", Table: "t", Counts: postgres.Counts{Updated: 1},
		Changes: []postgres.Change{{Action: postgres.ActionUpdate, Key: "id=1", Columns: []string{"c"}, Values: []postgres.ValueChange{value}}},
	}}}
}

func markdown(t *testing.T, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.Markdown(&out))
	return out.String()
}

func TestAValueCanBeTakenForNothingElse(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 200)
	for _, c := range [][3]string{
		{"Pro plan", "Türkiye", "Pro plan -> Türkiye"},
		{"", "NULL", `"" -> "NULL"`},
		{" a", "(hidden)", `" a" -> "(hidden)"`},
		{"a -> b", "a, d: e", `"a -> b" -> "a, d: e"`},
		{"a\n- t id=2", `a\n`, `"a\n- t id=2" -> "a\\n"`},
		{"\x1b[2J", "a\u202eb\u00a0", `"\x1b[2J" -> "a\u202eb\u00a0"`},
		{long + "a", long + "b", fmt.Sprintf(`..."%[1]sa" -> ..."%[1]sb"`, long[:20])},
		{"a" + long, "b", `"a` + long[:158] + `"... -> b`},
		{`[1, 2]`, `{a,b}`, `[1, 2] -> "{a,b}"`},
		{`{"a": 1, "n": {"x": 1, "key": "k"}, "key": "k"}`, `{"n": {"x": 2, "key": "k"}, "key": "k"}`,
			`{"a": 1, "n": {"x": 1, ...}, ...} -> {"n": {"x": 2, ...}, ...}`},
		{`{"a":1}`, `{"a": 1}`, `{"a":1} -> {"a": 1}`},
	} {
		var out strings.Builder
		require.NoError(t, update(c[0], c[1]).Text(terminal.New(nil, &out, nil)))
		require.Equal(t, "~ t id=1  c: "+c[2]+"\n\nPlan: 1 to update.\n", out.String())
	}
}

func TestMarkdownKeepsEveryTextInCode(t *testing.T) {
	t.Parallel()
	r := update("\n```\n</details> @all", "````")
	r.Writers[0].Name, r.Writers[0].Warnings = "<b>", []string{"one\n```\n# two"}
	require.Equal(t, strings.ReplaceAll(`### Plan: 1 to update.

''''text
warning: one\n'''\n# two
''''

<details><summary><code>a/&lt;b&gt;</code>: 1 to update</summary>

'''''diff
~ t id=1  c: "\n'''\n</details> @all" -> ''''
'''''

</details>
`, "'", "`"), markdown(t, r))
}

func TestMarkdownFitsACommentAndHasRemovalsFirst(t *testing.T) {
	t.Parallel()
	r := &report.Report{}
	for n := range 300 {
		w := &report.Writer{Namespace: "a", Name: fmt.Sprint(n), Table: "t", Counts: postgres.Counts{Inserted: 500}}
		w.Warnings, w.Errors = []string{strings.Repeat("`", 5000)}, []string{fmt.Sprint(n, strings.Repeat("é", 5000))}
		for id := range 500 {
			w.Changes = append(w.Changes, postgres.Change{Action: postgres.ActionInsert, Key: fmt.Sprint("id=", id)})
		}
		r.Writers = append(r.Writers, w)
	}
	last := r.Writers[299]
	last.Deleted, last.Changes[0].Action = 1, postgres.ActionDelete
	page := markdown(t, r)
	require.LessOrEqual(t, len(page), report.MaxMarkdownBytes)
	_, folded, _ := strings.Cut(page, "<details")
	require.True(t, strings.HasPrefix(folded, " open><summary><code>a/299</code>: 1 to delete, 499 to insert"))
	require.Contains(t, page, "+ t id=199\n... and 300 more\n")
	require.Regexp(t, `</details>\n\nAnd \d+ more writers: \d+ to insert`, page)
}
