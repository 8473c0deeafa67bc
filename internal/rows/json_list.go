package rows

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// ListOfJSON returns the elements of a JSON list, such as the Text of a sequence, as the values of a row would be read.
// It reports false for any other text.
func ListOfJSON(text string) ([]Value, bool) {
	if !utf8.ValidString(text) || !json.Valid([]byte(text)) {
		return nil, false
	}
	list, err := readJSON(text)
	if err != nil || list.Kind != yaml.SequenceNode {
		return nil, false
	}
	values := make([]Value, len(list.Content))
	for i, n := range list.Content {
		switch {
		case n.Kind != yaml.ScalarNode:
			values[i] = collectionValue(n)
		case isNull(n):
			values[i] = Value{Null: true}
		default:
			values[i] = Value{Text: n.Value, Style: InYAML}
		}
	}
	return values, true
}

// JSONOfList is the reverse of ListOfJSON. It writes no spaces, and every scalar but null as a string.
func JSONOfList(values []Value) string {
	size := len("[]")
	for _, value := range values {
		size += len(value.Text) + len(`"",`)
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteByte('[')
	for i, value := range values {
		if i > 0 {
			text.WriteByte(',')
		}
		switch {
		case value.Null:
			text.WriteString("null")
		case value.Style.Has(Collection):
			text.WriteString(value.Text)
		default:
			writeJSONString(&text, value.Text)
		}
	}
	text.WriteByte(']')
	return text.String()
}
