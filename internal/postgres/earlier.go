package postgres

import (
	"context"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/lookup"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// This file lets several writers be planned one after another, with nothing written in between.

// Tables are those that a request touches, each as the OID of its partition tree's root.
type Tables struct {
	Written uint32
	// LookedUp are all that its lookups read. Their writers have to be planned first.
	LookedUp []uint32
}

// TablesOf reads only the catalog, and ignores the request's rows.
func TablesOf(ctx context.Context, db session.Database, request Request) (tables Tables, err error) {
	err = db.Run(ctx, request.Table.String(), request.options(true), func(tx *session.Tx) error {
		t, err := catalog.Find(tx, request.Table, request.Tables)
		if err != nil {
			return err
		}
		binding, err := declared.Bind(t, declared.Declaration{Lookups: request.Lookups, Document: &declared.Document{}})
		if err != nil {
			return err
		}
		lookups, err := lookup.Prepare(tx, catalog.Cache{t.OID: t}, binding, request.Tables)
		tables = Tables{Written: t.Root}
		for _, l := range lookups {
			tables.LookedUp = append(tables.LookedUp, lists.Map(l.Tables(), func(t *catalog.Table) uint32 { return t.Root })...)
		}
		return err
	})
	slices.Sort(tables.LookedUp)
	tables.LookedUp = slices.Compact(tables.LookedUp)
	return tables, err
}

// earlier is what the earlier plans do to the tables that the lookups read. A sync that writes goes by stored rows alone.
func (s *snapshot) earlier() (all []lookup.Planned) {
	if !s.request.Observe {
		return nil
	}
	isRead := func(t *catalog.Table) bool {
		return slices.ContainsFunc(s.parents, func(l *lookup.Lookup) bool {
			return slices.ContainsFunc(l.Tables(), func(read *catalog.Table) bool { return read.Root == t.Root })
		})
	}
	for _, plan := range s.request.Earlier {
		if len(plan.steps) > 0 && isRead(plan.table) {
			all = append(all, plan.written())
		}
		for _, set := range plan.pruned() {
			if !isRead(set.Table) {
				continue
			}
			pruned := lookup.Planned{Table: set.Table, By: set.By}
			if set.Retiring() {
				for _, r := range set.Updates() {
					pruned.Written = append(pruned.Written, lookup.PlannedRow{Row: r.Row, At: r.At, Changed: r.Changed})
				}
			} else {
				pruned.Deleted = lists.Map(set.Records, func(r recordset.Record) recordset.Address { return r.Address })
			}
			all = append(all, pruned)
		}
	}
	return all
}

// written are the plan's inserts and updates.
func (p *Plan) written() lookup.Planned {
	return lookup.Planned{Table: p.table, By: p.index.By, Written: lists.Map(lists.Filter(p.steps, (*step).writes),
		func(st *step) lookup.PlannedRow {
			r := lookup.PlannedRow{Row: st.row, Wait: st.wait}
			if st.stored != nil {
				r.At, r.Changed = p.index.Address(st.stored), st.changed
			}
			return r
		})}
}

// checkDistinct refuses two steps with one key, also if part of it waits for an earlier plan.
func (p *planner) checkDistinct(steps []*step) error {
	var keyed, open []*declared.Row
	waits := lookup.Waits{}
	for _, st := range steps {
		if st.wait == nil || st.row.Has(p.Key) {
			keyed = append(keyed, st.row)
		} else {
			open, waits[st.row] = append(open, st.row), st.wait
		}
	}
	if err := recordset.CheckDistinct(p.db, keyed, p.Key); err != nil {
		return err
	}
	return waits.CheckNew(p.db, open, p.Key)
}
