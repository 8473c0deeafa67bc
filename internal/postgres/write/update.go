package write

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

func (t Target) updates(tx *session.Tx, changes []*Row, keys *catalog.ForeignKeys) *Write {
	all := make([]recordset.Record, len(changes))
	for n, c := range changes {
		all[n] = recordset.Record{N: n, Row: c.Row, Cells: t.assignments(c), Address: c.At}
	}
	guarded := guard{table: t.Table}
	if !t.Cascade {
		guarded.keys = mayActOnUpdate(t.Table, keys, all)
	}
	return &Write{
		table: t.Table, action: updating, records: all, name: t.name,
		referring: lists.Filter(keys.Children,
			func(k *catalog.ForeignKey) bool { return changesAny(changes, k.ParentColumns) || !k.SelfReferring() }),
		try: func(part []recordset.Record) (err error) {
			pinned := guarded
			if t.Table.HasTriggers || len(guarded.keys) > 0 {
				if pinned, err = guarded.pin(tx, part, t.By); err != nil {
					return err
				}
			}
			return pinned.watch(tx, func() (int, error) { return t.update(tx, part, changes) })
		},
	}
}

// assignments leaves out keys that have not changed, so that an update does not look like one of the key.
func (t Target) assignments(change *Row) []declared.Cell {
	return lists.Filter(change.Row.Cells, func(c declared.Cell) bool {
		if slices.Contains(t.By.Key, c.Column) || slices.Contains(t.By.Identity, c.Column) || c.Column.AlwaysIdentity {
			return slices.Contains(change.Changed, c.Column)
		}
		return c.SetOnUpdate()
	})
}

// update lets a trigger skip a row, which shows when it is read back. It cannot be a race: such rows are pinned.
func (t Target) update(tx *session.Tx, all []recordset.Record, changes []*Row) (updated int, err error) {
	for _, b := range recordset.Batches(all, nil) {
		set := lists.Map(b[0].Cells, func(c declared.Cell) string { return sqltext.Quote(c.Column.Name) + " = " + c.Value() })
		text := fmt.Sprintf("UPDATE %s AS t SET %s FROM d WHERE %s RETURNING d.n, %s",
			t.Table.Only(), sqltext.Commas(set), t.By.Join(), recordset.SelectList(t.Returning))
		written := 0
		err := recordset.ReadStored(tx, b.OnTable(text), t.Returning, func(n int, stored *recordset.Stored) {
			changes[n].Result = stored
			written++
		})
		if err != nil {
			return 0, err
		}
		if written > len(b) || written < len(b) && !t.Table.HasTriggers {
			return 0, session.ErrRaced
		}
		updated += written
	}
	return updated, nil
}

func changesAny(changes []*Row, names []string) bool {
	return slices.ContainsFunc(changes, func(change *Row) bool {
		return slices.ContainsFunc(change.Changed, func(c *catalog.Column) bool { return slices.Contains(names, c.Name) })
	})
}
