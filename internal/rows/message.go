package rows

import (
	"errors"
	"fmt"
	"strings"
)

var errBlank = errors.New("the source is blank or holds only comments; add rows or, to declare that there are none, write [] as YAML")

// givenHeaderLine stands for the line of a header that is in Options, not in the document.
const givenHeaderLine = 0

// lineError is a fault of one line.
type lineError struct {
	line    int
	message string
}

func (e lineError) Error() string {
	if e.line == givenHeaderLine {
		return "rows.header: " + e.message
	}
	return fmt.Sprintf("line %d: %s", e.line, e.message)
}

func errorAt(line int, format string, args ...any) error {
	return lineError{line, fmt.Sprintf(format, args...)}
}

func warningAt(line int, format string, args ...any) string {
	return errorAt(line, format, args...).Error()
}

// namer is the only way by which a name from the document reaches a message.
// Values never do.
type namer struct{ secret bool }

// name speaks of a column, field or key: by its name or, when that is secret
// or blank, by its place.
func (n namer) name(noun string, index int, name string) string {
	if n.secret || name == "" {
		return fmt.Sprintf("%s %d", noun, index+1)
	}
	if len(name) > maxNameBytes {
		name = strings.ToValidUTF8(name[:maxNameBytes], "") + "..."
	}
	return fmt.Sprintf("%s %q", noun, name)
}
