package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// MaxValueLength is where a stored value in a plan is cut off, in characters.
const MaxValueLength = 4096

// ValueChange is one column of a planned insert or update.
type ValueChange struct {
	// Old is the stored value as the server prints it. New is as declared or, for a lookup, what the parent has.
	// Each is invalid for NULL, and where there is nothing to show.
	Old, New sql.NullString
	// Secret says that the declared value came from a Secret, so that neither is shown.
	Secret bool
	// Unknown says that New is only decided in the write: it is generated, or its parent has yet to be inserted.
	Unknown bool
}

// MakePlan shows what Sync would do, in a read-only transaction. With values, it also reads what updates would replace.
func MakePlan(ctx context.Context, db Database, request SyncRequest, withValues bool) (plan *Plan, err error) {
	request.Observe = true
	err = db.Run(ctx, request.Table.String(), request.options(true), func(tx *session) (err error) {
		s := &snapshot{request: &request, db: tx}
		if err := s.read(); err != nil {
			return err
		}
		if plan, err = makePlan(ctx, s, s.rows, nil); err != nil || !withValues {
			return err
		}
		plan.withValues = true
		return readOldValues(s, lists.Filter(plan.steps, func(st *step) bool { return st.action == ActionUpdate }))
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}

// readOldValues reads no column that stays as it is, and none whose new value is a Secret's.
func readOldValues(s *snapshot, updates []*step) error {
	byColumn := map[*column]batch{}
	for n, st := range updates {
		st.old = make([]sql.NullString, len(st.changed))
		for _, c := range lists.Filter(st.changed, func(c *column) bool { return !find(st.row.declared, c).secret }) {
			byColumn[c] = append(byColumn[c], record{n: n, address: s.index.address(st.stored)})
		}
	}
	for c, addresses := range byColumn {
		changed := locatedRows{table: s.table, by: s.index.by, records: addresses}
		err := changed.read(s.db, []string{fmt.Sprintf("left(%s, %d)", asText(c.stored()), MaxValueLength)}, func(n int, stored *storedRow) {
			updates[n].old[slices.Index(updates[n].changed, c)] = stored.values[0]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (st *step) values(columns []*column) []ValueChange {
	values := make([]ValueChange, len(columns))
	for i, c := range columns {
		value, resolved := &values[i], find(st.row.cells, c)
		value.Secret, value.Unknown = find(st.row.declared, c).secret, resolved == nil || resolved.generator != NotGenerated
		if st.old != nil {
			value.Old = st.old[i]
		}
		if !value.Secret && !value.Unknown && !resolved.null {
			value.New = sql.NullString{String: resolved.text, Valid: true}
		}
	}
	return values
}
