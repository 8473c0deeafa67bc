package lint_test

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/postgreswriter/postgres-writer-operator/tests/clitest"
)

// head is lines 1 to 6 of a writer.
const head = `apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: plans}
spec:
  connectionRef: {name: app}
  table: plans
`

const (
	good       = head + "  rows:\n    yaml: |\n      - {code: free}\n"
	bad        = head + "  rows:\n    yaml: |\n      - {code: free}\n      - {code: a, code: b}\n"
	fromFile   = head + "  rows:\n    configMapKeyRef: {name: rows, key: plans.csv}\n"
	fromSecret = head + "  rows:\n    secretKeyRef: {name: rows, key: plans.csv}\n"
	raggedCSV  = "code,price\nfree,0\npro,1,2\n"
	generator  = "resources: [w.yaml]\nconfigMapGenerator:\n- name: rows\n  files: [data/plans.csv]\n"
	noHash     = "  options: {disableNameSuffixHash: true}\n"
	alpha      = "apiVersion: db.postgreswriter.io/v1alpha1\nkind: PostgresWriter\nmetadata: {name: ann}\n" +
		"spec:\n  table: students\n  name: Ann\n"
	connection = "apiVersion: db.postgreswriter.io/v1\nkind: PostgresConnection\nmetadata: {name: app}\nspec:\n  secretRef: {name: app}\n"
	password   = "hunter2hunter2"
)

type files = map[string]string

// lint takes a folder with a kustomization as one. It leaves the folder's name out of the result.
func lint(t *testing.T, content files, args ...string) clitest.Result {
	t.Helper()
	dir, flag := clitest.Files(t, content), "-f"
	if content["kustomization.yaml"] != "" {
		flag = "-k"
	}
	result := clitest.Command{}.Run(t, append([]string{"lint", flag, dir}, args...)...)
	result.Out = strings.ReplaceAll(result.Out, dir+string(filepath.Separator), "")
	require.NotContains(t, result.Out+result.Err, password)
	return result
}

