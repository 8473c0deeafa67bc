package postgres

import (
	"fmt"
	"slices"
)

func (p *pass) updates(steps []*step, keys *foreignKeys) *write {
	all := make([]record, len(steps))
	for n, st := range steps {
		all[n] = record{n: n, row: st.row, cells: p.assignments(st), address: p.view.address(st.stored)}
	}
	guarded := guard{table: p.table}
	if p.request.Deletion != Cascade {
		guarded.keys = mayActOnUpdate(p.table, keys, all)
	}
	return &write{
		table: p.table, action: ActionUpdate, records: all, name: p.nameRecord,
		referring: filtered(keys.children, func(k *foreignKey) bool {
			return changesAny(steps, k.ParentColumns) || !k.selfReferring()
		}),
		try: func(part []record) error {
			pinned := guarded
			if p.table.HasTriggers || len(guarded.keys) > 0 {
				var err error
				if pinned, err = guarded.pin(p.session, part, p.view.by); err != nil {
					return err
				}
			}
			return pinned.watch(p.session, func() (int, error) { return p.update(part) })
		},
	}
}

// assignments has every enforced column, changed or not: a trigger that hashes a column would otherwise hash the
// stored hash. Keys are the exception, so that an update does not look like one of the key.
func (p *pass) assignments(st *step) []cell {
	return filtered(st.row.cells, func(c cell) bool {
		if slices.Contains(p.key, c.column) || slices.Contains(p.view.by.identity, c.column) || c.column.AlwaysIdentity {
			return slices.Contains(st.changed, c.column)
		}
		return c.enforced() || c.generator == WriteTime && !c.insertOnly
	})
}

// update lets a trigger skip a row, which readBack then reports. It cannot be a race: such rows are pinned.
func (p *pass) update(all []record) (updated int, err error) {
	for _, b := range batches(all, nil) {
		set := mapped(b[0].cells, func(c cell) string { return quote(c.column.Name) + " = " + c.value() })
		n, err := p.exec(b.onTable(fmt.Sprintf("UPDATE %s AS t SET %s FROM d WHERE %s", p.table.only(), commas(set), p.view.by.join())))
		if err != nil {
			return 0, err
		}
		if n > len(b) || n < len(b) && !p.table.HasTriggers {
			return 0, errRaced
		}
		updated += n
	}
	return updated, nil
}

func changesAny(steps []*step, names []string) bool {
	return slices.ContainsFunc(steps, func(st *step) bool {
		return slices.ContainsFunc(st.changed, func(c *column) bool { return slices.Contains(names, c.Name) })
	})
}
