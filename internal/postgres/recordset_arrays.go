package postgres

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An array for each column takes the server less than half as long to read as JSON. But an array gets its column's
// length or precision by a cast, which may truncate or misread where the type's own parser would not.

// castsAsParsed are the types for which the two agree.
var castsAsParsed = []string{
	"bool", "bytea", "date", "float4", "float8", "inet", "int2", "int4", "int8", "numeric", "text", "time", "timestamp", "timestamptz", "uuid",
}

// maxNumericDigits is what a numeric holds after the point.
const maxNumericDigits = 16383

func (b batch) fitsArrays() bool {
	for i, c := range b[0].cells {
		var fits func(text string) bool
		switch outermost := c.column.Layers[0]; {
		case c.generator != NotGenerated, c.column.carrier() == "text", outermost.Kind == enumType:
		case outermost.Builtin == "varchar":
			fits = func(text string) bool { return !outermost.shorterThan(len(text)) }
		case outermost.Builtin == "numeric" && outermost.Modifier >= 0:
			// Before it is rounded, a number may have more digits than the type can hold.
			fits = func(text string) bool { return len(text) <= maxNumericDigits && !strings.ContainsAny(text, "eE") }
		case !slices.Contains(castsAsParsed, outermost.Builtin):
			return false
		}
		if fits != nil && slices.ContainsFunc(b, func(r record) bool { return !fits(r.cells[i].text) }) {
			return false
		}
	}
	return true
}

func (b batch) asArrays(numbered bool) statement {
	var selected []string
	var arrays []any
	add := func(name, kind, suffix, array string) {
		arrays = append(arrays, array)
		selected = append(selected, fmt.Sprintf("pg_catalog.unnest($%d::%s[])%s AS %s", len(arrays), kind, suffix, name))
	}
	if b[0].address != (address{}) {
		add("row_key", "text", "::text[]", textArray(b, func(r record) string { return r.address.rowKey }))
		add("match_key", "text", "::text[]", textArray(b, func(r record) string { return r.address.matchKey }))
	}
	for i, c := range b[0].cells {
		if c.generator != NotGenerated {
			continue
		}
		kind, cast, collate := c.column.transit()
		add(c.column.field(), kind, cast+collate, arrayOf(b, func(r record) sql.NullString {
			return sql.NullString{String: r.cells[i].text, Valid: !r.cells[i].null}
		}))
	}
	switch {
	case numbered && b.consecutive():
		selected = append(selected, fmt.Sprintf("pg_catalog.generate_series(%d, %d) AS n", b[0].n, b[0].n+len(b)-1))
	case numbered:
		add("n", "int4", "", textArray(b, func(r record) string { return strconv.Itoa(r.n) }))
	}
	return raw("(SELECT "+commas(selected)+")", arrays...)
}

func textArray[T any](items []T, text func(T) string) string {
	return arrayOf(items, func(item T) sql.NullString { return sql.NullString{String: text(item), Valid: true} })
}

// arrayOf is a parameter for an array. The driver's own encoder takes several times as long.
func arrayOf[T any](items []T, element func(T) sql.NullString) string {
	size := len("{}")
	for _, item := range items {
		size += len(element(item).String) + len(`"",`)
	}
	// Some room is left for escapes.
	literal := append(make([]byte, 0, size+size/4), '{')
	for _, item := range items {
		literal = appendElement(literal, element(item))
	}
	return string(append(literal, '}'))
}
