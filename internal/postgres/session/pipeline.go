package session

import (
	"cmp"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pgx.Batch would take a round trip of its own to prepare a statement, and caches either all of a batch or none of it.
// So this file uses the driver's pipeline directly, and conn.go keeps the prepared statements.

// send runs the queued statements in one round trip. The server skips those after one that it fails.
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

// exchange returns only the errors that belong to no single statement.
func (tx *Tx) exchange(conn *pgx.Conn, batch []queued) (err error) {
	tx.awaitAnswer()
	pipeline := conn.PgConn().StartPipeline(tx.ctx)
	defer func() {
		if closing := pipeline.Close(); err == nil {
			err = closing
		}
	}()
	closed := 0
	if !tx.begun {
		closed = tx.conn.closeUnwanted(pipeline)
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

// write adds a statement to the pipeline. Parameters and results travel as text, which needs no knowledge of their types.
func (tx *Tx) write(pipeline *pgconn.Pipeline, conn *pgx.Conn, st Statement) (fresh *prepared, err error) {
	if st.text == "" {
		return nil, nil
	}
	var encoded pgx.ExtendedQueryBuilder
	if err := encoded.Build(conn.TypeMap(), nil, st.args); err != nil {
		return nil, err
	}
	switch p := tx.conn.preparedFor(st); {
	case p == nil:
		pipeline.SendQueryParams(forPrimary(st.text), encoded.ParamValues, nil, nil, nil)
	case !p.sent:
		p.sent, fresh = true, p
		pipeline.SendPrepare(p.name, forPrimary(st.text), nil)
		fallthrough
	default:
		pipeline.SendQueryPrepared(p.name, encoded.ParamValues, nil, nil)
	}
	// The server would else hold all answers back until the last, and several slow statements would look like silence.
	pipeline.SendFlushRequest()
	return fresh, nil
}

// receive reads one statement's answer. Its error is the server's or the connection's, after which no answer follows.
// Once a reader has refused its result, further ones are passed over.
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
	refusal := read(rows)
	if _, err := result.Close(); err != nil {
		return err
	}
	if refusal = cmp.Or(refusal, rows.Err()); refusal != nil {
		tx.fail(q, refusal)
	}
	if tx.failure == nil {
		tx.lastStatement = q.site
	}
	tx.begun = true
	tx.awaitAnswer()
	return nil
}

var errNoAnswer = errors.New("a statement has no answer")

// awaitAnswer starts the watchdog. It stops between round trips, so that the operator's own time does not count as the server's.
func (tx *Tx) awaitAnswer() {
	wait := ConnectTimeout
	if tx.begun {
		wait += statementTimeout
	}
	tx.watchdog.Reset(wait)
}