func utf16(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func object(kind, body string) string {
	return "---\napiVersion: v1\nkind: " + kind + "\nmetadata: {name: rows}\n" + body
}

func TestEachMistakeHasItsFileAndLine(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"unknown field": {
			files{"w.yaml": good + "  colums: []\n"},
			"w.yaml:10: spec.colums: unknown field; correct its spelling or indentation. The",
		},
		"unknown in list": {
			files{"w.yaml": good + "  lookups:\n  - column: a\n    By: b\n"},
			"w.yaml:12: spec.lookups[0].By: unknown field",
		},
		"unknown in metadata": {
			files{"w.yaml": strings.Replace(good, "{name: plans}", "{name: plans, label: {}}", 1)}, "w.yaml:3: metadata.label: unknown field",
		},
		"bad name": {
			files{"w.yaml": strings.Replace(good, "{name: plans}", "{name: My_Plans}", 1)},
			"w.yaml:3: metadata.name: a lowercase",
		},
		"NO is false": {
			files{"w.yaml": head + "  columns:\n  - {name: a, value: NO}\n"},
			"w.yaml:8: spec.columns[0].value: must be text, and",
		},
		"number as text": {
			files{"w.yaml": good + "  maxPrune: 50\n"},
			"w.yaml:10: spec.maxPrune: must be text, and YAML reads it as integer",
		},
		"rows as a list": {
			files{"w.yaml": head + "  rows:\n    yaml:\n    - {a: 1}\n"},
			"w.yaml:8: spec.rows.yaml: must be text; to give YAML",
		},
		"enum": {
			files{"w.yaml": good + "  mode: enforce\n"},
			`w.yaml:10: spec.mode: is not a known value; supported values: "Enforce"`,
		},
		"rule": {
			files{"w.yaml": good + "  deletionPolicy: Retire\n"},
			"w.yaml:4: spec.retire: deletionPolicy Retire needs retire",
		},
		"empty text": {files{"w.yaml": good + "  maxPrune: ''\n"}, "w.yaml:10: spec.maxPrune: must be a number of rows"},
		"repeated entry": {
			files{"w.yaml": good + "  insertOnly:\n  - a\n  - a\n"},
			"w.yaml:12: spec.insertOnly[1]: repeats an earlier entry",
		},
		"no rows":      {files{"w.yaml": head}, "w.yaml:4: spec: neither columns nor rows is set"},
		"repeated key": {files{"w.yaml": good + "  table: other\n"}, "w.yaml:10: a key is given twice"},
		"syntax":       {files{"w.yaml": "# one\n---\n" + head + "\tkey: [a]\n"}, "w.yaml:9: this is not valid YAML: found"},
		"CR alone":     {files{"w.yaml": strings.ReplaceAll(connection+"---\n"+good, "\n", "\r")}, "w.yaml:1: lines end in CR alone"},
		"Windows-1252": {files{"w.yaml": good + "      - {code: caf\xe9}\n"}, "w.yaml:10: this is not UTF-8 text"},
		"other group":  {files{"w.yaml": strings.Replace(good, ".io", ".com", 1)}, "w.yaml:1: a PostgresWriter needs apiVersion"},
		"other kind": {
			files{"w.yaml": strings.Replace(good, "Writer\n", "Writers\n", 1)},
			"w.yaml:2: group db.postgreswriter.io has no kind",
		},
		"other version": {files{"w.yaml": strings.Replace(good, "/v1", "/v2", 1)}, `w.yaml:2: PostgresWriter has no version "v2"`},
		"twice":         {files{"a.yaml": good, "b.yaml": good}, "b.yaml:3: PostgresWriter default/plans is also at a.yaml:1"},
		"v1alpha1":      {files{"w.yaml": alpha}, "w.yaml:4: spec: name, age and country are required"},
		"connection":    {files{"c.yaml": connection + "  copyOf: {}\n"}, "c.yaml:6: spec.copyOf: set namespace, cluster or both"},

		"inline rows":      {files{"w.yaml": bad}, `w.yaml:10: field "code": the key is repeated from line 10;`},
		"second document":  {files{"w.yaml": connection + "--- # rows\n" + bad}, "w.yaml:16: field"},
		"CRLF and BOM":     {files{"w.yaml": "\ufeff" + strings.ReplaceAll("---\n"+bad, "\n", "\r\n")}, "w.yaml:11: field"},
		"UTF-16":           {files{"w.yaml": utf16(t, bad)}, "w.yaml:10: field"},
		"rows on one line": {files{"w.yaml": head + "  rows: {yaml: '[{a: 1'}\n"}, "w.yaml:7: spec.rows.yaml: line 1: "},
		"List": {
			files{"w.yaml": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod}\n- " + strings.ReplaceAll(bad, "\n", "\n  ")},
			"w.yaml:14: field",
		},
		"JSON objects": {
			files{"w.json": "{\"kind\": \"Pod\"}\n{\n\t\"apiVersion\": \"db.postgreswriter.io/v1\", \"kind\": \"PostgresWriter\",\n" +
				"\t\"metadata\": {\"name\": \"a\"},\n\t\"spec\": {\"table\": \"t\",\n\t\t\"row\": {}}\n}"},
			"w.json:6: spec.row: unknown field",
		},
		"ConfigMap": {
			files{"w.yaml": fromFile, "c.yaml": object("ConfigMap", "data:\n  plans.csv: |\n    code,price\n    free,0\n    pro,1,2\n")},
			"c.yaml:9: ",
		},
		"missing key": {
			files{"w.yaml": fromFile + object("ConfigMap", "data: {other: ''}\n")},
			"w.yaml:8: ConfigMap rows has no key plans.csv",
		},
		"too large": {
			files{"w.yaml": fromFile + object("ConfigMap", "data:\n  plans.csv: "+strings.Repeat("a", 1<<20+1))},
			"w.yaml:14: ConfigMap rows has 1048577",
		},
		"Secret": {
			files{"w.yaml": fromSecret + object("Secret", "data:\n  plans.csv: "+base64.StdEncoding.EncodeToString([]byte(raggedCSV+password)))},
			"w.yaml:14: key plans.csv of Secret rows: line 3: ",
		},
		"Secret, no base64": {
			files{"w.yaml": fromSecret + object("Secret", "data: {plans.csv: '!"+password+"'}")},
			"w.yaml:13: Secret rows has a",
		},
		"Secret, an alias": {
			files{"w.yaml": fromSecret + object("Secret", "stringData: {plans.csv: *"+password+"}")},
			"this is not valid YAML; put",
		},

		"generated ConfigMap": {
			files{"kustomization.yaml": generator + noHash, "w.yaml": fromFile, "data/plans.csv": raggedCSV},
			"data/plans.csv:3: ",
		},
		"hashed name": {
			files{"kustomization.yaml": generator, "w.yaml": fromFile, "data/plans.csv": "code\nfree\n"},
			"w.yaml:8: kustomize has named ConfigMap rows rows-",
		},
		"hashed name with a nameReference": {
			files{
				"kustomization.yaml": generator + "configurations: [names.yaml]\n", "w.yaml": fromFile, "data/plans.csv": raggedCSV,
				"names.yaml": "nameReference:\n- kind: ConfigMap\n  fieldSpecs: [{kind: PostgresWriter, path: spec/rows/configMapKeyRef/name}]\n",
			},
			"data/plans.csv:3: ",
		},
		"overlay": {
			files{"kustomization.yaml": "namePrefix: dev-\nresources: [base]", "base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": bad},
			"base/w.yaml:10: field",
		},
		"patch": {
			files{
				"kustomization.yaml": "resources: [w.yaml]\npatches: [{path: p.yaml}]", "w.yaml": good + "  mode: Observe\n",
				"p.yaml": head + "  mode: Watch\n",
			},
			"p.yaml:7: spec.mode: is not a known value",
		},
		"syntax under kustomize": {
			files{"kustomization.yaml": "resources: [w.yaml]", "w.yaml": head + "\tkey: [a]\n"},
			"w.yaml:7: this is not valid",
		},
		"missing resource": {
			files{"kustomization.yaml": "resources: [gone.yaml]"},
			"kustomization.yaml:1: kustomize: accumulating resources",
		},
		"secretGenerator": {
			files{"kustomization.yaml": "secretGenerator:\n- {name: s, literals: [a=" + password + ", b]}"}, "kustomization.yaml:1: kustomize: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := lint(t, c.files).Require(t, 1).Out
			require.Contains(t, out, c.want)
			require.Equal(t, 1, strings.Count(out, "\n"), out)
		})
	}
}

