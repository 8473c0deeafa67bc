// Package rows turns YAML, JSON and CSV documents into rows of text.
//
// It knows nothing about column types: every scalar stays as it was typed, and
// PostgreSQL converts it. A document that could be read in two ways is refused.
package rows

import (
	"fmt"
	"path"
	"strings"
)

// Format is the syntax of a document.
type Format string

const (
	// YAML is a list of mappings in YAML or JSON.
	YAML Format = "YAML"
	// CSV is a header and records, separated by commas, semicolons, tabs or pipes.
	CSV Format = "CSV"
)

// FormatOf returns the format that the extension of a file name stands for.
func FormatOf(key string) (Format, bool) {
	switch strings.ToLower(path.Ext(key)) {
	case ".yaml", ".yml", ".json":
		return YAML, true
	case ".csv", ".tsv":
		return CSV, true
	}
	return "", false
}

// Selection takes the field From as the column To. An empty To keeps the name.
type Selection struct{ From, To string }

// Options say how to read a document.
type Options struct {
	Format Format
	// Select lists the fields to take. Empty takes them all.
	Select []Selection
	// NullValues are further spellings of NULL. They match a whole cell, quoted or not.
	NullValues []string
	// Secret keeps all text of the document, names included, out of errors.
	Secret bool
}

// Value is the content of a cell.
type Value struct {
	Null bool
	// Text is a scalar exactly as typed, or the JSON text of a mapping or sequence.
	Text string
	// Array is the PostgreSQL array literal of a sequence. It is empty for other
	// values, and for a sequence whose elements lie at different depths.
	Array string
}

// Cell is the value of one column.
type Cell struct {
	Column string
	Value  Value
}

// Row holds its cells in the order written.
type Row struct {
	// Line is where the row starts in the document, counted from 1.
	Line  int
	Cells []Cell
}

// Parse reads the rows of a document. Only the YAML document [] gives no rows
// and no error. No two cells of a row are read from names that differ only by
// case, unless Select asks for both.
func Parse(data []byte, o Options) ([]Row, error) {
	if o.Format != YAML && o.Format != CSV {
		return nil, fmt.Errorf("unknown format %q; use YAML or CSV", o.Format)
	}
	fields, err := newSelector(o)
	if err != nil {
		return nil, err
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	if start, line := skipBlankStart(text); strings.HasPrefix(start, "```") {
		return nil, errorAt(line, "a Markdown code fence; remove it and the one at the end")
	}
	if o.Format == CSV {
		return parseCSV(text, fields)
	}
	return parseYAML(text, fields)
}
