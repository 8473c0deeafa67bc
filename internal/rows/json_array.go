package rows

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxDimensions is PostgreSQL's limit for an array.
const maxDimensions = 6

// ArrayOfJSON returns the array literal for text that holds a JSON list, such as a CSV cell, by the rules of
// Value.Array. For any other text it returns nothing. It builds no tree, which would take 100 times the memory.
func ArrayOfJSON(text string) string {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "[") || hasLoneSurrogate(text) {
		return ""
	}
	var array strings.Builder
	if _, ok := writeJSONArray(&array, json.RawMessage(text), maxDimensions); !ok {
		return ""
	}
	return array.String()
}

func writeJSONArray(out *strings.Builder, value json.RawMessage, dimensionsLeft int) (dimensions int, ok bool) {
	if value[0] != '[' {
		return 0, writeJSONElement(out, value) == nil
	}
	var elements []json.RawMessage
	if dimensionsLeft == 0 || json.Unmarshal(value, &elements) != nil {
		return 0, false
	}
	out.WriteByte('{')
	for i, element := range elements {
		if i > 0 {
			out.WriteByte(',')
		}
		inner, ok := writeJSONArray(out, element, dimensionsLeft-1)
		if !ok || i > 0 && inner != dimensions {
			return 0, false
		}
		dimensions = inner
	}
	out.WriteByte('}')
	return dimensions + 1, true
}

func writeJSONElement(out *strings.Builder, value json.RawMessage) (err error) {
	var text string
	switch value[0] {
	case 'n':
		out.WriteString("NULL")
		return nil
	case '"':
		err = json.Unmarshal(value, &text)
	default:
		var compact bytes.Buffer
		err = json.Compact(&compact, value)
		text = compact.String()
	}
	out.WriteString(`"` + arrayEscaper.Replace(text) + `"`)
	return err
}
