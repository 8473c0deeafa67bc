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
	underGuard := func(part []recordset.Record, update func(updated *int)) error {
		pinned := guarded
		if t.Table.HasTriggers || len(guarded.keys) > 0 {
			pinned = guarded.pin(tx, part, t.By)
		}
		return pinned.watch(tx, func(updated *int) error {
			update(updated)
			return nil
		})
	}
	return &Write{
		table: t.Table, action: updating, records: all, by: t.By, name: t.name, cascades: t.Cascade,
		referring: lists.Filter(keys.Children,
			func(k *catalog.ForeignKey) bool { return changesAny(changes, k.ParentColumns) || !k.SelfReferring() }),
		try: func(part []recordset.Record) error {
			return underGuard(part, func(updated *int) { t.update(tx, part, changes, updated) })
		},
		tryLevels: func(levels [][]recordset.Record) error {
			return underGuard(slices.Concat(levels...), func(updated *int) { t.updateLevels(tx, levels, changes, updated) })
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

func (t Target) update(tx *session.Tx, all []recordset.Record, changes []*Row, updated *int) {
	for _, b := range recordset.Batches(all, nil) {
		text := fmt.Sprintf("UPDATE %s AS t SET %s FROM d WHERE %s RETURNING d.n, %s",
			t.Table.Only(), setList(b), t.By.Join(), recordset.SelectList(t.Returning))
		t.queueUpdate(tx, b.OnTable(text), len(b), func(n int) *Row { return changes[n] }, updated)
	}
}

func setList(b recordset.Batch) string {
	return sqltext.Commas(lists.Map(b[0].Cells, func(c declared.Cell) string { return sqltext.Quote(c.Column.Name) + " = " + c.Value() }))
}

// queueUpdate lets a trigger skip a row, which shows when it is read back. It cannot be a race: such rows are pinned.
func (t Target) queueUpdate(tx *session.Tx, update session.Statement, rows int, numbered func(n int) *Row, updated *int) {
	written := 0
	recordset.QueueStored(tx, update, t.Returning, func(n int, stored *recordset.Stored) {
		numbered(n).Result = stored
		written++
	})
	tx.Then(func() error {
		*updated += written
		if written > rows || written < rows && !t.Table.HasTriggers {
			return session.ErrRaced
		}
		return nil
	})
}

func changesAny(changes []*Row, names []string) bool {
	return slices.ContainsFunc(changes, func(change *Row) bool {
		return slices.ContainsFunc(change.Changed, func(c *catalog.Column) bool { return slices.Contains(names, c.Name) })
	})
}
