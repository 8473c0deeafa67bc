package postgres

import (
	"errors"
	"fmt"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// deletes locks the rows' table, and returns the write that deletes them. key spells a row's key for a message.
func deletes(s *session, g *locatedRows, cascade bool, key func(address) string) (*write, error) {
	keys, err := g.table.lockForWriting(s)
	if err != nil {
		return nil, err
	}
	guard := guard{table: g.table, keys: lists.Filter(keys.children, func(k *foreignKey) bool { return k.ActsOnDelete && !cascade })}
	return &write{
		table: g.table, records: g.records, action: deleting,
		name: func(r record) string { return fmt.Sprintf("the row of %s with key %s", g.table, key(r.address)) },
		try: func(part []record) error {
			if err := guard.look(s, part, g.by); err != nil {
				return err
			}
			return guard.watch(s, func() (int, error) { return deleteRows(s, g, part) })
		},
	}, nil
}

// deleteRows tells a race from a trigger by undoing a delete that fell short: only a trigger leaves every row in place.
func deleteRows(s *session, g *locatedRows, part batch) (int, error) {
	all := func() error {
		deleted, err := s.Exec(part.onTable(fmt.Sprintf("DELETE FROM %s AS t USING d WHERE %s", g.table.only(), g.by.join())))
		if err == nil && deleted != len(part) {
			return errRaced
		}
		return err
	}
	if !g.table.HasTriggers {
		return len(part), all()
	}
	if err := s.Savepoint(all); !errors.Is(err, errRaced) {
		return len(part), err
	}
	again, err := locate(s, g.table, g.by, part)
	if err != nil {
		return 0, err
	}
	if len(again.records) < len(part) {
		return 0, errRaced
	}
	return 0, fault.New(v1.ReasonConstraintViolation,
		"a trigger on %s kept a row from being deleted; delete the row as the application does, or set deletionPolicy to Retain", g.table)
}
