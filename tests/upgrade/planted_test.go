//go:build upgrade

package upgrade

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const writersCRD = "config/crd/bases/db.postgreswriter.io_postgreswriters.yaml"

// plantedBreaks are edits of the last release's files, so changes to the checkout do not outdate them.
var plantedBreaks = []struct{ file, sound, broken string }{
	{"api/v1/postgreswriter_types.go", "AllColumns", "allColumns"},
	{"api/v1/validate.go", "AllColumns", "allColumns"},
	{"controllers/writer_events.go", "v1.ReasonDriftRepaired", "v1.ReasonRecovered"},
	{"hack/make/soak.mk", "\nsoak:", "\nlong-test:"},
	{"cmd/manager/flags.go", `"metrics-cert-path"`, `"metrics-cert-dir"`},
	{"cmd/manager/flags.go", `"max-concurrent-reconciles", 16`, `"max-concurrent-reconciles", 8`},
	{"cmd/manager/settings.go", `"cluster-id", `, ""},
	{"internal/postgres/endpoint/environment.go", `, "PGSSLCRLDIR"`, ""},
	{writersCRD, " suspend:\n", " paused:\n                default: false\n"},
	{writersCRD, "maxItems: 16\n", "maxItems: 15\n"},
	{writersCRD, "default: Warn", "default: Advance"},
	{"controllers/metrics.go", "drift_repaired_rows_total", "repaired_rows_total"},
	{"controllers/metrics.go", `"action"`, `"verb"`},
	// Writers with an output fail, every row and claim is written again, and deletions take the wrong rows.
	{"controllers/output.go", "!metav1.IsControlledBy", "metav1.IsControlledBy"},
	{"internal/postgres/match.go", "CASE WHEN %s", "CASE WHEN true OR %s"},
	{"internal/postgres/plan.go", "st.claim.Origin == st.origin", "false"},
	{"internal/postgres/prune.go", "!= managed", "== managed"},
	{"internal/postgres/cleanup.go", "\ttables := catalog{}\n", `	tables := catalog{}
	_ = l.attempt(func() error { _, err := l.exec(raw("ALTER TABLE postgreswriter.claims ADD more int")); return err })
`},
}

// plant makes a copy of the release with all the breaks. Its path is the same each time, for the sake of Go's build cache.
func plant(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(checkout(t), "dist", "planted")
	require.NoError(t, os.RemoveAll(dir))
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.CopyFS(dir, os.DirFS(release(t))))
	for _, edit := range plantedBreaks {
		path := filepath.Join(dir, edit.file)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(text), edit.sound, "in %s", edit.file)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), edit.sound, edit.broken)), 0o600))
	}
	return dir
}

// unnoticed are the findings that no complaint mentions.
func unnoticed(complaints []string, findings ...string) []string {
	all := strings.Join(complaints, "\n")
	missed := slices.DeleteFunc(findings, func(finding string) bool { return strings.Contains(all, finding) })
	if len(missed) > 0 {
		missed = append(missed, "went unnoticed, among:\n"+all)
	}
	return missed
}

func TestEachCheckCatchesAPlantedBreak(t *testing.T) {
	t.Parallel()
	planted := plant(t)
	assert.Empty(t, unnoticed(withdrawn(t, planted),
		"api/v1: AllColumns: removed",
		"reason DriftRepaired is gone",
		"make target soak is gone",
		"flag --metrics-cert-path is gone",
		"flag --cluster-id as the variable CLUSTER_ID is gone",
		"flag --max-concurrent-reconciles with the default 16 is gone",
		"variable PGSSLCRLDIR is gone",
		"v1 .spec.suspend: the field is gone",
		"v1 .spec.key: maxItems went from 16 to 15",
		`v1 .spec.sequencePolicy: default went from "Warn" to "Advance"`,
	))

	in := installRelease(t)
	in.upgradeTo(planted)
	in.await(func() []string { return unnoticed(in.unready(shop), "client is not Ready", "OutputConflict") })
	in.await(func() []string {
		return unnoticed(in.rewrittenRows(), "missing: public.flags (dark-mode", "missing: postgreswriter.claims")
	})
	assert.Empty(t, unnoticed(in.changedResources(), "v1 PostgresWriter plans spec", "PostgresWriter client status.phase"))
	assert.Empty(t, unnoticed(in.lostMetrics(),
		"metric postgreswriter_drift_repaired_rows_total counter is gone", `metric postgreswriter_rows_written_total{action="insert"} is gone`))
	in.deleteAll()
	assert.Empty(t, unnoticed(in.wronglyCleaned(), "missing: public.settings (managed,new)", "unexpected: public.tokens (leaving,)"))
	assert.Empty(t, unnoticed(in.refusedStatements(), "must be owner of table claims"))
}
