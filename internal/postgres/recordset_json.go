package postgres

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// asJSON is SQL for a relation of values of any type.
func (f factored) asJSON(p *parameters, numbered bool) string {
	counted := numbered && f.consecutive()
	selected, defined := fields(mapped(f.varying, func(i int) cell { return f.batch[0].cells[i] }))
	defined = append(defined, "n int4")
	if f.batch[0].address != (address{}) {
		selected, defined = append(selected, "row_key", "match_key"), append(defined, "row_key text[]", "match_key text[]")
	}
	source := fmt.Sprintf("pg_catalog.json_to_recordset(%s) AS (%s)", f.payload(p, numbered && !counted), commas(defined))
	common, commonSource := f.commonFields(p)
	if selected = append(selected, common...); commonSource != "" {
		commonSource = ", " + commonSource
	}
	if !numbered {
		return fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s) AS r%s)", commas(selected), source, commonSource)
	}
	number, start := "n", 1
	if counted {
		number, start = "generate_series AS n", f.batch[0].n
	}
	// The planner takes json_to_recordset's result for a hundred rows, and would join accordingly: the series raises
	// that estimate to the true size, and the LIMIT lowers it.
	return fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s, pg_catalog.generate_series(%d, %d)) AS r%s LIMIT %d)",
		commas(append(selected, number)), source, start, start+len(f.batch)-1, commonSource, len(f.batch))
}

// fields has json_to_record or json_to_recordset hand each text to the input function of the column's full type, which
// raises an error where a cast would truncate.
func fields(cells []cell) (selected, defined []string) {
	for _, c := range cells {
		field := c.column.field()
		kind, cast, collate := c.column.transit()
		selected, defined = append(selected, field+cast+" AS "+field), append(defined, field+" "+kind+collate)
	}
	return selected, defined
}

// commonFields is SQL for the common values, and for the one row that they come from. Both are empty if there are none.
func (f factored) commonFields(p *parameters) (selected []string, source string) {
	if len(f.common) == 0 {
		return nil, ""
	}
	selected, defined := fields(f.common)
	doc := jsonDocument{parameters: p}
	var members []byte
	for _, c := range f.common {
		members = doc.appendCell(members, c)
	}
	doc.writeObject(members)
	return selected, fmt.Sprintf("pg_catalog.json_to_record(%s) AS common(%s)", doc.sql(), commas(defined))
}

// payload is SQL for a JSON array of the records.
func (f factored) payload(p *parameters, numbered bool) string {
	// The first records tell how much room the rest will need.
	const sampleRecords = 256
	doc := jsonDocument{parameters: p}
	var members []byte
	_ = doc.WriteByte('[')
	for n, r := range f.batch {
		if n == sampleRecords {
			doc.Grow(min(doc.Len()/n*len(f.batch)*5/4, 8*inlineBytes))
		}
		if n > 0 {
			_ = doc.WriteByte(',')
		}
		members = members[:0]
		if numbered {
			members = strconv.AppendInt(append(members, `,"n":`...), int64(r.n), 10)
		}
		if r.address != (address{}) {
			members = appendJSON(append(members, `,"row_key":`...), r.address.rowKey)
			members = appendJSON(append(members, `,"match_key":`...), r.address.matchKey)
		}
		for _, i := range f.varying {
			members = doc.appendCell(members, r.cells[i])
		}
		doc.writeObject(members)
	}
	_ = doc.WriteByte(']')
	return doc.sql()
}

// jsonDocument is a JSON parameter in the making. If it refers to separate texts, it is a template for the server's format().
type jsonDocument struct {
	strings.Builder
	parameters *parameters
	// filling is SQL for the template's arguments, and places has their numbers by text.
	filling []string
	places  map[string]int
}

// writeObject takes members that each start with a comma.
func (d *jsonDocument) writeObject(members []byte) {
	_ = d.WriteByte('{')
	_, _ = d.Write(bytes.TrimPrefix(members, []byte(",")))
	_ = d.WriteByte('}')
}

func (d *jsonDocument) appendCell(members []byte, c cell) []byte {
	if c.null {
		return members
	}
	members = append(strconv.AppendInt(append(members, `,"c`...), int64(c.column.Number), 10), `":`...)
	_, separate := d.parameters.separate[c.text]
	if !separate {
		return appendJSON(members, c.text)
	}
	if d.places == nil {
		d.places = map[string]int{}
	}
	if d.places[c.text] == 0 {
		d.filling = append(d.filling, d.parameters.quoted(c.text))
		d.places[c.text] = len(d.filling)
	}
	return fmt.Appendf(members, "%%%d$s", d.places[c.text])
}

// sql adds the finished document to the parameters, and returns an expression of type json for it.
func (d *jsonDocument) sql() string {
	text := d.parameters.add(d.String())
	if len(d.filling) == 0 {
		return text + "::json"
	}
	return fmt.Sprintf("pg_catalog.format(%s::text, VARIADIC ARRAY[%s])::json", text, commas(d.filling))
}

// appendJSON quotes text byte for byte; encoding/json would replace invalid UTF-8 rather than let it be refused.
// It escapes the percent sign too, which format() would act on.
func appendJSON(out []byte, text string) []byte {
	out, start := append(out, '"'), 0
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"' || b == '\\':
			out, start = append(append(out, text[start:i]...), '\\'), i
		case b < ' ' || b == '%':
			out, start = fmt.Appendf(append(out, text[start:i]...), `\u%04x`, b), i+1
		}
	}
	return append(append(out, text[start:]...), '"')
}
