package postgres

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// bisect finds the first record that fails as the whole list did, or nil.
func bisect(s *session, all []record, like error, try func([]record) error) *record {
	return firstFailing(s, all, try, func(err error) bool {
		return sqlState(err) == sqlState(like) && constraintOf(err) == constraintOf(like)
	})
}

// firstFailing keeps a half that succeeds, so that a clash between two records shows at the second; the caller fails
// the transaction either way. A half that fails in another way than the wanted one is passed over.
// All the tries together have no more records than the list.
func firstFailing(s *session, all []record, try func([]record) error, wanted func(error) bool) *record {
	if len(all) == 1 {
		return &all[0]
	}
	for len(all) > 0 {
		half := all[:max(len(all)/2, 1)]
		err := s.attempt(func() error { return try(half) })
		switch {
		case err != nil && !refusal(err):
			return nil
		case err == nil || !wanted(err):
			all = all[len(half):]
		case len(half) > 1:
			all = half
		default:
			return &half[0]
		}
	}
	return nil
}

// orphan finds the record whose missing parent the server's detail quotes, as in "Key (parent)=(99) is not present".
// The detail is only compared, never shown.
func orphan(t *table, all []record, cause error) *record {
	server, ok := errors.AsType[*pgconn.PgError](cause)
	key := first(t.foreignKeys.parents, func(k *foreignKey) bool { return k.Name == constraintOf(cause) })
	if !ok || key == nil {
		return nil
	}
	columns := mapped(key.ChildColumns, t.column)
	for i, r := range all {
		if r.row == nil || !r.row.has(columns) {
			continue
		}
		if strings.Contains(server.Detail, ")=("+commas(mapped(columns, func(c *column) string { return find(r.row.cells, c).text }))+")") {
			return &all[i]
		}
	}
	return nil
}

// refusal says whether err is the fault of some row.
func refusal(err error) bool { return aboutData(err) || is[reached](err) }

func constraintOf(err error) string {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return server.ConstraintName
	}
	return ""
}
