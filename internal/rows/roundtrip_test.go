package rows

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// TestMain seeds the properties. -rapid.seed and -rapid.checks still override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var anyText = rapid.OneOf(
	rapid.StringOfN(rapid.SampledFrom([]rune(",;|\t\"'\\ \r\n#:-{}[]&*!~09aé😀")), 0, 8, -1),
	rapid.SampledFrom([]string{"null", "NULL", "NO", "01234", "1.10", "9,90", "Total", "<<"}),
	rapid.String().Filter(func(s string) bool { return !strings.ContainsAny(s, "\x00\x1a") }),
)

func TestCSVComesBackHoweverItIsSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom(strings.Split(delimiters, "")).Draw(t, "delimiter")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		ending := strings.Repeat(delimiter, rapid.IntRange(0, 2).Draw(t, "empty columns")) + lineEnd
		width := rapid.IntRange(1, 4).Draw(t, "width")

		text := rapid.SampledFrom([]string{"", "sep=" + delimiter + lineEnd}).Draw(t, "sep")
		text += rapid.SampledFrom([]string{"", "Our plans" + lineEnd, "Plans" + delimiter + ending}).Draw(t, "title")
		text += "id" + delimiter + numbered(width, "c%d", delimiter) + ending
		style := InCSV
		if delimiter == ";" {
			style |= Semicolons
		}
		var want []Row
		for i := range rapid.IntRange(1, 5).Draw(t, "rows") {
			text += rapid.SampledFrom([]string{"", ending, "  " + lineEnd}).Draw(t, "gap")
			row := Row{Line: lineAt(text, len(text)), Cells: []Cell{{"id", Value{Text: strconv.Itoa(i), Style: style}}}}
			text += strconv.Itoa(i)
			for c := range width {
				cell := anyText.Draw(t, "cell")
				value := Value{Text: cell, Style: style}
				// A backslash without quotes may be refused as an escape of COPY's.
				if strings.ContainsAny(cell, delimiter+"\"\r\n\\") || rapid.Bool().Draw(t, "quoted") {
					cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
					value.Style |= Quoted
				}
				value.Null = cell == ""
				text += delimiter + cell
				row.Cells = append(row.Cells, Cell{fmt.Sprint("c", c), value})
			}
			text += ending
			want = append(want, row)
		}
		saved := rapid.SampledFrom([]encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, utf16LE, utf16BE, utf16LEWithBOM, utf16BEWithBOM,
		}).Draw(t, "encoding")

		got, err := Parse([]byte(encode(saved, text)), Options{Format: CSV})
		require.NoError(t, err, "%q", text)
		require.Equal(t, want, got, "%q", text)
	})
}

// anyJSON draws what encoding/json decodes with UseNumber.
func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil),
		rapid.Bool().AsAny(),
		anyText.AsAny(),
		rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,4})?(e-?[0-9])?`), func(s string) any { return json.Number(s) }),
	}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		kinds = append(kinds,
			rapid.Map(rapid.SliceOfN(inner, 0, 3), func(s []any) any { return append([]any{}, s...) }),
			rapid.MapOfN(anyText, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func blockYAML(value any, indent string) string {
	text := ""
	switch value := value.(type) {
	case nil:
		return "~"
	case string:
		return strconv.QuoteToASCII(value)
	case []any:
		if len(value) == 0 {
			return "[]"
		}
		for _, element := range value {
			text += "\n" + indent + "- " + blockYAML(element, indent+"  ")
		}
	case map[string]any:
		if len(value) == 0 {
			return "{}"
		}
		for key, element := range value {
			text += "\n" + indent + "? " + strconv.QuoteToASCII(key) + "\n" + indent + ": " + blockYAML(element, indent+"  ")
		}
	default:
		return fmt.Sprint(value)
	}
	return text
}

func TestValuesComeBackFromJSONAndYAML(t *testing.T) {
	values := anyJSON(3)
	rapid.Check(t, func(t *rapid.T) {
		want := values.Draw(t, "value")
		document := []any{map[string]any{"v": want}}
		asJSON, err := json.MarshalIndent(document, "", "\t")
		require.NoError(t, err)

		for _, text := range []string{string(asJSON), blockYAML(document, "")} {
			rows, err := Parse([]byte(text), Options{Format: YAML})
			require.NoError(t, err, text)
			require.Len(t, rows, 1)
			got := rows[0].Cells[0].Value
			switch want.(type) {
			case nil:
				require.Equal(t, Value{Null: true}, got, text)
			case []any, map[string]any:
				require.True(t, json.Valid([]byte(got.Text)), got.Text)
				decoder := json.NewDecoder(strings.NewReader(got.Text))
				decoder.UseNumber()
				var decoded any
				require.NoError(t, decoder.Decode(&decoded))
				require.Equal(t, want, decoded, text)
			default:
				_, isString := want.(string)
				require.Equal(t, fmt.Sprint(want), got.Text, text)
				require.Equal(t, isString, got.Style == InYAML|Quoted, text)
			}
		}
	})
}
