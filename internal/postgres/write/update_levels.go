package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// One UPDATE visits its rows in whichever order its plan has. So each level gets an UPDATE of its own. To save round trips
// many of those share a statement, as WITH queries, which the server runs in the order in which their results are read.

// updatesPerStatement is about where the time to plan a statement begins to grow faster than its size.
const updatesPerStatement = 50

// updateLevels never splits a level, since its rows may refer to each other and foreign keys are checked at a statement's end.
func (t Target) updateLevels(tx *session.Tx, levels [][]recordset.Record, changes []*Row, updated *int) {
	var batches []recordset.Batch
	for i, level := range levels {
		batches = append(batches, recordset.Batches(level, nil)...)
		if len(batches) < updatesPerStatement && i < len(levels)-1 {
			continue
		}
		statement, sent := t.levelsStatement(batches)
		t.queueUpdate(tx, statement, len(sent), func(n int) *Row { return changes[sent[n].N] }, updated)
		batches = nil
	}
}

// levelsStatement updates the batches in turn. The first column of its result is a record's place in sent.
func (t Target) levelsStatement(batches []recordset.Batch) (_ session.Statement, sent recordset.Batch) {
	shapes := recordset.Batches(slices.Concat(batches...), nil)
	parts, args := numberedSources(shapes)
	// A source is the records of one shape. next is the place of the first one that no UPDATE has taken yet.
	type source struct{ number, next int }
	sources := map[string]*source{}
	for i, b := range shapes {
		sources[string(b[0].Shape(nil, nil))] = &source{i, len(sent)}
		sent = append(sent, b...)
	}
	var results []string
	for i, b := range batches {
		from := sources[string(b[0].Shape(nil, nil))]
		parts = append(parts, fmt.Sprintf(
			"u%d AS (UPDATE %s AS t SET %s FROM d%d AS d WHERE d.place BETWEEN %d AND %d AND %s RETURNING d.place, %s)",
			i, t.Table.Only(), setList(b), from.number, from.next, from.next+len(b)-1, t.By.Join(), recordset.SelectList(t.Returning)))
		results, from.next = append(results, fmt.Sprintf("TABLE u%d", i)), from.next+len(b)
	}
	text := "WITH " + sqltext.Commas(parts) + " " + strings.Join(results, " UNION ALL ")
	if len(shapes) == 1 && len(sent) == updatesPerStatement && len(batches) == len(sent) {
		// A long shift sends this same text again and again.
		return session.Cached(text, args...), sent
	}
	return session.Raw(text, args...), sent
}

// numberedSources is SQL for WITH queries d0, d1 and so on, one for each batch. Column place numbers all their records from 0.
func numberedSources(batches []recordset.Batch) (parts []string, args []any) {
	relations, args := recordset.Relations(batches)
	start := 0
	for i, b := range batches {
		parts = append(parts, fmt.Sprintf("d%d AS MATERIALIZED (SELECT pg_catalog.row_number() OVER () + %d AS place, * FROM %s AS d)",
			i, start-1, relations[i]))
		start += len(b)
	}
	return parts, args
}
