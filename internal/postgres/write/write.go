package write

import (
	"cmp"
	"errors"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// kind is what a write does, as messages say it.
type kind string

const (
	inserting kind = "insert"
	updating  kind = "update"
	deleting  kind = "delete"
)

// Write is the inserts, the updates or the deletes of a plan on one table.
type Write struct {
	table   *catalog.Table
	action  kind
	records []recordset.Record
	// by is what the addresses of updates and deletes are made of.
	by recordset.Addressing
	// try writes some of the records, in whichever order the server likes. It may leave the statements queued.
	try func([]recordset.Record) error
	// tryLevels is set for updates. It writes each level of records after the one before.
	tryLevels func([][]recordset.Record) error
	// cascades says that an update may have foreign keys change other rows.
	cascades bool
	name     func(recordset.Record) string
	// referring are the foreign keys whose violation means that an update took a parent away, not that it lacks one.
	referring []*catalog.ForeignKey

	// cause is why the write failed, and culprit the record at fault, if one was found.
	cause   error
	culprit *recordset.Record
	// inCycle says that the cause was records that wait for each other.
	inCycle bool
	// deferred says that the transaction's writes failed only at the check of a deferred constraint.
	deferred bool
}

// needSavepoints says that the writes are not to be tried on the off chance. A trigger may do what no rollback undoes, and
// writes that may have to be reordered would be tried too often.
func needSavepoints(writes []*Write) bool {
	return slices.ContainsFunc(writes, func(w *Write) bool { return w.table.HasTriggers }) || mayReorder(writes)
}

func mayReorder(writes []*Write) bool {
	return len(writes) > 1 && slices.ContainsFunc(writes, func(w *Write) bool { return w.table.Keys.SelfReferring() })
}

func runPlainly(tx *session.Tx, writes []*Write) error {
	for i, w := range writes {
		if i > 0 && w.action == inserting && len(w.records) > session.FewRows {
			// A race shows only in the earlier writes' answers, and the inserts would draw their ids in vain.
			if err := tx.Flush(); err != nil {
				return err
			}
		}
		err := w.try(w.records)
		if fault.Is[cascadeError](err) {
			return session.ErrNeedSavepoints
		}
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(writes, func(w *Write) bool { return !w.table.Inert }) {
		tx.Queue(checkConstraints, nil)
	}
	return tx.Flush()
}

// errAtCheck stands for an error of checkConstraints, so that it is not taken for that of the write before it.
var errAtCheck = errors.New("a deferred check failed")

// runWithSavepoints defers what constraints it can, and names the row at fault.
func runWithSavepoints(tx *session.Tx, writes []*Write) error {
	var deferredErr error
	checked := false
	check := func() {
		tx.Queue(checkConstraints.Explained(func(err error) error {
			deferredErr = err
			return errAtCheck
		}), nil)
		tx.Then(func() error {
			checked = true
			return nil
		})
	}
	err := tx.Savepoint(func() error {
		tx.Queue(session.Raw("SET CONSTRAINTS ALL DEFERRED"), nil)
		err := runInOrder(tx, writes, check)
		if err == nil && !checked {
			check()
		}
		return err
	})
	if err = cmp.Or(deferredErr, err); !session.AboutData(deferredErr) {
		return err
	}
	// Once more without deferring, to learn which write and which row it was.
	named := session.DryRun(tx, func() error {
		tx.Queue(checkConstraints, nil)
		return findDeferred(tx, writes, err)
	})
	if named == nil {
		return violation(tx, "a row", err)
	}
	return named
}

// findDeferred looks for what a deferred constraint refused. Inserts are not tried whole again, which would draw their ids
// once too often.
func findDeferred(tx *session.Tx, writes []*Write, cause error) error {
	for _, w := range writes {
		w.deferred = true
	}
	inserts := lists.First(writes, func(w *Write) bool { return w.action == inserting })
	if inserts == nil || len(inserts.records) == 1 || inserts.failedOnItself(cause) {
		return runInOrder(tx, writes, nil)
	}
	err := runInOrder(tx, lists.Filter(writes, func(w *Write) bool { return w != inserts }), nil)
	failed := failedAmong(writes)
	if failed != nil {
		if failureKind(failed.cause) == failureKind(cause) || !mayReorder(writes) {
			return err
		}
		// It only lacks one of the new rows.
		failed.cause = nil
	}
	return inserts.nameCulprit(tx, cause)
}

// checkConstraints has deferred constraints fail, and deferred triggers run, now and not at COMMIT.
var checkConstraints = session.Raw("SET CONSTRAINTS ALL IMMEDIATE")

// runInOrder tries each write whole, which nearly always works. At the first refused update it looks for an order of the
// single rows. Where rows of the writer refer to each other it does so at a refused delete too, and puts off a refused
// write until the others are done: a child may have to move to a new parent before its old one can go.
// check, unless it is nil, queues what is to go in one round trip with the last write.
func runInOrder(tx *session.Tx, writes []*Write, check func()) error {
	reorder, looked := mayReorder(writes), false
	// causes has the writes that have failed since the last one succeeded.
	causes := map[*Write]error{}
	for pending := slices.Clone(writes); len(pending) > 0; {
		w := nextWrite(pending, causes, len(pending) < len(writes))
		if w == nil {
			return pending[0].nameCulprit(tx, causes[pending[0]])
		}
		err := tx.Savepoint(func() error {
			err := w.try(w.records)
			if err == nil && len(pending) == 1 && check != nil {
				check()
			}
			return err
		})
		if errors.Is(err, errAtCheck) {
			return err
		}
		if refusal(err) && !looked && (w.action == updating || reorder && w.action == deleting) {
			looked = true
			switch g, err := readDependencies(tx, w.table, pending, checkedAtEnd); {
			case err != nil:
				return err
			case g.hasEdges():
				return runPhases(tx, g.schedule())
			}
		}
		switch err = w.searchOrder(tx, w.records, err); {
		case err == nil:
			pending = slices.DeleteFunc(pending, func(other *Write) bool { return other == w })
			clear(causes)
		case reorder && refusal(err):
			causes[w] = err
		default:
			return w.nameCulprit(tx, err)
		}
	}
	return nil
}

// nextWrite picks the first that has not just failed. Once the writes are under way the inserts go last, so that they are
// tried, and draw their ids, twice at most.
func nextWrite(pending []*Write, failed map[*Write]error, underWay bool) *Write {
	untried := lists.Filter(pending, func(w *Write) bool { return failed[w] == nil })
	return cmp.Or(
		lists.First(untried, func(w *Write) bool { return !underWay || w.action != inserting }),
		lists.First(untried, func(*Write) bool { return true }))
}

func failedAmong(writes []*Write) *Write {
	return lists.First(writes, func(w *Write) bool { return w.cause != nil })
}
