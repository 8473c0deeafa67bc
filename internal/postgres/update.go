package postgres

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

func (t writeTarget) updates(s *session, changes []*rowWrite, keys *foreignKeys) *write {
	all := make([]record, len(changes))
	for n, c := range changes {
		all[n] = record{n: n, row: c.row, cells: t.assignments(c), address: c.at}
	}
	guarded := guard{table: t.table}
	if !t.cascade {
		guarded.keys = mayActOnUpdate(t.table, keys, all)
	}
	return &write{
		table: t.table, action: updating, records: all, name: t.name,
		referring: lists.Filter(keys.children, func(k *foreignKey) bool { return changesAny(changes, k.ParentColumns) || !k.selfReferring() }),
		try: func(part []record) (err error) {
			pinned := guarded
			if t.table.HasTriggers || len(guarded.keys) > 0 {
				if pinned, err = guarded.pin(s, part, t.by); err != nil {
					return err
				}
			}
			return pinned.watch(s, func() (int, error) { return t.update(s, part, changes) })
		},
	}
}

// assignments leaves out keys that have not changed, so that an update does not look like one of the key.
func (t writeTarget) assignments(change *rowWrite) []cell {
	return lists.Filter(change.row.cells, func(c cell) bool {
		if slices.Contains(t.by.key, c.column) || slices.Contains(t.by.identity, c.column) || c.column.AlwaysIdentity {
			return slices.Contains(change.changed, c.column)
		}
		return c.setOnUpdate()
	})
}

// update lets a trigger skip a row, which shows when it is read back. It cannot be a race: such rows are pinned.
func (t writeTarget) update(s *session, all []record, changes []*rowWrite) (updated int, err error) {
	for _, b := range batches(all, nil) {
		set := lists.Map(b[0].cells, func(c cell) string { return quote(c.column.Name) + " = " + c.value() })
		text := fmt.Sprintf("UPDATE %s AS t SET %s FROM d WHERE %s RETURNING d.n, %s",
			t.table.only(), commas(set), t.by.join(), selectList(t.returning))
		written := 0
		err := readStored(s, b.onTable(text), t.returning, func(n int, stored *storedRow) {
			changes[n].result = stored
			written++
		})
		if err != nil {
			return 0, err
		}
		if written > len(b) || written < len(b) && !t.table.HasTriggers {
			return 0, errRaced
		}
		updated += written
	}
	return updated, nil
}

func changesAny(changes []*rowWrite, names []string) bool {
	return slices.ContainsFunc(changes, func(change *rowWrite) bool {
		return slices.ContainsFunc(change.changed, func(c *column) bool { return slices.Contains(names, c.Name) })
	})
}
