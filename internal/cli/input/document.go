package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// document is one YAML or JSON document of a file.
type document struct {
	start  Position
	text   []byte
	isJSON bool
	// tree is only for finding lines, and is nil if the text does not parse. The values come from kubectl's own parser,
	// to which NO is false.
	tree func() *yaml.Node
}

func newDocument(start Position, text []byte, isJSON bool) *document {
	return &document{start, text, isJSON, sync.OnceValue(func() *yaml.Node {
		var root yaml.Node
		if yaml.Unmarshal(text, &root) != nil || len(root.Content) == 0 {
			return nil
		}
		return root.Content[0]
	})}
}

// at turns a line of the document into one of its file.
func (d *document) at(line int) Position {
	return Position{d.start.File, d.start.Line + max(line, 1) - 1}
}

// split finds a file's documents. Like kubectl it takes UTF-8, and UTF-16 with a byte-order mark. Unlike kubectl it does
// not replace other bytes, which would end up in rows.
func split(name string, content []byte) (documents []*document, problem *Problem) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, &Problem{Position{name, firstUnreadableLine(text)}, "this is not UTF-8 text; save the file as UTF-8"}
	}
	if documents = splitJSON(name, text); documents != nil {
		return documents, nil
	}
	if bytes.Contains(text, []byte("\r---")) {
		return nil, &Problem{Position{name, 1}, "lines end in CR alone, so kubectl would miss all documents but the first; save the file with LF"}
	}
	start, startLine, offset, number := 0, 1, 0, 1
	for line := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(line, []byte("---")); found {
			if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' {
				return nil, &Problem{Position{name, number}, "kubectl takes nothing after --- but a comment; start a new line"}
			}
			documents = append(documents, newDocument(Position{name, startLine}, text[start:offset], false))
			start, startLine = offset+len(line), number+1
		}
		offset, number = offset+len(line), number+1
	}
	return append(documents, newDocument(Position{name, startLine}, text[start:], false)), nil
}

func firstUnreadableLine(text []byte) (number int) {
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			break
		}
	}
	return number
}

// splitJSON returns nil unless the text is one JSON object after another.
func splitJSON(name string, text []byte) (documents []*document) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for start, line := int64(0), 1; len(bytes.TrimSpace(text[start:])) > 0; start = decoder.InputOffset() {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return nil
		}
		part := text[start:decoder.InputOffset()]
		documents = append(documents, newDocument(Position{name, line}, part, true))
		line += bytes.Count(part, []byte("\n"))
	}
	return documents
}

var (
	yamlError  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?([^\n]*)`)
	secretKind = regexp.MustCompile(`kind"?\s*:\s*["']?Secret\b`)
	// plainMessage is one of the parser's that quotes nothing of the document.
	plainMessage = regexp.MustCompile(`^(did not find|could not find|found |mapping (values|keys) are|block sequence entries|control char)`)
)

// decode returns nil for a document that is no mapping, such as a file of rows.
func (d *document) decode() (map[string]any, *Problem) {
	text, err := d.text, error(nil)
	if !d.isJSON {
		text, err = kubeyaml.YAMLToJSONStrict(d.text)
	}
	// Strict mode also takes a key that overrides one of a merged mapping for a repeated one.
	if err != nil && strings.Contains(err.Error(), "already set") && !d.repeatsKey() {
		text, err = kubeyaml.YAMLToJSON(d.text)
	}
	if err != nil {
		return nil, d.syntaxProblem(err)
	}
	var value any
	if err := kubejson.Unmarshal(text, &value); err != nil {
		return nil, &Problem{d.start, "a number is too large; put it in quotes"}
	}
	object, _ := value.(map[string]any)
	return object, nil
}

func (d *document) repeatsKey() bool {
	_, repeats := errors.AsType[*yaml.TypeError](yaml.Unmarshal(d.text, new(map[string]any)))
	return repeats && d.tree().Kind == yaml.MappingNode
}

func (d *document) syntaxProblem(err error) *Problem {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	switch message := parts[2]; {
	case strings.Contains(message, "already set"):
		return &Problem{d.at(line), "a key is given twice; remove one, or put --- between two objects"}
	case !plainMessage.MatchString(message) && (secretKind.Match(d.text) || bytes.Contains(d.text, []byte("hashed"))):
		return &Problem{d.at(line), "this is not valid YAML; put values that start with one of * & ! { [ in quotes"}
	default:
		return &Problem{d.at(line), "this is not valid YAML: " + message + "; check the indentation (spaces, not tabs), quotes and brackets"}
	}
}
