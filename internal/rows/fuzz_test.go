package rows

import (
	"cmp"
	"encoding/json"
	"errors"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	seed := func(text string, isCSV bool, o Options) {
		f.Add([]byte(text), isCSV, firstSelected(o), o.Encoding, strings.Join(o.Header, ","), o.Comment, strings.Join(o.NullValues, ","))
	}
	for isCSV, readings := range [][]reading{yamlReadings, slices.Concat(csvReadings, encodedReadings, optionReadings)} {
		for _, r := range readings {
			seed(r.text, isCSV == 1, r.options)
		}
	}
	for isCSV, refusals := range [][]refusal{yamlRefusals, slices.Concat(csvRefusals, encodedRefusals, optionRefusals)} {
		for _, r := range refusals {
			seed(r.text, isCSV == 1, r.options)
		}
	}
	for _, w := range warnedReadings {
		seed(w.text, w.options.Format == CSV, w.options)
	}
	f.Fuzz(func(t *testing.T, data []byte, isCSV bool, selected, encoding, header, comment, nulls string) {
		o := Options{Format: YAML, Header: listOf(header), Comment: comment, NullValues: listOf(nulls)}
		if isCSV {
			o.Format = CSV
		}
		if selected != "" {
			o.Select = []Selection{{From: selected, To: "taken"}}
		}
		// Any other text picks a known name, which mutation would seldom spell.
		if o.Encoding = encoding; CheckEncoding(encoding) != nil {
			o.Encoding = fuzzedEncodings[int(encoding[0])%len(fuzzedEncodings)]
		}
		rows, warnings, err := parseWarned(data, o)
		again, warningsAgain, errAgain := parseWarned(data, o)
		require.Equal(t, rows, again)
		require.Equal(t, warnings, warningsAgain)
		require.Equal(t, err, errAgain)

		o.Secret = true
		secretRows, secretWarnings, secretErr := parseWarned(data, o)
		require.Equal(t, rows, secretRows)
		require.Len(t, secretWarnings, len(warnings))
		for _, warning := range secretWarnings {
			require.Regexp(t, errorShape, warning)
			requireNoLeak(t, errors.New(warning))
		}
		if err != nil {
			require.Nil(t, rows)
			require.Empty(t, warnings)
			require.Regexp(t, errorShape, err.Error())
			require.Less(t, len(err.Error()), 1000)
			require.Error(t, secretErr)
			requireNoLeak(t, secretErr)
			return
		}
		require.NoError(t, secretErr)
		text, _, err := decode(data, o.Encoding)
		require.NoError(t, err)
		if len(rows) == 0 {
			require.True(t, !isCSV && strings.Contains(text, "[") && strings.Contains(text, "]"), "no rows without []")
		}
		require.LessOrEqual(t, len(rows), maxRows)
		line := 1
		for _, row := range rows {
			require.GreaterOrEqual(t, row.Line, line)
			line = row.Line
			requireSoundRow(t, row, isCSV, text)
		}
		require.LessOrEqual(t, line, lineAt(text, len(text)))
	})
}

var errorShape = regexp.MustCompile(`^(line [1-9]\d*: |rows\.header: |the source |no row has ).*; `)

var fuzzedEncodings = []string{"utf-8", "utf-16le", "utf-16be", "windows-1250", "shift_jis", "gb18030", "iso-2022-jp", "iso-2022-kr"}

// listOf splits at commas, and gives only what the API server would let through.
func listOf(text string) []string {
	return strings.FieldsFunc(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), ""), func(r rune) bool { return r == ',' })
}

func firstSelected(o Options) string {
	if len(o.Select) == 0 {
		return ""
	}
	return o.Select[0].From
}

func requireSoundRow(t *testing.T, row Row, isCSV bool, text string) {
	require.NotEmpty(t, row.Cells)
	require.LessOrEqual(t, len(row.Cells), maxFields)
	seen := map[string]bool{}
	for _, cell := range row.Cells {
		require.True(t, cell.Column != "" && len(cell.Column) <= maxNameBytes && !seen[fold(cell.Column)], "column %q", cell.Column)
		seen[fold(cell.Column)] = true
		value := cell.Value
		for _, s := range []string{cell.Column, value.Text, value.Array} {
			require.True(t, utf8.ValidString(s) && !strings.Contains(s, "\x00"), "PostgreSQL cannot store %q", s)
		}
		switch {
		case value.Null:
			require.Equal(t, Value{Null: true, Style: value.Style & (InCSV | Semicolons)}, value)
		case isCSV:
			require.Empty(t, value.Array)
			require.Regexp(t, arrayLiteral, cmp.Or(ArrayOfJSON(value.Text), "{}"))
			quoted := strings.ReplaceAll(value.Text, `"`, `""`)
			require.True(t, strings.Contains(text, value.Text) || strings.Contains(text, quoted), "%q was not typed", value.Text)
		case value.Array != "":
			require.True(t, json.Valid([]byte(value.Text)), "invalid JSON %q", value.Text)
			require.Regexp(t, arrayLiteral, value.Array)
		}
	}
}

var (
	arrayLiteral = regexp.MustCompile(`(?s)^\{(?:[{},]|NULL|"(?:[^"\\]|\\.)*")*\}$`)
	word         = regexp.MustCompile(`[\pL\pM]+|[^\x20-\x7e]`)
	formatVerb   = regexp.MustCompile(`%[a-z]`)
	// fixedQuotes are the examples that messages give. Names are the only other quoted text.
	fixedQuotes = strings.NewReplacer(`"- "`, "", `"- column: value"`, "")
)

// ownWords are the words of the package's string literals.
var ownWords = sync.OnceValues(func() (map[string]bool, error) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		return nil, err
	}
	words := map[string]bool{}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(file, -1, len(source)), source, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			if kind == token.STRING {
				for _, w := range word.FindAllString(formatVerb.ReplaceAllString(literal, " "), -1) {
					words[w] = true
				}
			}
		}
	}
	return words, nil
})

// requireNoLeak demands that an error quote nothing and use only our own words.
func requireNoLeak(t *testing.T, err error) {
	t.Helper()
	words, readErr := ownWords()
	require.NoError(t, readErr)
	require.False(t, strings.ContainsAny(fixedQuotes.Replace(err.Error()), `"`), "%q quotes something", err)
	for _, w := range word.FindAllString(err.Error(), -1) {
		require.True(t, words[w], "%q in %q is not a word of ours", w, err)
	}
}
