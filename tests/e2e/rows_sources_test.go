package e2e

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

// placesTable lets several writers hold the same rows, each under its own name.
const placesTable = "CREATE TABLE places (writer text, code text, name text, area numeric, PRIMARY KEY (writer, code))"

func (s *scene) placesWriter(name, source string) writer {
	s.t.Helper()
	return s.writer(name, "table: $SCHEMA.places\ncolumns: [{name: writer, valueFrom: {identity: Name}}]\nrows: "+source)
}

func (w writer) holdsThePlaces() {
	w.t.Helper()
	require.EqualValues(w.t, 3, w.synced().Status.Rows, w.name)
	w.requireRows("SELECT code, name, area FROM places WHERE writer = '"+w.name+"' ORDER BY code",
		`(AQ,"",)`, "(AX,Åland,1580.50)", `(NO,"Norway, Kingdom",385207)`)
}

const (
	placesYAML = `
- {code: NO, name: "Norway, Kingdom", area: 385207}
- {code: AX, name: Åland, area: 1580.50}
- {code: AQ, name: "", area: null}`
	placesJSON = `[{"code": "NO", "name": "Norway, Kingdom", "area": 385207},
	{"code": "AX", "name": "\u00c5land", "area": 1580.50}, {"code": "AQ", "name": "", "area": null}]`
	placesCSV    = "code,name,area\nNO,\"Norway, Kingdom\",385207\nAX,Åland,1580.50\nAQ,\"\",\n"
	placesTSV    = "code\tname\tarea\nNO\tNorway, Kingdom\t385207\nAX\tÅland\t1580.50\nAQ\t\"\"\t\n"
	placesExport = "ISO,Capital,Name,km2\nNO,Oslo,\"Norway, Kingdom\",385207\nAX,Mariehamn,Åland,1580.50\nAQ,-,\"\",-\n"
)

