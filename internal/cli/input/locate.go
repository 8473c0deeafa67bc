package input

import (
	"regexp"
	"strconv"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/cli/app"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
)

// The engine's messages are for a status, and name fields of the spec and lines of the rows. This file finds those in files.

var (
	// nextField starts the next of several faults in a spec.
	nextField = regexp.MustCompile(`; (spec(?:\.[\w.\[\]]+)?: )`)
	// leadingField is the field, or the key of a source, that a message begins with.
	leadingField = regexp.MustCompile(`^(?:(spec(?:\.\w+|\[\d+\])*)|key \S+ of (?:Secret|ConfigMap) [^\s:]+)(: )?`)
	leadingLine  = regexp.MustCompile(`^line (\d+): `)
	// otherLine is a line that a message mentions. It is matched after the quoted values, whose text is not ours.
	otherLine  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|([( ]line )(\d+)`)
	missingKey = regexp.MustCompile(`^(Secret|ConfigMap) (\S+) has no key (\S+);`)
	inColumn   = regexp.MustCompile(`^column "?([^":]+)"?: `)
)

// fieldOf is where to look for a mistake whose message names no place.
var fieldOf = map[v1.Reason]string{
	v1.ReasonTableNotFound: "spec.table", v1.ReasonInvalidKey: "spec.key", v1.ReasonLookupFailed: "spec.lookups",
	v1.ReasonPruneHeld: "spec.maxPrune", v1.ReasonUndeclaredRows: "spec.undeclared", v1.ReasonInvalidRows: "spec.rows",
}

// Locate gives an error about the writer its places.
func (w *Writer) Locate(err error) Problems {
	var reason v1.Reason
	if known := fault.As(err); known != nil {
		reason = known.Reason
	}
	messages := []string{app.Explain(err)}
	if reason == v1.ReasonInvalidSpec {
		messages = strings.Split(nextField.ReplaceAllString(messages[0], "\x00$1"), "\x00")
	}
	return lists.Map(messages, func(message string) Problem { return w.locate(reason, message) })
}

func (w *Writer) locate(reason v1.Reason, message string) Problem {
	text, rest := w.rowsText(), message
	field := leadingField.FindStringSubmatch(message)
	switch {
	case field == nil:
	case field[1] == "", field[1] == "spec.rows.yaml", field[1] == "spec.rows.csv":
		rest = message[len(field[0]):]
	case field[1] == "spec.rows.overrides":
		text, rest = w.origin.find(steps(field[1])), message[len(field[0]):]
	default:
		return Problem{w.origin.find(steps(field[1])).Position, message}
	}
	line := firstLine(rest)
	switch {
	case line == 0 && field == nil:
		return Problem{w.origin.find(steps(w.pathOf(reason, message))).Position, message}
	case line == 0, text.textLine == 0:
		return Problem{text.Position, message}
	}
	offset := text.textLine - 1
	return Problem{Position{text.File, line + offset}, shiftLines(leadingLine.ReplaceAllString(rest, ""), offset)}
}

// firstLine is 0 for a message that names none.
func firstLine(message string) (line int) {
	if parts := leadingLine.FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		return line
	}
	for _, parts := range otherLine.FindAllStringSubmatch(message, -1) {
		if line, _ = strconv.Atoi(parts[2]); line > 0 {
			break
		}
	}
	return line
}

func shiftLines(message string, offset int) string {
	return otherLine.ReplaceAllStringFunc(message, func(match string) string {
		parts := otherLine.FindStringSubmatch(match)
		line, err := strconv.Atoi(parts[2])
		if err != nil {
			return match
		}
		return parts[1] + strconv.Itoa(line+offset)
	})
}

func (w *Writer) pathOf(reason v1.Reason, message string) string {
	if parts := missingKey.FindStringSubmatch(message); parts != nil {
		for _, ref := range w.refsTo(manifest.ObjectRef{Kind: manifest.Kind(parts[1]), Name: parts[2]}) {
			if ref.key == parts[3] {
				return ref.path + ".key"
			}
		}
	}
	parts := inColumn.FindStringSubmatch(message)
	for i, column := range w.Object.Spec.Columns {
		if parts != nil && strings.EqualFold(column.Name, parts[1]) {
			return "spec.columns[" + strconv.Itoa(i) + "]"
		}
	}
	return fieldOf[reason]
}

// rowsText is where the rows are written or, for a source that is not in the input, named.
func (w *Writer) rowsText() place {
	ref := w.rowsRef()
	switch own := w.manifests.sources[sourceKey{w.Object.Namespace, ref.object}]; {
	case own != nil && !own.encrypted:
		return own.findKey(ref.key)
	case ref.path != "":
		return place{Position: w.origin.find(steps(ref.path)).Position}
	case w.Object.Spec.Rows != nil && w.Object.Spec.Rows.CSV != "":
		return w.origin.find(steps("spec.rows.csv"))
	}
	return w.origin.find(steps("spec.rows.yaml"))
}

// findKey is where the value of a key is. Base64 has no lines of its own.
func (s *source) findKey(key string) (found place) {
	for _, field := range []string{"stringData", "data", "binaryData"} {
		found = s.origin.findText([]string{field, key}, s.data[key])
		if found.depth == 2 && found.value != string(s.data[key]) {
			found.textLine = 0
		}
		if found.depth == 2 || found.textLine > 0 {
			break
		}
	}
	return found
}
