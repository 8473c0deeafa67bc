package postgres

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// bisect finds the first record that fails as the whole list did, or nil.
func bisect(s *session, all []record, like error, try func([]record) error) *record {
	return firstFailing(s, all, try, refusal, func(err error) bool {
		return sqlState(err) == sqlState(like) && constraintOf(err) == constraintOf(like)
	})
}

// orphan finds the record whose missing parent the server's detail quotes, as in "Key (parent)=(99) is not present".
// The detail is only compared, never shown.
func orphan(t *table, all []record, cause error) *record {
	server, ok := errors.AsType[*pgconn.PgError](cause)
	key := lists.First(t.foreignKeys.parents, func(k *foreignKey) bool { return k.Name == constraintOf(cause) })
	if !ok || key == nil {
		return nil
	}
	columns := lists.Map(key.ChildColumns, t.column)
	for i, r := range all {
		if r.row == nil || !r.row.has(columns) {
			continue
		}
		if strings.Contains(server.Detail, ")=("+commas(lists.Map(columns, func(c *column) string { return find(r.row.cells, c).text }))+")") {
			return &all[i]
		}
	}
	return nil
}

// refusal says whether err is the fault of some row.
func refusal(err error) bool { return aboutData(err) || fault.Is[reached](err) }

// blame names the record at fault for the write's failure.
func (w *write) blame(s *session, cause error) error {
	w.cause = cause
	if !refusal(cause) {
		return cause
	}
	if lacksReplicaIdentity(cause) {
		return replicaIdentityFailure(w.table, cause)
	}
	return s.Savepoint(func() error {
		// Rows that refer to each other fail when they are tried apart, whichever is at fault.
		if len(w.records) == 1 || !w.failedOnItself(cause) {
			w.culprit = bisect(s, w.records, cause, w.try)
		} else {
			w.culprit = orphan(w.table, w.records, cause)
		}
		subject := "a row of " + w.table.String()
		if w.culprit != nil {
			subject = w.name(*w.culprit)
		}
		return w.explain(s, subject, cause)
	})
}

func (w *write) failedOnItself(cause error) bool {
	if guarded, ok := errors.AsType[reached](cause); ok {
		return guarded.key.selfReferring()
	}
	return slices.ContainsFunc(w.table.foreignKeys.children, func(k *foreignKey) bool {
		return k.selfReferring() && k.Name == constraintOf(cause)
	})
}
