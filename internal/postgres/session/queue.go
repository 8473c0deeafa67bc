package session

import (
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

// maxQueuedBytes bounds the memory of the statements that wait, and of the driver's copy of them.
const maxQueuedBytes = 4 << 20

// Row is the current row of a result.
type Row interface{ Scan(into ...any) error }

// queued is a statement that waits to be sent or, if it has no text, a function that waits for the answers before it.
type queued struct {
	Statement
	// read takes the result, and may refuse it. It is nil if only the server can fail the statement.
	read func(pgx.Rows) error
	// depth is how many savepoints are around it.
	depth int
	site  callSite
}

// failure is the first error among queued statements. Like an error on the server, it stands until a savepoint around its
// statement is rolled back. So no caller can lose a check by passing over an error that was not its own.
type failure struct {
	err   error
	depth int
	// returned says that a caller has been given err.
	returned bool
}

// errEarlierFailure stands for a failure from before the current savepoint, which must not be taken for that of its work.
var errEarlierFailure = errors.New("an earlier statement failed")

func (tx *Tx) enqueue(st Statement, read func(pgx.Rows) error) {
	if tx.failure != nil {
		return
	}
	next := queued{Statement: st, read: read, depth: tx.depth}
	next.site.record()
	tx.queue, tx.queuedBytes = append(tx.queue, next), tx.queuedBytes+st.size()
	if tx.queuedBytes > maxQueuedBytes && !tx.sending {
		tx.send()
	}
}

// Queue implements Reader.
func (tx *Tx) Queue(st Statement, read func(Row) error) {
	if read == nil {
		tx.enqueue(st, nil)
		return
	}
	tx.enqueue(st, func(rows pgx.Rows) error {
		for rows.Next() {
			if err := read(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// QueueWrite queues a statement that returns no rows. check is told how many it affected.
func (tx *Tx) QueueWrite(st Statement, check func(affected int) error) {
	tx.enqueue(st, func(rows pgx.Rows) error {
		if rows.Close(); rows.Err() != nil {
			return rows.Err()
		}
		return check(int(rows.CommandTag().RowsAffected()))
	})
}

// Then implements Reader.
func (tx *Tx) Then(do func() error) { tx.enqueue(Statement{}, func(pgx.Rows) error { return do() }) }

// Flush implements Reader.
func (tx *Tx) Flush() error {
	tx.send()
	switch {
	case tx.failure == nil:
		return nil
	case tx.failure.depth < tx.depth:
		return errEarlierFailure
	}
	tx.failure.returned = true
	return tx.failure.err
}

// cause is what ended some work that returned err: a failure that it has not been given comes first.
func (tx *Tx) cause(err error) error {
	if tx.failure != nil && (!tx.failure.returned || err == nil) {
		return tx.Flush()
	}
	return err
}

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(st Statement) (affected int, err error) {
	tx.QueueWrite(st, func(n int) error {
		affected = n
		return nil
	})
	err = tx.Flush()
	return affected, err
}

// Scan implements Reader.
func (tx *Tx) Scan(st Statement, into ...any) error {
	found := false
	err := tx.Each(st, func(row Row) error {
		if found {
			return nil
		}
		found = true
		return row.Scan(into...)
	})
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// Each implements Reader.
func (tx *Tx) Each(st Statement, read func(Row) error) (refusal error) {
	tx.enqueue(st, func(rows pgx.Rows) error {
		for refusal == nil && rows.Next() {
			refusal = read(rows)
		}
		return nil
	})
	if err := tx.Flush(); err != nil {
		return err
	}
	return refusal
}

// Into reads a row into the variables.
func Into(variables ...any) func(Row) error {
	return func(row Row) error { return row.Scan(variables...) }
}
