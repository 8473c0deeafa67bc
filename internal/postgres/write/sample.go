package write

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sequence"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// sample is one row of a failed write that fails in the same way on its own. Trying it draws from no column's sequence.
type sample struct {
	record [sha256.Size]byte
	// failure is the kind of its error, as failureKind gives it.
	failure string
	// sparing says that a trigger or a function draws from a sequence all the same, and that only a change of data or
	// schema can mend the failure. So the row is tried only after one.
	sparing bool
}

// sampleOf returns nil if the row at fault, or else the first, does not fail on its own as the write did.
func sampleOf(tx *session.Tx, w *Write) *sample {
	r := w.suspect()
	found := &sample{record: w.digest(r), failure: failureKind(w.cause)}
	switch session.SQLState(w.cause) {
	case pgerrcode.QueryCanceled:
		return nil
	case pgerrcode.LockNotAvailable:
		// Waiting for the lock once more would only keep ours for longer.
		return found
	}
	if _, err := tx.Exec(session.Raw("DISCARD SEQUENCES")); err != nil || failureKind(tryAlone(tx, w, r)) != found.failure {
		return nil
	}
	err := tx.Savepoint(func() error { return tx.Scan(session.Raw("SELECT pg_catalog.lastval()"), new(int64)) })
	drew := session.SQLState(err) != pgerrcode.ObjectNotInPrerequisiteState
	found.sparing = drew && (session.ConstraintOf(w.cause) != "" || fault.Is[cascadeError](w.cause))
	return found
}

// suspect is the record at fault, or else the first.
func (w *Write) suspect() recordset.Record {
	if w.culprit != nil {
		return *w.culprit
	}
	return w.records[0]
}

// dependsOnOrder says that no row can stand for the failed write: alone, it would clash even after the cause is mended.
func (w *Write) dependsOnOrder(tx *session.Tx, writes []*Write) bool {
	if w.inCycle || !clash(w.cause) || !w.followsOthers(writes) {
		return w.inCycle
	}
	if rewrites, err := w.table.MayRewriteUpdates(tx); rewrites || err != nil {
		return true
	}
	waits, err := waitsForOthers(tx, writes, w, w.suspect())
	return waits || err != nil
}

// failsAgain is false too if the row is no longer among the writes, or clashes with one that is now to be moved out of its way.
func (m *sample) failsAgain(tx *session.Tx, writes []*Write) (bool, error) {
	for _, w := range writes {
		i := slices.IndexFunc(w.records, func(r recordset.Record) bool { return w.digest(r) == m.record })
		if i < 0 {
			continue
		}
		switch err := tryAlone(tx, w, w.records[i]); {
		case failureKind(err) == m.failure && clash(err):
			waits, err := waitsForOthers(tx, writes, w, w.records[i])
			return !waits, err
		case failureKind(err) == m.failure:
			return true, nil
		case !refusal(err) && !fault.Is[*fault.Error](err):
			return false, err
		}
	}
	return false, nil
}

// tryAlone writes one record, and undoes that.
func tryAlone(tx *session.Tx, w *Write, r recordset.Record) error {
	return session.DryRun(tx, func() error {
		drawn, err := w.standIns(tx, r)
		if err != nil {
			return err
		}
		r.Cells = slices.Concat(r.Cells, drawn)
		tx.Queue(checkConstraints, nil)
		return w.try([]recordset.Record{r})
	})
}

func (w *Write) standIns(tx *session.Tx, r recordset.Record) ([]declared.Cell, error) {
	if w.action != inserting {
		return nil, nil
	}
	return sequence.StandIns(tx, w.table, r.Cells)
}

// blamesSequence says that an insert failed for a sequence that is behind or used up. No stand-in can show when that is
// mended, and drawing from it does no further harm.
func blamesSequence(tx *session.Tx, w *Write) bool {
	server, ok := errors.AsType[*pgconn.PgError](w.cause)
	if !ok || !clash(server) || w.culprit == nil {
		return session.SQLState(w.cause) == pgerrcode.SequenceGeneratorLimitExceeded
	}
	drawn, _ := w.standIns(tx, *w.culprit)
	clashing, _ := session.Records[catalog.Column](tx, constraintColumnsQuery, server.SchemaName, server.TableName, server.ConstraintName)
	return slices.ContainsFunc(drawn, func(c declared.Cell) bool { return slices.Contains(catalog.ColumnNames(clashing), c.Column.Name) })
}

// failsByItself says that the plan's other updates and deletes have no bearing on the failure. Otherwise the row might go on
// failing alone, although it would succeed after them.
func (w *Write) failsByItself(writes []*Write) bool {
	others := w.followsOthers(writes)
	switch session.SQLState(w.cause) {
	case pgerrcode.CheckViolation, pgerrcode.NotNullViolation, pgerrcode.InsufficientPrivilege:
		return true
	case pgerrcode.UniqueViolation:
		return !others || !w.deferred
	case pgerrcode.ForeignKeyViolation, pgerrcode.RestrictViolation, "":
		return !others || !w.failedOnItself(w.cause)
	}
	return !others
}

// followsOthers says that a record of the write may have an update or a delete go before it.
func (w *Write) followsOthers(writes []*Write) bool {
	return slices.ContainsFunc(writes, func(other *Write) bool {
		return other.action != inserting && (other != w || len(w.records) > 1)
	})
}

// failureKind is equal for errors that say the same of whichever row.
func failureKind(err error) string {
	if guarded, ok := errors.AsType[cascadeError](err); ok {
		return "reached " + guarded.key.Name
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known.Message
	}
	return session.SQLState(err) + " " + session.ConstraintOf(err)
}

func (w *Write) digest(r recordset.Record) [sha256.Size]byte {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %s %q %q\n", w.table.OID, w.action, r.Address.RowKey, r.Address.MatchKey)
	declared.DigestCells(hash, r.Cells)
	return [sha256.Size]byte(hash.Sum(nil))
}
