package postgres

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// manyRows is where a pass's time goes to its rows rather than to its round trips.
const manyRows = 1000

// meanwhile starts work on so many rows now if they are many, so that it is done while the caller waits for the server.
// The result waits for it, or does it. The work must not use the session.
func meanwhile[A, B any](rows int, work func() (A, B)) func() (A, B) {
	result := sync.OnceValues(work)
	if rows >= manyRows {
		go func() {
			// A panic comes again in the caller, where it ends the pass and not the operator.
			defer func() { _ = recover() }()
			_, _ = result()
		}()
	}
	return result
}

// firstPlan plans all the rows, and spares a large declaration what work it can.
func (p *pass) firstPlan(ctx context.Context) (*plan, error) {
	if len(p.rows) < manyRows {
		return p.plan(ctx, p.rows)
	}
	if err := p.allowWorkMemory(); err != nil {
		return nil, err
	}
	// A writer that keeps failing is careful, and so does not keep the table's other writers waiting at every retry.
	if !p.exists() || p.holdings.holding() || p.request.Observe || p.careful {
		return p.plan(ctx, p.rows)
	}
	// Planning a first write twice would cost more than holding the turn while it is confirmed.
	if err := p.takeTableTurn(); err != nil {
		return nil, err
	}
	var err error
	if p.insertParsesAllFirst() {
		if p.allNew, err = p.noneStored(); err != nil {
			return nil, err
		}
	}
	plan, err := p.plan(ctx, p.rows)
	if p.allNew && is[*Error](err) {
		// A retry would come upon a bad value first, and must not say something else.
		return nil, errHasty
	}
	p.allNew = false
	return plan, err
}

// noneStored looks for the rows by their keys alone, which is quicker than a comparison, and not at all in an empty table.
func (p *pass) noneStored() (none bool, err error) {
	if err := p.scan(raw("SELECT NOT EXISTS (SELECT FROM "+p.table.only()+")"), &none); err != nil || none {
		return none, err
	}
	m := matcher{table: p.table, key: p.key}
	for _, b := range batches(m.records(p.rows), p.key) {
		// For EXISTS the planner would bet on an early match, with a loop over both if the key has no index.
		query := fmt.Sprintf("SELECT count(*) = 0 FROM (SELECT FROM d JOIN %s LIMIT %d) AS found", m.joined(b), len(b))
		err = p.attemptRead(func() error { return p.scan(b.statement(query), &none) })
		if err != nil || !none {
			return false, err
		}
	}
	return true, nil
}

// insertParsesAllFirst says that the insert would refuse a bad value before it draws from a sequence, as a match does.
func (p *pass) insertParsesAllFirst() bool {
	cells := p.rows[0].cells
	alike := func(a, b cell) bool { return a.column == b.column && a.generator == b.generator }
	return !p.table.HasTriggers && len(p.lookups) == 0 &&
		!slices.ContainsFunc(cells, func(c cell) bool { return c.column.carrier() != "" }) &&
		!slices.ContainsFunc(p.rows, func(r *row) bool { return !slices.EqualFunc(r.cells, cells, alike) })
}

// allowWorkMemory keeps the server from spilling a large declaration to disk.
func (s *session) allowWorkMemory() error {
	_, err := s.exec(raw(`SELECT pg_catalog.set_config('work_mem', $1, true)
		WHERE pg_catalog.pg_size_bytes(current_setting('work_mem')) < pg_catalog.pg_size_bytes($1)`, "16MB"))
	return err
}
