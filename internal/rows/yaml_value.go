package rows

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	jsonLiteral  = regexp.MustCompile(`^(?:true|false|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)$`)
	arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// collectionValue renders a mapping or a sequence.
func collectionValue(n *yaml.Node) Value {
	value := Value{Text: jsonText(n)}
	if n.Kind == yaml.SequenceNode {
		var array strings.Builder
		if _, even := writeArray(&array, n); even {
			value.Array = array.String()
		}
	}
	return value
}

func jsonText(n *yaml.Node) string {
	var text strings.Builder
	writeJSON(&text, n)
	return text.String()
}

func writeJSON(out *strings.Builder, n *yaml.Node) {
	switch {
	case n.Kind == yaml.SequenceNode:
		out.WriteByte('[')
		for i, element := range n.Content {
			if i > 0 {
				out.WriteByte(',')
			}
			writeJSON(out, resolve(element))
		}
		out.WriteByte(']')
	case n.Kind == yaml.MappingNode:
		out.WriteByte('{')
		for i, m := range members(n) {
			if i > 0 {
				out.WriteByte(',')
			}
			writeJSONString(out, m.name)
			out.WriteByte(':')
			writeJSON(out, m.value)
		}
		out.WriteByte('}')
	case isNull(n):
		out.WriteString("null")
	case isPlain(n) && jsonLiteral.MatchString(n.Value):
		out.WriteString(n.Value)
	default:
		writeJSONString(out, n.Value)
	}
}

// jsonEscapes holds only what JSON demands. encoding/json escapes more, and a
// json or text column would keep that.
var jsonEscapes = func() (escapes [256]string) {
	for c := range ' ' {
		escapes[c] = fmt.Sprintf(`\u%04x`, c)
	}
	escapes['"'], escapes['\\'], escapes['\n'], escapes['\r'], escapes['\t'] = `\"`, `\\`, `\n`, `\r`, `\t`
	return escapes
}()

func writeJSONString(out *strings.Builder, text string) {
	out.WriteByte('"')
	for i := range len(text) {
		if escape := jsonEscapes[text[i]]; escape != "" {
			out.WriteString(escape)
		} else {
			out.WriteByte(text[i])
		}
	}
	out.WriteByte('"')
}

func escapedLength(text string) int {
	length := 0
	for i := range len(text) {
		length += max(1, len(jsonEscapes[text[i]]))
	}
	return length
}

// writeArray writes an array literal. Elements at different depths make it
// uneven: no array is, yet PostgreSQL 15 accepts {{1},{{2}}} and changes its shape.
func writeArray(out *strings.Builder, n *yaml.Node) (dimensions int, even bool) {
	if isNull(n) {
		out.WriteString("NULL")
		return 0, true
	}
	if n.Kind != yaml.SequenceNode {
		text := n.Value
		if n.Kind == yaml.MappingNode {
			text = jsonText(n)
		}
		out.WriteByte('"')
		out.WriteString(arrayEscaper.Replace(text))
		out.WriteByte('"')
		return 0, true
	}
	out.WriteByte('{')
	for i, element := range n.Content {
		if i > 0 {
			out.WriteByte(',')
		}
		inner, even := writeArray(out, resolve(element))
		if !even || i > 0 && inner != dimensions {
			return 0, false
		}
		dimensions = inner
	}
	out.WriteByte('}')
	return dimensions + 1, true
}
