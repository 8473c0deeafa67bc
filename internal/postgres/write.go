package postgres

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// write is the inserts, the updates or the deletes of a plan on one table.
type write struct {
	table   *table
	action  Action
	records []record
	// try writes some of the records.
	try  func([]record) error
	name func(record) string
	// referring are the foreign keys whose violation means that an update took a parent away, not that it lacks one.
	referring []*foreignKey

	// cause is why the write failed, and culprit the record at fault, if one was found.
	cause   error
	culprit *record
	// deferred says that the transaction's writes failed only at the check of a deferred constraint.
	deferred bool
}

// needsCare says that the writes are not to be tried on the off chance. A trigger may do what no rollback undoes, and
// writes that may have to be reordered would be tried too often.
func needsCare(writes []*write) bool {
	return slices.ContainsFunc(writes, func(w *write) bool { return w.table.HasTriggers }) || mayReorder(writes)
}

func mayReorder(writes []*write) bool {
	return len(writes) > 1 && slices.ContainsFunc(writes, func(w *write) bool { return w.table.foreignKeys.selfReferring() })
}

func runHastily(s *session, writes []*write) error {
	for _, w := range writes {
		if err := w.try(w.records); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(writes, func(w *write) bool { return !w.table.Inert }) {
		return checkConstraints(s)
	}
	return nil
}

// runCarefully defers what constraints it can, and names the row at fault.
func runCarefully(s *session, writes []*write) error {
	deferred := false
	err := s.attempt(func() error {
		if _, err := s.exec(raw("SET CONSTRAINTS ALL DEFERRED")); err != nil {
			return err
		}
		if err := runInOrder(s, writes); err != nil {
			return err
		}
		deferred = true
		return checkConstraints(s)
	})
	if !deferred || !aboutData(err) {
		return err
	}
	// Once more without deferring, to learn which write and which row it was.
	named := s.attempt(func() error {
		if err := checkConstraints(s); err != nil {
			return err
		}
		return cmp.Or(findDeferred(s, writes, err), errUndo)
	})
	if errors.Is(named, errUndo) {
		return violation(s, "a row", err)
	}
	return named
}

// findDeferred looks for what a deferred constraint refused. Inserts are not tried whole again, which would draw their ids
// once too often.
func findDeferred(s *session, writes []*write, cause error) error {
	for _, w := range writes {
		w.deferred = true
	}
	inserts := first(writes, func(w *write) bool { return w.action == ActionInsert })
	if inserts == nil || len(inserts.records) == 1 || inserts.failedOnItself(cause) {
		return runInOrder(s, writes)
	}
	err := runInOrder(s, filtered(writes, func(w *write) bool { return w != inserts }))
	failed := failedAmong(writes)
	if failed != nil {
		if failureKind(failed.cause) == failureKind(cause) || !mayReorder(writes) {
			return err
		}
		// It only lacks one of the new rows.
		failed.cause = nil
	}
	return inserts.blame(s, cause)
}

// checkConstraints has deferred constraints fail, and deferred triggers run, now and not at COMMIT.
func checkConstraints(s *session) error {
	_, err := s.exec(raw("SET CONSTRAINTS ALL IMMEDIATE"))
	return err
}

// runInOrder puts off a write that a constraint refuses until the others are done, where rows of the writer refer
// to each other: a child may have to move to a new parent before its old one can go.
func runInOrder(s *session, writes []*write) error {
	reorder := mayReorder(writes)
	// causes has the writes that have failed since the last one succeeded.
	causes := map[*write]error{}
	for pending := slices.Clone(writes); len(pending) > 0; {
		w := nextWrite(pending, causes, len(pending) < len(writes))
		if w == nil {
			return pending[0].blame(s, causes[pending[0]])
		}
		switch err := s.attempt(func() error { return w.try(w.records) }); {
		case err == nil:
			pending = slices.DeleteFunc(pending, func(other *write) bool { return other == w })
			clear(causes)
		case reorder && refusal(err):
			causes[w] = err
		default:
			return w.blame(s, err)
		}
	}
	return nil
}

// nextWrite picks the first that has not just failed. Once the writes are under way the inserts go last, so that they are
// tried, and draw their ids, twice at most.
func nextWrite(pending []*write, failed map[*write]error, underWay bool) *write {
	untried := filtered(pending, func(w *write) bool { return failed[w] == nil })
	return cmp.Or(
		first(untried, func(w *write) bool { return !underWay || w.action != ActionInsert }),
		first(untried, func(*write) bool { return true }))
}

func failedAmong(writes []*write) *write {
	return first(writes, func(w *write) bool { return w.cause != nil })
}

// blame names the record at fault for the write's failure.
func (w *write) blame(s *session, cause error) error {
	w.cause = cause
	if !refusal(cause) {
		return cause
	}
	if lacksReplicaIdentity(cause) {
		return replicaIdentityFailure(w.table, cause)
	}
	return s.attempt(func() error {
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

func (w *write) explain(s *session, subject string, cause error) error {
	if guarded, ok := errors.AsType[reached](cause); ok {
		return referenced(subject, w.action, guarded.key.Child.String(), guarded.key.Name, cause)
	}
	server, ok := errors.AsType[*pgconn.PgError](cause)
	if ok && (server.Code == pgerrcode.ForeignKeyViolation || server.Code == pgerrcode.RestrictViolation) {
		fromChild := slices.ContainsFunc(w.referring, func(k *foreignKey) bool {
			return k.Child.Schema == server.SchemaName && k.Child.Name == server.TableName
		})
		if w.action == ActionDelete || fromChild {
			return referenced(subject, w.action, display(server.SchemaName, server.TableName), server.ConstraintName, cause)
		}
	}
	if w.action == ActionDelete {
		subject = "deleting " + subject
	}
	return violation(s, subject, cause)
}
