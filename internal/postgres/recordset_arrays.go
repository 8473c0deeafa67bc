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

func (f factored) fitsArrays() bool {
	for _, i := range f.varying {
		c := f.batch[0].cells[i]
		var fits func(text string) bool
		switch outermost := c.column.Layers[0]; {
		case c.column.carrier() == "text", outermost.Kind == enumType:
		case outermost.Builtin == "varchar":
			fits = func(text string) bool { return !outermost.shorterThan(len(text)) }
		case outermost.Builtin == "numeric" && outermost.Modifier >= 0:
			// Before it is rounded, a number may have more digits than the type can hold.
			fits = func(text string) bool { return len(text) <= maxNumericDigits && !strings.ContainsAny(text, "eE") }
		case !slices.Contains(castsAsParsed, outermost.Builtin):
			return false
		}
		if fits != nil && slices.ContainsFunc(f.batch, func(r record) bool { return !fits(r.cells[i].text) }) {
			return false
		}
	}
	return true
}

// asArrays is SQL for a relation of values that fit arrays.
func (f factored) asArrays(p *parameters, numbered bool) string {
	b := f.batch
	selected, source := f.commonFields(p)
	if source != "" {
		source = " FROM " + source
	}
	add := func(name, kind, suffix, array string) {
		selected = append(selected, fmt.Sprintf("pg_catalog.unnest(%s::%s[])%s AS %s", array, kind, suffix, name))
	}
	if b[0].address != (address{}) {
		keys := p.add(textArray(b, func(r record) string { return r.address.rowKey }))
		add("row_key", "text", "::text[]", keys)
		if slices.ContainsFunc(b, func(r record) bool { return r.address.matchKey != r.address.rowKey }) {
			keys = p.add(textArray(b, func(r record) string { return r.address.matchKey }))
		}
		add("match_key", "text", "::text[]", keys)
	}
	for _, i := range f.varying {
		c := b[0].cells[i].column
		kind, cast, collate := c.transit()
		add(c.field(), kind, cast+collate, p.add(arrayOf(b, func(r record) sql.NullString {
			return sql.NullString{String: r.cells[i].text, Valid: !r.cells[i].null}
		})))
	}
	switch {
	case numbered && !b.consecutive():
		add("n", "int4", "", p.add(textArray(b, func(r record) string { return strconv.Itoa(r.n) })))
	case numbered, len(f.varying) == 0:
		// Where all values are common, this alone makes a row for each record.
		selected = append(selected, fmt.Sprintf("pg_catalog.generate_series(%d, %d) AS n", b[0].n, b[0].n+len(b)-1))
	}
	return "(SELECT " + commas(selected) + source + ")"
}