func TestWhatKubectlAndTheOperatorTakeIsNoMistake(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]files{
		"other kinds and row files": {"w.yaml": "---\n---\n# none\n---\n" + good + "---\napiVersion: v1\nkind: Pod\n",
			"rows.yaml": "- {a: 1}", "a.md": "{"},
		"v1alpha1":       {"w.yaml": alpha + "  age: 30\n  country: 'NO'\n"},
		"exported":       {"w.yaml": good + "  key: null\nstatus: {phase: Synced, later: 1}\n"},
		"merged mapping": {"w.yaml": head + "  columns:\n  - &c {name: a, value: x}\n  - {<<: *c, name: b}\n"},
		"a list of one kind": {"w.yaml": "{apiVersion: db.postgreswriter.io/v1, kind: PostgresWriterList, " +
			"items: [{metadata: {name: a}, spec: {table: t, rows: {yaml: '[]'}}}]}"},
		"a broken unrelated Secret": {"w.yaml": good + object("Secret", "data: {a: '!'}")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := lint(t, content).Require(t, 0)
			require.Empty(t, result.Out)
			require.Equal(t, "Checked 1 writer: 0 mistakes, 0 warnings.\n", result.Err)
		})
	}
}

func TestTheSamplesHaveNoMistakes(t *testing.T) {
	t.Parallel()
	const samples = "../../../config/samples"
	clitest.Command{}.Run(t, "lint", "-k", samples).Require(t, 0)
	clitest.Command{}.Run(t, "lint", "-k", samples+"/flags").Require(t, 0)
	clitest.Command{}.Run(t, "lint", "-f", samples+"/plans").Require(t, 0)
}

