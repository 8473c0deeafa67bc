package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// This file is about CSV without a header line.

// headerlessLayouts returns a layout for each delimiter that splits the first row, the widest in front.
func headerlessLayouts(start csvScanner, candidates string, names []string) ([]csvLayout, error) {
	header := csvRecord{line: givenHeaderLine}
	for _, name := range names {
		header.cells = append(header.cells, csvCell{text: name})
	}
	if len(names) == 1 {
		// As below a header line of one name, other delimiters are part of the value.
		candidates = candidates[:1]
	}
	var layouts []csvLayout
	for _, start.delimiter = range []byte(candidates) {
		// An error in the first row comes again when the table is read.
		probe := start
		first, err := probe.next(nil)
		if errors.Is(err, io.EOF) {
			return nil, errBlank
		}
		layouts = append(layouts, csvLayout{header: header, model: first, body: start})
	}
	slices.SortStableFunc(layouts, func(a, b csvLayout) int { return cmp.Compare(len(b.model.cells), len(a.model.cells)) })
	return layouts, nil
}

// looksLikeTitle is true for words in the first of several cells, as a spreadsheet saves a title.
func looksLikeTitle(r csvRecord) bool {
	first, rest := r.cells[0], r.cells[1:]
	return len(rest) > 0 && !first.quoted && strings.ContainsFunc(first.text, unicode.IsLetter) &&
		!slices.ContainsFunc(rest, func(c csvCell) bool { return !c.blank() })
}

func (l csvLayout) headerGiven() bool { return l.header.line == givenHeaderLine }

func (l csvLayout) headerName() string {
	if l.headerGiven() {
		return "rows.header"
	}
	return fmt.Sprintf("the header on line %d", l.header.line)
}

// orNoHeader completes an error that a first row would cause if it were taken for the header.
func (l csvLayout) orNoHeader(err error) error {
	if l.headerGiven() {
		return err
	}
	return fmt.Errorf("%w. If the file has no header line, name its fields in rows.header", err)
}
