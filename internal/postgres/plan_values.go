package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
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
func MakePlan(ctx context.Context, db session.Database, request Request, withValues bool) (plan *Plan, err error) {
	request.Observe = true
	err = request.run(ctx, db, func(tx *session.Tx) (err error) {
		s := &snapshot{request: &request, db: tx}
		if err := s.read(); err != nil {
			return err
		}
		if plan, err = makePlan(ctx, s, s.Rows, nil); err != nil || !withValues {
			return err
		}
		plan.withValues = true
		if err := showMerges(s, plan.steps); err != nil {
			return err
		}
		return readOldValues(s, lists.Filter(plan.steps, func(st *step) bool { return st.action == ActionUpdate }))
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}

// readOldValues reads no column that stays as it is, and none whose new value is a Secret's.
func readOldValues(s *snapshot, updates []*step) error {
	byColumn := map[*catalog.Column]recordset.Batch{}
	for n, st := range updates {
		st.old = make([]sql.NullString, len(st.changed))
		for _, c := range lists.Filter(st.changed, func(c *catalog.Column) bool { return !declared.FindCell(st.row.Declared, c).Secret }) {
			byColumn[c] = append(byColumn[c], recordset.Record{N: n, Address: s.index.Address(st.stored)})
		}
	}
	for c, addresses := range byColumn {
		changed := recordset.Located{Table: s.Table, By: s.index.By, Records: addresses}
		read := fmt.Sprintf("left(%s, %d)", sqltext.AsText(c.Stored()), MaxValueLength)
		err := changed.Read(s.db, []string{read}, func(n int, stored *recordset.Stored) {
			updates[n].old[slices.Index(updates[n].changed, c)] = stored.Values[0]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (st *step) values(columns []*catalog.Column) []ValueChange {
	values := make([]ValueChange, len(columns))
	for i, c := range columns {
		value, resolved := &values[i], declared.FindCell(st.row.Cells, c)
		value.Secret, value.Unknown = declared.FindCell(st.row.Declared, c).Secret, resolved == nil || resolved.Generator != declared.NotGenerated
		if st.old != nil {
			value.Old = st.old[i]
		}
		if !value.Secret && !value.Unknown && !resolved.Null {
			value.New = sql.NullString{String: resolved.Text, Valid: true}
		}
	}
	return values
}
