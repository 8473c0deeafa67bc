package postgres

import (
	"cmp"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// kind is what a write does, as messages say it.
type kind string

const (
	inserting kind = "insert"
	updating  kind = "update"
	deleting  kind = "delete"
)

// write is the inserts, the updates or the deletes of a plan on one table.
type write struct {
	table   *table
	action  kind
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
		err := w.try(w.records)
		if fault.Is[reached](err) {
			return errHasty
		}
		if err != nil {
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
	err := s.Savepoint(func() error {
		if _, err := s.Exec(raw("SET CONSTRAINTS ALL DEFERRED")); err != nil {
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
	named := DryRun(s, func() error {
		if err := checkConstraints(s); err != nil {
			return err
		}
		return findDeferred(s, writes, err)
	})
	if named == nil {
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
	inserts := lists.First(writes, func(w *write) bool { return w.action == inserting })
	if inserts == nil || len(inserts.records) == 1 || inserts.failedOnItself(cause) {
		return runInOrder(s, writes)
	}
	err := runInOrder(s, lists.Filter(writes, func(w *write) bool { return w != inserts }))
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
	_, err := s.Exec(raw("SET CONSTRAINTS ALL IMMEDIATE"))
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
		switch err := s.Savepoint(func() error { return w.try(w.records) }); {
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
	untried := lists.Filter(pending, func(w *write) bool { return failed[w] == nil })
	return cmp.Or(
		lists.First(untried, func(w *write) bool { return !underWay || w.action != inserting }),
		lists.First(untried, func(*write) bool { return true }))
}

func failedAmong(writes []*write) *write {
	return lists.First(writes, func(w *write) bool { return w.cause != nil })
}
