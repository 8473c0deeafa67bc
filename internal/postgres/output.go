package postgres

import (
	"encoding/json"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

// OutputRow is a declared row's stored values, in the order of Output.Columns.
type OutputRow []OutputValue

// OutputValue is one stored value in two forms.
type OutputValue struct {
	// Text is as psql prints it, with true and false spelled out. It is empty for NULL.
	Text string
	JSON json.RawMessage
}

// OutputTooLarge is the failure of an output that does not fit.
func OutputTooLarge() *fault.Error {
	return fault.New(v1.ReasonOutputTooLarge,
		"the output is larger than the 1 MiB that a Secret or ConfigMap holds; name fewer columns in output.columns")
}

func readOutput(s Reader, b *binding, resolved []*row) ([]OutputRow, error) {
	m := matcher{table: b.table, key: b.key}
	for _, c := range b.output {
		text := "pg_catalog.format('%s', " + c.stored() + ")"
		if c.base().Builtin == "bool" {
			text = asText(c.stored())
		}
		// The application may have put anything there, so nothing is read far past the limit.
		m.reads = append(m.reads, "left("+text+", 1048577)", "left(pg_catalog.to_json("+c.stored()+")::text, 1048577)")
	}
	output, size := make([]OutputRow, len(resolved)), 0
	err := m.each(s, resolved, func(n int, stored *storedRow) error {
		if output[n] != nil {
			return errRaced
		}
		for i := range b.output {
			value := OutputValue{Text: stored.values[2*i].String, JSON: json.RawMessage("null")}
			if stored.values[2*i+1].Valid {
				value.JSON = json.RawMessage(stored.values[2*i+1].String)
			}
			if size += max(len(value.Text), len(value.JSON)); size > MaxOutputBytes {
				return OutputTooLarge()
			}
			output[n] = append(output[n], value)
		}
		return nil
	})
	for _, values := range output {
		if err == nil && values == nil {
			return nil, errRaced
		}
	}
	return output, err
}
