package postgres

import (
	"errors"
	"fmt"
)

func (g *locatedRows) write(s *session, cascade bool) (*write, error) {
	keys, err := g.table.lockForWriting(s)
	if err != nil {
		return nil, err
	}
	guard := guard{table: g.table, keys: filtered(keys.children, func(k *foreignKey) bool { return k.ActsOnDelete && !cascade })}
	return &write{
		table: g.table, records: g.records, action: ActionDelete,
		name: func(r record) string { return fmt.Sprintf("the row of %s with key %s", g.table, g.keys[r.n]) },
		try: func(part []record) error {
			if err := guard.look(s, part, g.by); err != nil {
				return err
			}
			return guard.watch(s, func() (int, error) { return g.delete(s, part) })
		},
	}, nil
}

// delete tells a race from a trigger by undoing a delete that fell short: only a trigger leaves every row in place.
func (g *locatedRows) delete(s *session, part batch) (int, error) {
	all := func() error {
		deleted, err := s.exec(part.onTable(fmt.Sprintf("DELETE FROM %s AS t USING d WHERE %s", g.table.only(), g.by.join())))
		if err == nil && deleted != len(part) {
			return errRaced
		}
		return err
	}
	if !g.table.HasTriggers {
		return len(part), all()
	}
	if err := s.attempt(all); !errors.Is(err, errRaced) {
		return len(part), err
	}
	again := locatedRows{table: g.table, by: g.by}
	if err := again.find(s, part); err != nil {
		return 0, err
	}
	if len(again.keys) < len(part) {
		return 0, errRaced
	}
	return 0, failure(ReasonConstraintViolation,
		"a trigger on %s kept a row from being deleted; delete the row as the application does, or set deletionPolicy to Retain", g.table)
}
