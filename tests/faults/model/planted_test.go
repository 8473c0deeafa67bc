//go:build planted

package model

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/postgreswriter/postgres-writer-operator/tests/sandbox"
)

// A bug's edits map sound text in its file to broken text.
var plantedBugs = []struct {
	name, file string
	edits      map[string]string
}{
	{"a living writer's row can be adopted", "internal/postgres/adoption.go", map[string]string{"if !exists {": "if !exists || true {"}},
	{
		"a managed row is deleted", "internal/postgres/removal.go",
		map[string]string{"case ledger.Managed:": "case ledger.Managed: return true"},
	},
	{
		"a claim outlives a change of its row's key", "internal/postgres/recordset/address.go",
		map[string]string{"for i, c := range a.Key {": "for i, c := range a.Key[:0] {"},
	},
	{
		"duplicates of a former key hide held rows", "internal/postgres/recordset/match.go",
		map[string]string{`if m.Among != "" {`: "if false {"},
	},
	{
		"a DELETE that overtakes the finalizer leaves rows", "controllers/internal/writer/delete_race.go",
		map[string]string{"if wait > 0 {": "if false {", "if ok && !e.DeleteStateUnknown": "if false && ok && !e.DeleteStateUnknown"},
	},
}

// The compiler gets the broken file as an overlay, so the checkout stays as it is.
func TestTheModelCatchesPlantedBugs(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			path, err := sandbox.ProjectPath(bug.file)
			require.NoError(t, err)
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			text := string(source)
			for sound, broken := range bug.edits {
				require.Equal(t, 1, strings.Count(text, sound), "%s has changed: plant the bug anew", bug.file)
				text = strings.Replace(text, sound, broken, 1)
			}
			dir := t.TempDir()
			broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
			replacement, err := json.Marshal(map[string]map[string]string{"Replace": {path: broken}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(broken, []byte(text), 0o600))
			require.NoError(t, os.WriteFile(overlay, replacement, 0o600))

			run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRandomSteps", "-model.steps=3000", "-model.patience=45s")
			run.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+overlay)
			output, err := run.CombinedOutput()
			require.Error(t, err, "the bug went unnoticed:\n%s", output)
			_, finding, found := strings.Cut(string(output), verdict)
			require.True(t, found, "the run failed for another reason:\n%s", output)
			t.Logf("%.1500s", finding)
		})
	}
}
