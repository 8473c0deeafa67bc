package write

import (
	"errors"
	"fmt"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// Deletes locks the rows' table, and returns the write that deletes them. key spells a row's key for a message.
func Deletes(s *session.Tx, g *recordset.Located, cascade bool, key func(recordset.Address) string) (*Write, error) {
	keys, err := g.Table.LockForWriting(s)
	if err != nil {
		return nil, err
	}
	guard := guard{table: g.Table, keys: lists.Filter(keys.Children, func(k *catalog.ForeignKey) bool { return k.ActsOnDelete && !cascade })}
	return &Write{
		table: g.Table, records: g.Records, action: deleting,
		name: func(r recordset.Record) string {
			return fmt.Sprintf("the row of %s with key %s", g.Table, key(r.Address))
		},
		try: func(part []recordset.Record) error {
			if err := guard.look(s, part, g.By); err != nil {
				return err
			}
			return guard.watch(s, func() (int, error) { return deleteRows(s, g, part) })
		},
	}, nil
}

// deleteRows tells a race from a trigger by undoing a delete that fell short: only a trigger leaves every row in place.
func deleteRows(s *session.Tx, g *recordset.Located, part recordset.Batch) (int, error) {
	all := func() error {
		deleted, err := s.Exec(part.OnTable(fmt.Sprintf("DELETE FROM %s AS t USING d WHERE %s", g.Table.Only(), g.By.Join())))
		if err == nil && deleted != len(part) {
			return session.ErrRaced
		}
		return err
	}
	if !g.Table.HasTriggers {
		return len(part), all()
	}
	if err := s.Savepoint(all); !errors.Is(err, session.ErrRaced) {
		return len(part), err
	}
	again, err := recordset.Locate(s, g.Table, g.By, part)
	if err != nil {
		return 0, err
	}
	if len(again.Records) < len(part) {
		return 0, session.ErrRaced
	}
	return 0, fault.New(v1.ReasonConstraintViolation,
		"a trigger on %s kept a row from being deleted; delete the row as the application does, or set deletionPolicy to Retain", g.Table)
}
