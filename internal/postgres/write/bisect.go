package write

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// bisect finds the first record that fails as the whole list did, or nil.
func bisect(tx *session.Tx, all []recordset.Record, like error, try func([]recordset.Record) error) *recordset.Record {
	return recordset.FirstFailing(tx, all, try, refusal, func(err error) bool {
		return session.SQLState(err) == session.SQLState(like) && session.ConstraintOf(err) == session.ConstraintOf(like)
	})
}

// orphan finds the record whose missing parent the server's detail quotes, as in "Key (parent)=(99) is not present".
// The detail is only compared, never shown.
func orphan(t *catalog.Table, all []recordset.Record, cause error) *recordset.Record {
	server, ok := errors.AsType[*pgconn.PgError](cause)
	key := lists.First(t.Keys.Parents, func(k *catalog.ForeignKey) bool { return k.Name == session.ConstraintOf(cause) })
	if !ok || key == nil {
		return nil
	}
	columns := lists.Map(key.ChildColumns, t.Column)
	for i, r := range all {
		if r.Row == nil || !r.Row.Has(columns) {
			continue
		}
		values := lists.Map(columns, func(c *catalog.Column) string { return declared.FindCell(r.Row.Cells, c).Text })
		if strings.Contains(server.Detail, ")=("+sqltext.Commas(values)+")") {
			return &all[i]
		}
	}
	return nil
}

// refusal says whether err is the fault of some row.
func refusal(err error) bool { return session.AboutData(err) || fault.Is[cascadeError](err) }

// nameCulprit names the record at fault for the write's failure.
func (w *Write) nameCulprit(tx *session.Tx, cause error) error {
	w.cause = cause
	if !refusal(cause) {
		return cause
	}
	if lacksReplicaIdentity(cause) {
		return replicaIdentityFailure(w.table, cause)
	}
	return tx.Savepoint(func() error {
		// Rows that refer to each other fail when they are tried apart, whichever is at fault.
		if len(w.records) == 1 || !w.failedOnItself(cause) {
			w.culprit = bisect(tx, w.records, cause, w.try)
		} else {
			w.culprit = orphan(w.table, w.records, cause)
		}
		subject := "a row of " + w.table.String()
		if w.culprit != nil {
			subject = w.name(*w.culprit)
		}
		return w.explain(tx, subject, cause)
	})
}

func (w *Write) failedOnItself(cause error) bool {
	if guarded, ok := errors.AsType[cascadeError](cause); ok {
		return guarded.key.SelfReferring()
	}
	return slices.ContainsFunc(w.table.Keys.Children, func(k *catalog.ForeignKey) bool {
		return k.SelfReferring() && k.Name == session.ConstraintOf(cause)
	})
}
