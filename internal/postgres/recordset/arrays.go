package recordset

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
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
	// An array spells out every absent cell, where JSON leaves it out.
	if slices.ContainsFunc(f.Batch, func(r Record) bool { return 2*len(r.Cells) < len(f.fields) }) {
		return false
	}
	for _, i := range f.varying {
		c := f.fields[i]
		var fits func(text string) bool
		switch outermost := c.Column.Layers[0]; {
		case c.Column.Carrier() == "text", outermost.Kind == catalog.EnumType:
		case outermost.Builtin == "varchar":
			fits = func(text string) bool { return !outermost.ShorterThan(len(text)) }
		case outermost.Builtin == "numeric" && outermost.Modifier >= 0:
			// Before it is rounded, a number may have more digits than the type can hold.
			fits = func(text string) bool { return len(text) <= maxNumericDigits && !strings.ContainsAny(text, "eE") }
		case !slices.Contains(castsAsParsed, outermost.Builtin):
			return false
		}
		if fits != nil && slices.ContainsFunc(f.Batch, func(r Record) bool { return !fits(r.cell(f.fields, i).Text) }) {
			return false
		}
	}
	return true
}

// asArrays is SQL for a relation of values that fit arrays.
func (f factored) asArrays(p *parameters, numbered bool) string {
	b := f.Batch
	selected, source := f.commonFields(p)
	if source != "" {
		source = " FROM " + source
	}
	add := func(name, kind, suffix, array string) {
		selected = append(selected, fmt.Sprintf("pg_catalog.unnest(%s::%s[])%s AS %s", array, kind, suffix, name))
	}
	if b[0].Address != (Address{}) {
		keys := p.add(sqltext.TextArray(b, func(r Record) string { return r.Address.RowKey }))
		add("row_key", "text", "::text[]", keys)
		if slices.ContainsFunc(b, func(r Record) bool { return r.Address.MatchKey != r.Address.RowKey }) {
			keys = p.add(sqltext.TextArray(b, func(r Record) string { return r.Address.MatchKey }))
		}
		add("match_key", "text", "::text[]", keys)
	}
	for _, i := range f.varying {
		c := f.fields[i]
		kind, cast, collate := c.Transit()
		add(c.Column.Field(), kind, cast+collate, p.add(sqltext.ArrayOf(b, func(r Record) sql.NullString {
			value := r.cell(f.fields, i)
			return sql.NullString{String: value.Text, Valid: !value.Null}
		})))
	}
	switch {
	case numbered && !b.consecutive():
		add("n", "int4", "", p.add(sqltext.TextArray(b, func(r Record) string { return strconv.Itoa(r.N) })))
	case numbered, len(f.varying) == 0:
		// Where all values are common, this alone makes a row for each record.
		selected = append(selected, fmt.Sprintf("pg_catalog.generate_series(%d, %d) AS n", b[0].N, b[0].N+len(b)-1))
	}
	return "(SELECT " + sqltext.Commas(selected) + source + ")"
}