func TestAnAbsentSourceIsNotCheckedAndADoubtIsAWarning(t *testing.T) {
	t.Parallel()
	require.Contains(t, lint(t, files{"w.yaml": fromSecret}).Require(t, 0).Err, "w.yaml:8: not checked: Secret rows is not in the input")
	encrypted := fromSecret + object("Secret", "data: {plans.csv: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}")
	require.Contains(t, lint(t, files{"w.yaml": encrypted}).Require(t, 0).Err, "not checked: Secret rows is encrypted in the input")

	windows := files{"kustomization.yaml": generator + noHash, "w.yaml": fromFile, "data/plans.csv": "code\nfree\ncaf\xe9\n"}
	require.Contains(t, lint(t, windows).Require(t, 0).Out, "data/plans.csv:3: warning: ")
	adopting := strings.Replace(good, "connectionRef: {name: app}", "adoptionPolicy: Manage", 1)
	require.Contains(t, lint(t, files{"w.yaml": adopting}).Require(t, 0).Out,
		"w.yaml:1: warning: in a cluster, the default connection does not allow")
}

func TestWhereManifestsComeFrom(t *testing.T) {
	t.Parallel()
	require.Contains(t, clitest.Command{Stdin: bad}.Run(t, "lint", "-f", "-").Require(t, 1).Out, "<stdin>:10: ")
	require.Contains(t, lint(t, files{"below/w.yaml": bad}).Require(t, 2).Err, "the input has no PostgresWriter")
	require.Contains(t, lint(t, files{"below/w.yaml": bad}, "-R").Require(t, 1).Out, filepath.Join("below", "w.yaml")+":10: ")
	elsewhere := strings.Replace(good, "{name: plans}", "{name: plans, namespace: a}", 1)
	require.Contains(t, lint(t, files{"w.yaml": elsewhere}, "-n", "b").Require(t, 1).Out,
		"w.yaml:3: the namespace is a, and --namespace says b")

	dir := t.TempDir()
	for want, args := range map[string][]string{
		"either -f FILE|DIR|- or -k DIR":               {},
		"give the manifests with either":               {"-f", dir, "-k", dir},
		"put -f before each file":                      {dir},
		"does not exist; check the path":               {"-f", filepath.Join(dir, "gone")},
		"is not a directory with a kustomization.yaml": {"-k", dir},
		"see kubectl pgw lint --help":                  {"--file", dir},
	} {
		require.Contains(t, clitest.Command{}.Run(t, append([]string{"lint"}, args...)...).Require(t, 2).Err, want, fmt.Sprint(args))
	}
}

func TestADirectoryIsReadAsFilesOnlyIfItsKustomizationDeploysTheSame(t *testing.T) {
	t.Parallel()
	other := strings.Replace(good, "{name: plans}", "{name: other}", 1)
	for _, c := range []struct{ resources, flag, want string }{
		{"w.yaml, ./v.yaml", "-R=false", ""},
		{"w.yaml, v.yaml, below/", "-R", ""},
		{"w.yaml, v.yaml, below/", "-R=false", `-f would ignore this kustomization's resource "below/"; use -k`},
		{"w.yaml, v.yaml, ../base", "-R", `-f would ignore this kustomization's resource "../base"; use -k`},
		{"w.yaml", "-R", `-f would read "v.yaml", which this kustomization does not list; use -k`},
	} {
		dir := clitest.Files(t, files{
			"kustomization.yaml": "resources: [" + c.resources + "]", "w.yaml": good, "v.yaml": other,
			"notes.yaml": "{a: b}", "below/kustomization.yaml": "resources: []",
		})
		result := clitest.Command{}.Run(t, "lint", "-f", dir, c.flag)
		if c.want == "" {
			result.Require(t, 0)
		} else {
			require.Contains(t, result.Require(t, 1).Out, c.want)
		}
	}
}
