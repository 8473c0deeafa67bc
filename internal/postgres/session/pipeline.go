package session

import (
	"cmp"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// This file uses the driver's pipeline directly, and conn.go keeps the prepared statements. pgx.Batch would spend
// an extra round trip on preparing, and caches either all statements of a batch or none.

// send runs the queued statements in one round trip. After a statement fails, the server skips the rest.
func (tx *Tx) send() {
	batch := tx.queue
	tx.queue, tx.queuedBytes = nil, 0
	if len(batch) == 0 || tx.failure != nil {
		return
	}
	tx.sending = true
	defer func() { tx.sending = false }()
	defer tx.watchdog.Stop()
	if err := withDriver(tx.session, func(conn *pgx.Conn) error { return tx.exchange(conn, batch) }); err != nil {
		tx.fail(&batch[0], err)
	}
}

// fail records the first failure.
func (tx *Tx) fail(q *queued, err error) {
	if tx.failure != nil {
		return
	}
	if q.explain != nil {
		err = q.explain(err)
	}
	tx.failure, tx.lastStatement = &failure{err: err, depth: q.depth}, q.site
}

// exchange sends a batch and reads the answers. It records a statement's error in tx, and returns only an error
// that belongs to no single statement.
func (tx *Tx) exchange(conn *pgx.Conn, batch []queued) (err error) {
	tx.awaitAnswer()
	pipeline := conn.PgConn().StartPipeline(tx.ctx)
	defer func() {
		closeErr := pipeline.Close()
		if err == nil {
			err = closeErr
		}
	}()
	closed := 0
	if !tx.begun {
		closed = tx.conn.closeStale(pipeline)
	}
	// prepares has an entry for each statement that this batch prepares.
	prepares := make([]*prepared, len(batch))
	defer tx.conn.forgetUnconfirmed(prepares)
	for i := range batch {
		if prepares[i], err = tx.write(pipeline, conn, batch[i].Statement); err != nil {
			return err
		}
		batch[i].args = nil
	}
	if tx.begun {
		// A server reads nothing while it runs a statement, so sending a large batch may take as long as running it.
		const mostSlowStatements = 10
		tx.watchdog.Reset(ConnectTimeout + statementTimeout*time.Duration(min(len(batch), mostSlowStatements)))
	}
	if err := pipeline.Sync(); err != nil {
		return err
	}
	tx.awaitAnswer()
	for range closed {
		if _, err := pipeline.GetResults(); err != nil {
			return err
		}
	}
	for i := range batch {
		if err := tx.receive(pipeline, conn, &batch[i], prepares[i]); err != nil {
			tx.conn.forget(batch[i].text)
			tx.fail(&batch[i], err)
			break
		}
	}
	return nil
}

// write adds a statement to the pipeline, and returns its cache entry if this is what prepares it. Parameters and
// results are sent as text, so their types need not be known.
func (tx *Tx) write(pipeline *pgconn.Pipeline, conn *pgx.Conn, st Statement) (fresh *prepared, err error) {
	if st.text == "" {
		return nil, nil
	}
	values := make([][]byte, len(st.args))
	for i, arg := range st.args {
		// Each has its own buffer, because one for all would copy the large ones again whenever it grew. A nil result is NULL.
		if values[i], err = conn.TypeMap().Encode(0, pgx.TextFormatCode, arg, []byte{}); err != nil {
			return nil, err
		}
	}
	switch p := tx.conn.preparedFor(st); {
	case p == nil:
		pipeline.SendQueryParams(forPrimary(st.text), values, nil, nil, nil)
	case !p.sent:
		p.sent, fresh = true, p
		pipeline.SendPrepare(p.name, forPrimary(st.text), nil)
		fallthrough
	default:
		pipeline.SendQueryPrepared(p.name, values, nil, nil)
	}
	// Without this the server would buffer all answers until the last, and several slow statements would trip the watchdog.
	pipeline.SendFlushRequest()
	return fresh, nil
}

// receive reads one statement's answer. It returns an error of the server or the network, after which no more answers
// come. An error of the statement's callback is recorded in tx instead, and later results are then read and discarded.
func (tx *Tx) receive(pipeline *pgconn.Pipeline, conn *pgx.Conn, q *queued, fresh *prepared) error {
	read := q.read
	if read == nil || tx.failure != nil {
		read = func(pgx.Rows) error { return nil }
	}
	if q.text == "" {
		if err := read(nil); err != nil {
			tx.fail(q, err)
		}
		return nil
	}
	if fresh != nil {
		if _, err := pipeline.GetResults(); err != nil {
			return err
		}
		fresh.confirmed = true
	}
	answer, err := pipeline.GetResults()
	result, ok := answer.(*pgconn.ResultReader)
	if err != nil || !ok {
		return cmp.Or(err, errNoAnswer)
	}
	rows := pgx.RowsFromResultReader(conn.TypeMap(), result)
	readErr := read(rows)
	if _, err := result.Close(); err != nil {
		return err
	}
	readErr = cmp.Or(readErr, rows.Err())
	if readErr != nil {
		tx.fail(q, readErr)
	}
	if tx.failure == nil {
		tx.lastStatement = q.site
	}
	tx.begun = true
	tx.awaitAnswer()
	return nil
}

var errNoAnswer = errors.New("a statement has no answer")

// awaitAnswer restarts the watchdog. The watchdog is stopped between round trips, so that time spent in the
// operator is not blamed on the server.
func (tx *Tx) awaitAnswer() {
	wait := ConnectTimeout
	if tx.begun {
		wait += statementTimeout
	}
	tx.watchdog.Reset(wait)
}
