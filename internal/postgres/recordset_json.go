package postgres

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// asJSON sends values of any type, in the one numbered parameter.
func (b batch) asJSON(parameter int, numbered bool) statement {
	selected, source := b.fields(parameter)
	if !numbered {
		return raw(fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s) AS r)", commas(selected), source), b.payload(false))
	}
	number, start, counted := "n", 1, b.consecutive()
	if counted {
		number, start = "generate_series AS n", b[0].n
	}
	// The planner takes json_to_recordset's result for a hundred rows, and would join accordingly: the series raises
	// that estimate to the true size, and the LIMIT lowers it.
	return raw(fmt.Sprintf("(SELECT %s FROM ROWS FROM (%s, pg_catalog.generate_series(%d, %d)) AS r LIMIT %d)",
		commas(append(selected, number)), source, start, start+len(b)-1, len(b)), b.payload(!counted))
}

// fields has json_to_recordset hand each text to the input function of the column's full type, which raises an error
// where a cast would truncate.
func (b batch) fields(parameter int) (selected []string, source string) {
	defined := []string{"n int4"}
	if b[0].address != (address{}) {
		selected, defined = append(selected, "row_key", "match_key"), append(defined, "row_key text[]", "match_key text[]")
	}
	for _, c := range b[0].cells {
		if c.generator != NotGenerated {
			continue
		}
		field := c.column.field()
		kind, cast, collate := c.column.transit()
		selected, defined = append(selected, field+cast+" AS "+field), append(defined, field+" "+kind+collate)
	}
	return selected, fmt.Sprintf("pg_catalog.json_to_recordset($%d::json) AS (%s)", parameter, commas(defined))
}

func (b batch) payload(numbered bool) string {
	// The first records tell how much room the rest will need.
	const sampleRecords = 256
	var out strings.Builder
	var fields []byte
	out.WriteByte('[')
	for i, r := range b {
		if i == sampleRecords {
			out.Grow(min(out.Len()/i*len(b)*5/4, maxDeclaredBytes))
		}
		if i > 0 {
			out.WriteByte(',')
		}
		fields = r.appendFields(fields[:0], numbered)
		out.WriteByte('{')
		out.Write(bytes.TrimPrefix(fields, []byte(",")))
		out.WriteByte('}')
	}
	out.WriteByte(']')
	return out.String()
}

// appendFields puts a comma before each member of the record's JSON object.
func (r record) appendFields(out []byte, numbered bool) []byte {
	if numbered {
		out = strconv.AppendInt(append(out, `,"n":`...), int64(r.n), 10)
	}
	if r.address != (address{}) {
		out = appendJSON(append(out, `,"row_key":`...), r.address.rowKey)
		out = appendJSON(append(out, `,"match_key":`...), r.address.matchKey)
	}
	for _, c := range r.cells {
		if c.generator == NotGenerated && !c.null {
			out = strconv.AppendInt(append(out, `,"c`...), int64(c.column.Number), 10)
			out = appendJSON(append(out, `":`...), c.text)
		}
	}
	return out
}

// appendJSON quotes text byte for byte; encoding/json would replace invalid UTF-8 rather than let it be refused.
func appendJSON(out []byte, text string) []byte {
	out, start := append(out, '"'), 0
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"' || b == '\\':
			out, start = append(append(out, text[start:i]...), '\\'), i
		case b < ' ':
			out, start = fmt.Appendf(append(out, text[start:i]...), `\u%04x`, b), i+1
		}
	}
	return append(append(out, text[start:]...), '"')
}