func TestEverySourceAndFormatGivesTheSameRows(t *testing.T) {
	t.Parallel()
	s := newScene(t, placesTable)
	files := map[string]string{
		"a.yaml": placesYAML, "a.json": placesJSON, "a.csv": placesCSV, "A.TSV": placesTSV, "export.txt": placesExport, "yaml.csv": placesYAML,
	}
	s.storeFiles("files", files)
	s.secret("files", files)
	s.create(&corev1.ConfigMap{ObjectMeta: s.meta("binary"), BinaryData: map[string][]byte{"a.yml": []byte(placesYAML)}})
	const choice = `select: [{from: ISO, to: code}, {from: name}, {from: km2, to: area}], nullValues: ["-"]`

	var writers []writer
	for name, source := range map[string]string{
		"inline-yaml":   fmt.Sprintf("{yaml: %q}", placesYAML),
		"inline-json":   fmt.Sprintf("{yaml: %q}", placesJSON),
		"inline-csv":    fmt.Sprintf("{csv: %q}", placesCSV),
		"inline-export": fmt.Sprintf("{csv: %q, %s}", placesExport, choice),
		"map-yaml":      "{configMapKeyRef: {name: files, key: a.yaml}}",
		"map-json":      "{configMapKeyRef: {name: files, key: a.json}}",
		"map-csv":       "{configMapKeyRef: {name: files, key: a.csv}}",
		"map-tsv":       "{configMapKeyRef: {name: files, key: A.TSV}}",
		"map-misnamed":  "{configMapKeyRef: {name: files, key: yaml.csv}, format: YAML}",
		"map-binary":    "{configMapKeyRef: {name: binary, key: a.yml}}",
		"secret-json":   "{secretKeyRef: {name: files, key: a.json}}",
		"secret-tsv":    "{secretKeyRef: {name: files, key: A.TSV}}",
		"secret-export": "{secretKeyRef: {name: files, key: export.txt}, format: CSV, " + choice + "}",
	} {
		writers = append(writers, s.placesWriter(name, source))
	}
	for _, w := range writers {
		w.holdsThePlaces()
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameRows(t *testing.T) {
	t.Parallel()
	s := newScene(t, placesTable)
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16LE := func(text string) string {
		encoded, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		require.NoError(t, err)
		return string(encoded)
	}
	files := map[string]string{
		"excel-utf8.csv":    "\ufeff" + crlf(placesCSV),
		"excel-europe.csv":  crlf("Code;Name;Area\nNO;Norway, Kingdom;385207\nAX;\xc5land;1580.50\nAQ;\"\";\n;;\n"),
		"excel-unicode.tsv": utf16LE(crlf(placesTSV)),
		"report.csv":        "Places of the world,,\n\n CODE , Name ,Area\n\n" + strings.TrimPrefix(placesCSV, "code,name,area\n") + ",,\n\n",
		"powershell.json":   utf16LE(crlf(placesJSON)),
		"notepad.yaml":      "\ufeff" + crlf(placesYAML),
	}
	folder := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	s.kubectl("create", "configmap", "files", "--from-file="+folder)

	var writers []writer
	for name := range files {
		writers = append(writers, s.placesWriter(name, "{configMapKeyRef: {name: files, key: "+name+"}}"))
	}
	for _, w := range writers {
		w.holdsThePlaces()
	}
}

func TestValuesThatKubectlWouldCorruptArriveExactly(t *testing.T) {
	t.Parallel()
	s := newScene(t, `CREATE TABLE exact (code text PRIMARY KEY, zip text, big bigint, version text, note text DEFAULT 'unset',
		"on" boolean DEFAULT true, doc jsonb, tags text[])`)
	const manifest = `
apiVersion: db.postgreswriter.io/v1
kind: PostgresWriter
metadata: {name: exact}
spec:
  table: $SCHEMA.exact
  rows:
    yaml: |
      - {code: NO, zip: 01234, big: %[1]s, version: 1.10, note: null, on: false, doc: {a: null, n: %[1]s}, tags: [NO, null, 007]}
      - {code: "null", zip: "", big: 0}
`
	w := writer{s, "exact"}
	// The second apply is a patch, which is where kubectl rounds.
	for _, big := range []string{"9007199254740993", "9007199254740995"} {
		s.apply(fmt.Sprintf(manifest, big))
		w.synced()
		s.requireRows(`SELECT code, zip, big, version, note, "on", doc->'a', doc->'n', tags FROM exact ORDER BY big`,
			`(null,"",0,,unset,t,,,)`, fmt.Sprintf(`(NO,01234,%[1]s,1.10,,f,null,%[1]s,"{NO,NULL,007}")`, big))
	}
}

func TestValuesComeFromSecretsConfigMapsAndGenerators(t *testing.T) {
	t.Parallel()
	s := newScene(t, `CREATE TABLE hooks (name text PRIMARY KEY, team text, url text, token text, logo bytea, seed bytea, retired date
		DEFAULT '2020-01-01', uid uuid NOT NULL, created timestamptz NOT NULL, updated timestamp NOT NULL)`)
	s.secret("hook", map[string]string{"token": " " + canary.Plant("hook-token-91c2") + "\r\n"})
	s.create(&corev1.Secret{ObjectMeta: s.meta("seed"), Data: map[string][]byte{"seed": {0xff, 0, '\\', 1}}})
	s.storeFiles("hook", map[string]string{"url": "https://a.example", "logo.png": "\x89PNG\r\n\x00\xff"})
	w := s.writer("hook", `
table: $SCHEMA.hooks
columns:
- {name: name, valueFrom: {identity: Name}}
- {name: team, valueFrom: {identity: Namespace}}
- {name: url, valueFrom: {configMapKeyRef: {name: hook, key: url}}}
- {name: logo, valueFrom: {configMapKeyRef: {name: hook, key: logo.png}}}
- {name: token, valueFrom: {secretKeyRef: {name: hook, key: token}}}
- {name: seed, valueFrom: {secretKeyRef: {name: seed, key: seed}}}
- {name: retired, isNull: true}
- {name: uid, valueFrom: {generated: UUID}}
- {name: created, valueFrom: {generated: InsertTime}}
- {name: updated, valueFrom: {generated: WriteTime}}`)
	w.synced()
	s.requireRows("SELECT name, team, url, token, encode(logo, 'hex'), encode(seed, 'hex'), retired, created = updated FROM hooks",
		"(hook,$NS,https://a.example,\" hook-token-91c2\r\n\",89504e470d0a00ff,ff005c01,,t)")
	inserted := s.query("SELECT uid, created FROM hooks")

	s.secret("hook", map[string]string{"token": canary.Plant("hook-token-rotated")})
	s.awaitRows("SELECT token, updated > created FROM hooks", "(hook-token-rotated,t)")
	s.requireRows("SELECT uid, created FROM hooks", inserted...)

	s.secret("hook", map[string]string{"other": "x"})
	w.fails(v1.ReasonSourceNotFound, "Secret hook has no key token")
	s.requireRows("SELECT token FROM hooks", "(hook-token-rotated)")
	w.delete().gone()
	s.requireRows("TABLE hooks")
}

func TestAChangedSourceIsSyncedAtOnceAndIsNotDrift(t *testing.T) {
	t.Parallel()
	s := newScene(t, "CREATE TABLE tiers (code text PRIMARY KEY, price int, token text)")
	s.storeFiles("tiers", map[string]string{"tiers.csv": "code,price\nfree,0\n"})
	s.secret("token", map[string]string{"token": "first"})
	w := s.writer("tiers", `
table: $SCHEMA.tiers
interval: 10h
columns: [{name: token, valueFrom: {secretKeyRef: {name: token, key: token}}}]
rows: {configMapKeyRef: {name: tiers, key: tiers.csv}}`)
	w.synced()

	s.storeFiles("tiers", map[string]string{"tiers.csv": "code,price\nfree,1\n"})
	s.awaitRows("TABLE tiers", "(free,1,first)")
	s.secret("token", map[string]string{"token": "second"})
	s.awaitRows("TABLE tiers", "(free,1,second)")

	// Real drift is announced, and after any event that the edits would have caused.
	s.exec("DELETE FROM tiers")
	w.requestSync()
	s.awaitEvent("tiers", v1.ReasonDriftRepaired, "inserted 1")
	require.Len(t, s.events("tiers", v1.ReasonDriftRepaired), 1)
}
