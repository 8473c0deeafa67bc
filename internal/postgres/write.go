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
}

// write carries out writes whose tables are locked, which is what keeps those as they are once that has been checked.
func (c catalog) write(s *session, writes []*write) error {
	if err := c.checkUnchanged(s); err != nil || len(writes) == 0 {
		return err
	}
	// A trigger may do what no rollback undoes, and so is not set off on the off chance.
	if s.careful || slices.ContainsFunc(writes, func(w *write) bool { return w.table.HasTriggers }) {
		return runCarefully(s, writes)
	}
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
	if immediate := checkConstraints(s); immediate != nil {
		return immediate
	}
	return cmp.Or(runInOrder(s, writes), violation(s, "a row", err))
}

// checkConstraints has deferred constraints fail, and deferred triggers run, now and not at COMMIT.
func checkConstraints(s *session) error {
	_, err := s.exec(raw("SET CONSTRAINTS ALL IMMEDIATE"))
	return err
}

// runInOrder puts off a write that a constraint refuses until the others are done, where rows of the writer refer
// to each other: a child may have to move to a new parent before its old one can go.
func runInOrder(s *session, writes []*write) error {
	reorder := slices.ContainsFunc(writes, func(w *write) bool { return w.table.foreignKeys.selfReferring() })
	for len(writes) > 0 {
		var stuck []*write
		var cause error
		for _, w := range writes {
			err := w.run(s)
			if reorder && (hasReason(err, ReasonRowReferenced) || hasReason(err, ReasonConstraintViolation)) {
				stuck, cause = append(stuck, w), cmp.Or(cause, err)
			} else if err != nil {
				return err
			}
		}
		if len(stuck) == len(writes) {
			return cause
		}
		writes = stuck
	}
	return nil
}

// run writes all the records or none, and names the one at fault.
func (w *write) run(s *session) error {
	cause := s.attempt(func() error { return w.try(w.records) })
	if !refusal(cause) {
		return cause
	}
	return s.attempt(func() error {
		subject := "a row of " + w.table.String()
		// Rows that refer to each other fail when they are tried apart, whichever is at fault.
		if len(w.records) == 1 || !w.failedOnItself(cause) {
			if culprit := bisect(s, w.records, cause, w.try); culprit != nil {
				subject = w.name(*culprit)
			}
		} else if culprit := orphan(w.table, w.records, cause); culprit != nil {
			subject = w.name(*culprit)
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
