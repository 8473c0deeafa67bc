package postgres

import (
	"context"
	"slices"
	"sync"
)

// manyRows is where a pass's time goes to its rows rather than to its round trips.
const manyRows = 1000

// bindMeanwhile starts on a large declaration while the caller reads its claims, which takes about as long.
func bindMeanwhile(t *table, d Declaration) func() (*binding, error) {
	bound := sync.OnceValues(func() (*binding, error) { return bind(t, d) })
	if t != nil && d.Document != nil && len(d.Document.Rows) >= manyRows {
		go func() {
			// A panic comes again in the caller, where it ends the pass and not the operator.
			defer func() { _ = recover() }()
			_, _ = bound()
		}()
	}
	return bound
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
	none = true
	err = matcher{table: p.table, key: p.key}.each(p.session, p.rows, func(int, *storedRow) error {
		none = false
		return nil
	})
	return none, err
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
