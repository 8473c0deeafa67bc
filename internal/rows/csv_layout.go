package rows

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	delimiters    = ",;\t|"
	maxTitleLines = 5
)

var (
	delimiterNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", '|': "pipes"}
	separatorLine  = regexp.MustCompile(`^"?(?i:sep)=([\t -!#-~])"?[,;\t ]*(?:\r\n|\r|\n|$)`)
)

// csvLayout is one way to read a file: a delimiter, and a line for the header.
type csvLayout struct {
	titles []csvRecord
	header csvRecord
	// model shows how the file quotes and spaces its cells. It is the header or, if the file has none, the first row.
	model csvRecord
	// body stands after the header.
	body csvScanner
}

// startOf returns a scanner that stands after any sep= line, and the delimiters to try.
func startOf(text, comment string) (start csvScanner, candidates string) {
	start, candidates = csvScanner{text: text, comment: comment, line: 1}, delimiters
	match := separatorLine.FindStringSubmatch(text)
	if match != nil {
		start.offset, start.line, candidates = len(match[0]), 2, match[1]
	}
	return start, candidates
}

// findLayouts returns the ways to read a file: one, unless several delimiters
// split the same header.
//
// The header is the first line with two names, so that only lines with a single
// cell can be passed over as titles. If the true header is passed over too, the
// values of a row become column names, which the table then does not have.
func findLayouts(start csvScanner, candidates string, fields *selector) ([]csvLayout, error) {
	var wide, confirmed []csvLayout
	var broken error
	for _, start.delimiter = range []byte(candidates) {
		layout, found, err := wideLayout(start)
		if found {
			wide = append(wide, layout)
			if layout.confirmed() {
				confirmed = append(confirmed, layout)
			}
		}
		// A quote that is wrong for this delimiter may be right for another.
		if err != nil && len(layout.header.cells) > 0 && len(layout.titles) == 0 && broken == nil {
			broken = err
		}
	}
	// A first line with two names is a header, unless another one proves it a title.
	untitled := slices.DeleteFunc(wide, func(l csvLayout) bool { return len(l.titles) > 0 })
	if broken != nil && len(untitled) == 0 {
		return nil, broken
	}
	narrow, err := narrowLayout(start, candidates)
	switch {
	case len(confirmed) > 0:
		confirmed = topmost(confirmed)
		if titleHolds := err == nil && len(confirmed[0].titles) > 0 && narrow.holds(fields); !titleHolds {
			return confirmed, nil
		}
		// What looked like a title has all that select asks for.
		if slices.ContainsFunc(confirmed, func(l csvLayout) bool { return l.holds(fields) }) {
			return nil, errorAt(narrow.header.line, "this line and line %d could both be the header; "+
				"remove this one if it is a title, or else quote the cells below it", confirmed[0].header.line)
		}
	case len(untitled) > 0:
		return topmost(untitled), nil
	}
	return []csvLayout{narrow}, err
}

// wideLayout looks for a header of two or more names.
func wideLayout(s csvScanner) (layout csvLayout, found bool, err error) {
	for len(layout.titles) <= maxTitleLines {
		if layout.header, err = s.next(nil); err != nil {
			return layout, false, err
		}
		if len(layout.header.filled()) > 1 {
			layout.model, layout.body = layout.header, s
			return layout, true, nil
		}
		layout.titles = append(layout.titles, layout.header)
	}
	return layout, false, nil
}

// narrowLayout takes the first line for a header with one name, which may have
// unnamed columns beside it.
func narrowLayout(start csvScanner, candidates string) (csvLayout, error) {
	read := func(delimiter byte) (csvLayout, error) {
		s := start
		s.delimiter = delimiter
		header, err := s.next(nil)
		if errors.Is(err, io.EOF) {
			err = errBlank
		}
		return csvLayout{header: header, model: header, body: s}, err
	}
	for _, delimiter := range []byte(candidates) {
		if layout, err := read(delimiter); errors.Is(err, errBlank) || err == nil && len(layout.header.cells) > 1 {
			return layout, err
		}
	}
	return read(candidates[0])
}

// confirmed reports whether the delimiter splits the line below the header too.
func (l csvLayout) confirmed() bool {
	record, err := l.body.next(nil)
	return errors.Is(err, io.EOF) || len(record.cells) > 1 || err != nil && len(record.cells) > 0
}

// holds reports whether there is a select, and the header has all that it names.
func (l csvLayout) holds(fields *selector) bool {
	if !fields.selects() {
		return false
	}
	picks, err := fields.picks(l.header.line, "column", l.header.names())
	return err != nil || len(picks) == len(fields.entries)
}

// topmost keeps the layouts whose header comes first, the widest in front.
func topmost(layouts []csvLayout) []csvLayout {
	top := slices.MinFunc(layouts, func(a, b csvLayout) int { return a.header.line - b.header.line }).header.line
	layouts = slices.DeleteFunc(layouts, func(l csvLayout) bool { return l.header.line != top })
	slices.SortStableFunc(layouts, func(a, b csvLayout) int { return len(b.header.cells) - len(a.header.cells) })
	return layouts
}

func trimName(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// names reads the record as a header.
func (r csvRecord) names() []string {
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		names[i] = trimName(cell.text)
	}
	return names
}

// filled returns the names that are not blank.
func (r csvRecord) filled() []string {
	return slices.DeleteFunc(r.names(), func(name string) bool { return name == "" })
}
