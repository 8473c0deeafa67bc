package postgres

import (
	"math"
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

var largestIntegers = map[string]int64{"int2": math.MaxInt16, "int4": math.MaxInt32, "int8": math.MaxInt64}

// standIns are values for the integer columns that an insert of the given cells leaves to a sequence. Each is the last that its
// sequence could hand out, and so is in nobody's way.
func standIns(s Reader, t *table, given []cell) ([]cell, error) {
	omitted := lists.Filter(t.Columns, func(c *column) bool { return find(given, c) == nil && largestIntegers[c.base().Builtin] > 0 })
	if len(omitted) == 0 {
		return nil, nil
	}
	sequences, err := records[sequence](s, sequenceQuery, t.OID, columnNames(omitted))
	var cells []cell
	for _, q := range sequences {
		c := t.column(q.Column)
		largest := largestIntegers[c.base().Builtin]
		value := min(q.Limit, largest)
		if q.Step < 0 {
			value = max(q.Lowest, -largest)
		}
		if find(cells, c) == nil {
			cells = append(cells, cell{column: c, text: strconv.FormatInt(value, 10)})
		}
	}
	return cells, err
}
