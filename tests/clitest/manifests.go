package clitest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Writer is the manifest of a writer whose connection is called app. spec has its other fields, and is not indented.
// The first of them is on line 7.
func Writer(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: db.postgreswriter.io/v1\nkind: PostgresWriter\nmetadata: {name: %s}\nspec:\n"+
		"  connectionRef: {name: app}\n  %s\n", name, strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  "))
}

// Rows is a spec's field for inline YAML rows, one to a line.
func Rows(rows ...string) string {
	if len(rows) == 0 {
		return "\nrows: {yaml: '[]'}\n"
	}
	return "\nrows:\n  yaml: |\n    - " + strings.Join(rows, "\n    - ") + "\n"
}

// Manifest writes documents to a new file db.yaml, and returns its path.
func Manifest(tb testing.TB, documents ...string) string {
	tb.Helper()
	return filepath.Join(Files(tb, map[string]string{"db.yaml": strings.Join(documents, "\n")}), "db.yaml")
}

// PlannedWriter is one writer of plan -o json.
type PlannedWriter struct {
	Namespace, Name, Table string
	Insert, Update, Delete int
	Approval, Error        string
	NotChecked             []string
	Changes                []PlannedChange
}

// PlannedChange is one row of plan -o json. A column maps from and to, where they are shown, to a text or to nil for NULL.
type PlannedChange struct {
	Action, Key, FormerKey, Table string
	Columns                       map[string]map[string]*string
}

// Writers decodes the output of plan -o json.
func (r Result) Writers(tb testing.TB) []PlannedWriter {
	tb.Helper()
	var plan struct{ Writers []PlannedWriter }
	decoder := json.NewDecoder(strings.NewReader(r.Out))
	decoder.DisallowUnknownFields()
	require.NoError(tb, decoder.Decode(&plan), "standard output:\n%s\nstandard error:\n%s", r.Out, r.Err)
	return plan.Writers
}
