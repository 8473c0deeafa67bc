package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/hashing"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// run does work in a transaction. If that ends for lack of hashes, and the caller keeps no memory of them, they are computed
// here, with no transaction open, and it starts over.
func (r *Request) run(ctx context.Context, db session.Database, work func(*session.Tx) error) error {
	alone := r.Hashes == nil
	if alone {
		r.Hashes = &hashing.Memory{}
	}
	for {
		err := db.Run(ctx, r.Table.String(), r.options(r.Observe), work)
		if err == nil && !r.Observe {
			r.Hashes.Committed()
		}
		needed, lacking := errors.AsType[hashing.NeededError](err)
		if !lacking || !alone {
			return err
		}
		if err := needed.Do(ctx); err != nil {
			return err
		}
	}
}

// forgetOtherHashes keeps the memory of hashes as small as the declaration.
func (s *snapshot) forgetOtherHashes() {
	if len(s.Hashes.Columns) == 0 {
		return
	}
	declares := s.Hashes.IDs()
	s.request.Hashes.Keep(func(id hashing.ID) bool { return declares[id] })
}

// hashReads is SQL for two texts about each hashed column: the stored hash, and what a recordset.Difference has of it.
func (s *snapshot) hashReads() (reads []string) {
	for _, c := range s.Hashes.Columns {
		text := sqltext.AsText(c.Stored())
		reads = append(reads, fmt.Sprintf("left(%s, %d)", text, hashing.MaxStoredLength), recordset.DifferenceSum(c)+"::text")
	}
	return reads
}

// storedHash takes a row whose values end in those of hashReads. The hash is empty for NULL.
func (s *snapshot) storedHash(stored *recordset.Stored, c *catalog.Column) (hash string, sum int64) {
	values := stored.Values[len(stored.Values)-2*(len(s.Hashes.Columns)-slices.Index(s.Hashes.Columns, c)):]
	sum, _ = strconv.ParseInt(values[1].String, 10, 64)
	return values[0].String, sum
}

// asDeclared gives a plan rows of its own, where chooseValues may change their cells.
func (s *snapshot) asDeclared(rows []*declared.Row) []*declared.Row {
	if len(s.Hashes.Columns)+len(s.Merged) == 0 {
		return rows
	}
	return lists.Map(rows, func(r *declared.Row) *declared.Row {
		own := *r
		own.Cells = slices.Clone(r.Declared)
		return &own
	})
}

// chooseValues settles the cells whose value depends on what is stored: those of hashed and of merged columns.
// It computes no hash. If one is needed, it ends the transaction with a hashing.NeededError.
func (p *planner) chooseValues(steps []*step) error {
	if len(p.Hashes.Columns)+len(p.Merged) == 0 {
		return nil
	}
	work := p.request.Hashes.Begin(!p.request.Observe)
	for _, st := range steps {
		for i := range st.row.Cells {
			switch c := &st.row.Cells[i]; {
			case c.Generator == declared.Hash:
				if err := p.chooseHash(work, st, c); err != nil {
					return err
				}
			case st.stored == nil:
				*c = c.ForInsert()
			}
		}
	}
	if err := work.Needed(); err != nil {
		return session.CallerError{Err: err}
	}
	return nil
}

// chooseHash leaves the cell as it is if the stored hash is to stay, so that an update of other columns does not write it.
func (p *planner) chooseHash(work *hashing.Work, st *step, c *declared.Cell) error {
	value, difference, stored := p.Hashes.Of(c), recordset.Difference{Cell: c}, ""
	if st.stored != nil {
		if c.InsertOnly() {
			return nil
		}
		stored, difference.Stored = p.storedHash(st.stored, c.Column)
		if p.keepsRewritten(st.stored, difference, value) {
			return nil
		}
	}
	answer, err := work.Ask(value, stored)
	if errors.Is(err, hashing.ErrTooCostly) {
		// Replacing it would only have the application raise the cost again at the next login, and so on for ever.
		return fault.New(v1.ReasonInvalidValue, "%s: the stored hash in column %s costs more than the operator verifies; "+
			"lower the application's cost and blank the stored value, or list the column in insertOnly", st.row.Labelled(p.Key), c.Column)
	}
	if err != nil || answer.Verifies {
		return err
	}
	if answer.New != "" {
		*c = c.WithHash(answer.New)
	}
	if st.stored != nil {
		st.stored.Differs = append(st.stored.Differs, difference)
		slices.SortFunc(st.stored.Differs, func(a, b recordset.Difference) int { return catalog.ByNumber(a.Cell.Column, b.Cell.Column) })
	}
	return nil
}

// keepsRewritten says that the stored value is what a trigger made of the last hash. It then gives the row that very
// difference again, which chooseAction knows and passes over.
func (p *planner) keepsRewritten(stored *recordset.Stored, d recordset.Difference, value hashing.Value) bool {
	if len(p.request.Rewrites) == 0 {
		return false
	}
	d.Cell = new(d.Cell.WithHash(p.request.Hashes.LastMade(value)))
	known := p.request.Rewrites[p.fingerprint(stored, d)] != ""
	if known {
		stored.Differs = append(stored.Differs, d)
	}
	return known
}
