package rows

import (
	"errors"
	"io"
	"slices"
	"strings"
)

func parseCSV(text string, fields *selector) ([]Row, error) {
	if onlyComments(text) {
		return nil, errBlank
	}
	layouts, err := findLayouts(text, fields)
	if err != nil {
		return nil, err
	}
	var rows []Row
	var delimiter byte
	var failures []error
	for _, layout := range layouts {
		read, err := readTable(layout, fields)
		switch {
		case err != nil:
			failures = append(failures, err)
		case rows != nil:
			return nil, errorAt(layout.header.line, "the columns could be separated by %s or by %s; "+
				"quote the names that hold one, or add a first line of sep= and the separator",
				delimiterNames[delimiter], delimiterNames[layout.body.delimiter])
		default:
			rows, delimiter = read, layout.body.delimiter
		}
	}
	if rows == nil {
		return nil, failures[0]
	}
	return rows, nil
}

func onlyComments(text string) bool {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// csvTable reads the records below a header.
type csvTable struct {
	csvLayout
	fields *selector
	names  []string
	picks  []pick
	// named is the width without the unnamed columns at the end.
	named int
	// folded holds the names that are not blank, sorted, to know the header again.
	folded    []string
	allQuoted bool
	spacing   csvSpacing
	widths    csvWidths
}

func readTable(layout csvLayout, fields *selector) ([]Row, error) {
	t, err := newTable(layout, fields)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, 0, min(strings.Count(t.body.text, "\n"), maxRows))
	var buffer []csvCell
	var endsInTotals error
	for {
		record, err := t.body.next(buffer)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if buffer = record.cells; t.isEmptyRow(record) {
			continue
		}
		if len(rows) == maxRows {
			return nil, tooManyRows(record.line)
		}
		if (len(rows)+1)*len(t.picks) > maxCells {
			return nil, tooManyCells(record.line)
		}
		if err := t.check(record, len(rows) == 0); err != nil {
			return nil, err
		}
		if len(rows) > 1 {
			endsInTotals = totalsRow(record)
		}
		rows = append(rows, t.row(record))
	}
	if len(rows) == 0 {
		return nil, errorAt(t.header.line, "a header with no rows below it; "+
			"add rows or, to declare that there are none, write [] as YAML%s", t.titleHint())
	}
	if err := t.checkSurplus(); err != nil {
		return nil, err
	}
	if endsInTotals != nil {
		return nil, endsInTotals
	}
	return rows, nil
}

func newTable(layout csvLayout, fields *selector) (*csvTable, error) {
	t := &csvTable{csvLayout: layout, fields: fields, names: layout.header.names(), folded: foldedNames(layout.header)}
	for i, name := range t.names {
		if name != "" {
			t.named = i + 1
		}
	}
	if t.named == 0 {
		return nil, errorAt(t.header.line, "the header names no column; start the file with a line of column names")
	}
	t.allQuoted = !slices.ContainsFunc(t.header.cells[:t.named], func(c csvCell) bool { return !c.quoted })
	t.spacing = spacingOf(t.header)
	if err := t.checkTitles(); err != nil {
		return nil, err
	}
	var err error
	if t.picks, err = fields.picks(t.header.line, "column", t.names); err != nil {
		return nil, err
	}
	if missing := fields.missing(func(entry int) bool {
		return slices.ContainsFunc(t.picks, func(p pick) bool { return p.entry == entry })
	}); missing != "" {
		return nil, errorAt(t.header.line, "the header has no column for %s; "+
			"correct select or the header, and remove any lines above the header", missing)
	}
	return t, nil
}

// isEmptyRow knows the empty row of a program that quotes every cell.
func (t *csvTable) isEmptyRow(r csvRecord) bool {
	return t.allQuoted && len(t.folded) > 1 && !slices.ContainsFunc(r.cells, func(c csvCell) bool { return c.text != "" })
}

func (t *csvTable) check(r csvRecord, first bool) error {
	if err := t.checkIsData(r, first); err != nil {
		return err
	}
	if err := t.checkWidth(r, first); err != nil {
		return err
	}
	return t.spacing.strip(r)
}

func (t *csvTable) row(r csvRecord) Row {
	row := Row{Line: r.line, Cells: make([]Cell, len(t.picks))}
	for i, p := range t.picks {
		value := Value{Null: true}
		if cell := r.cells[p.field]; cell.quoted || cell.text != "" {
			value = t.fields.scalar(cell.text)
		}
		row.Cells[i] = Cell{Column: p.column, Value: value}
	}
	return row
}
