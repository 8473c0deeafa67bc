package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
)

const (
	// ConnectTimeout bounds a login at one address, and the lookup of its name.
	ConnectTimeout   = 5 * time.Second
	statementTimeout = 30 * time.Second
	// DefaultLockTimeout is short, so that the operator never queues for long in front of the application. It is below the
	// server's default deadlock_timeout, so that in a deadlock the operator gives way before the application is made to.
	DefaultLockTimeout = 500 * time.Millisecond
	// advisoryLockTimeout bounds the wait for other syncs, each of which may itself be waiting for a lock.
	advisoryLockTimeout = 5 * time.Second
	// idleTimeout has the server free the locks of an operator that froze in mid-transaction.
	idleTimeout = 20 * time.Second
)

// Why a transaction was cancelled.
var (
	ErrSilent      = errors.New("the server did not answer")
	errOutOfTime   = errors.New("the caller's deadline passed")
	errInterrupted = errors.New("the caller gave up")
)

// Options say how a transaction runs.
type Options struct {
	ReadOnly bool
	// Snapshot has all statements see the database as of one moment. It is for transactions that are ReadOnly.
	Snapshot bool
	// Owner, if not empty, names the writer whose advisory lock is held for the whole transaction.
	Owner string
	// LockTimeout bounds a wait for the application's locks. Zero means DefaultLockTimeout.
	LockTimeout time.Duration
	// UseSavepoints makes the first attempt use savepoints. Otherwise only an attempt after a refused value does.
	UseSavepoints bool
}

// Reader is the part of a transaction that code which changes nothing is given.
type Reader interface {
	// Queue has a statement sent with the next ones. read, unless it is nil, is then called for every row of the result.
	// Its error counts as the statement's. It may queue statements, but cannot wait for any.
	Queue(st Statement, read func(Row) error)
	// QueueModels queues the statement that GORM makes for an operation on a table's models. explain is as for Explained.
	QueueModels(table string, explain func(error) error, operation func(*gorm.DB) *gorm.DB)
	// Then calls do once all that is queued so far has succeeded. Its error counts as that of a statement.
	Then(do func() error)
	// Flush sends what is queued, and returns the first error.
	Flush() error
	// Each is Queue and Flush, but an error of read ends only the reading.
	Each(st Statement, read func(Row) error) error
	// Scan is Each for a result of one row.
	Scan(st Statement, into ...any) error
	// Savepoint undoes work that fails, or whose queued statements do, so that the transaction outlives the failure.
	Savepoint(work func() error) error
	// TryRead is Savepoint for a read that seldom fails. It may end the attempt with ErrNeedSavepoints instead.
	TryRead(read func() error) error
	// Facts may have to wait for the transaction's first answers. If they fail, so does the transaction.
	Facts() Facts
	// Memo is a place for what stays true as long as the connection lives.
	Memo() map[string]any
}

// Tx is one transaction.
type Tx struct {
	ctx     context.Context //nolint:containedctx // It is the transaction's, as in sql.Tx.
	gorm    *gorm.DB
	session *sql.Conn
	conn    *connState
	options Options
	facts   Facts

	queue       []queued
	queuedBytes int
	// depth is how many savepoints are open.
	depth   int
	failure *failure
	// begun and committed say that the server has answered BEGIN and COMMIT. sending says that answers are being read.
	begun, committed, sending bool

	// watchdog ends the transaction when the server goes silent, which no server-side timeout can.
	watchdog      *time.Timer
	lastStatement callSite
}

// isolation is READ COMMITTED for all but a snapshot, so that what is read after taking a lock is current.
func (o Options) isolation() sql.IsolationLevel {
	if o.Snapshot {
		return sql.LevelRepeatableRead
	}
	return sql.LevelReadCommitted
}

// transact runs work in one transaction.
func transact(ctx context.Context, db *gorm.DB, options Options, work func(*Tx) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tx := &Tx{ctx: ctx, watchdog: time.AfterFunc(ConnectTimeout, func() { cancel(ErrSilent) }), options: options}
	defer tx.watchdog.Stop()

	err := db.WithContext(WithoutPing(ctx)).Connection(func(conn *gorm.DB) (err error) {
		tx.watchdog.Stop()
		if tx.session, _ = conn.Statement.ConnPool.(*sql.Conn); tx.session == nil {
			return gorm.ErrInvalidDB
		}
		if tx.conn, err = stateOf(tx.session); err != nil {
			return err
		}
		conn.Statement.ConnPool = idleSession{tx.session, tx}
		return conn.Transaction(func(begun *gorm.DB) error {
			tx.gorm = begun
			tx.open()
			return tx.cause(work(tx))
		}, &sql.TxOptions{Isolation: options.isolation(), ReadOnly: options.ReadOnly})
	})

	// A cancelled transaction ends with one of several errors, so the context is asked.
	switch {
	case err == nil, fault.Is[CallerError](err):
		return err
	case errors.Is(context.Cause(ctx), ErrSilent):
		return ErrSilent
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errOutOfTime
	case ctx.Err() != nil:
		return errInterrupted
	}
	return &fault.LocatedError{Err: err, LastStatement: tx.lastStatement.String()}
}

// errSessionLost says that a session ended while it was idle. Finding that out only now spares every transaction a ping.
var errSessionLost = errors.New("the idle session has ended")

func (tx *Tx) begin(options *sql.TxOptions) {
	text := "BEGIN ISOLATION LEVEL " + strings.ToUpper(options.Isolation.String())
	if options.ReadOnly {
		text += " READ ONLY"
	}
	tx.Queue(Raw(text).Explained(func(err error) error {
		if tx.conn.used && !tx.begun {
			return errSessionLost
		}
		return err
	}), nil)
}

// Finish ends the transaction's work, which returned err. If that is nil it commits, in one round trip with the statements
// that are still queued, unless the answer to one of those may yet be refused.
//
// Work needs to call it only if it has to see the errors of its last statements.
func (tx *Tx) Finish(err error) error {
	if err = tx.cause(err); err != nil || tx.committed {
		return err
	}
	for tx.failure == nil && slices.ContainsFunc(tx.queue, func(q queued) bool { return q.read != nil }) {
		tx.send()
	}
	tx.Queue(Raw("COMMIT"), nil)
	err = tx.Flush()
	tx.committed = err == nil
	return err
}

// rollBack ends the session if it cannot end the transaction.
func (tx *Tx) rollBack() error {
	lost := tx.failure != nil && !tx.begun
	tx.queue = nil
	defer tx.watchdog.Stop()
	return withDriver(tx.session, func(conn *pgx.Conn) error {
		tx.awaitAnswer()
		const idle = 'I'
		server := conn.PgConn()
		if lost || server.IsClosed() || server.TxStatus() != idle && server.Exec(tx.ctx, "ROLLBACK").Close() != nil {
			return driver.ErrBadConn
		}
		return nil
	})
}

// Memo implements Reader.
func (tx *Tx) Memo() map[string]any { return tx.conn.memo }

// Records decodes each row of a query on the catalog into a T, by way of JSON, which carries the catalog's nested lists.
func Records[T any](db Reader, query string, args ...any) (all []*T, err error) {
	QueueRecords(db, &all, Cached(query, args...))
	err = db.Flush()
	return all, err
}

// QueueRecords is Records without the wait.
func QueueRecords[T any](db Reader, into *[]*T, query Statement) {
	db.Queue(query.Within("SELECT pg_catalog.to_json(record)::text FROM (%s) AS record"), func(row Row) error {
		var text []byte
		if err := row.Scan(&text); err != nil {
			return err
		}
		record := new(T)
		*into = append(*into, record)
		return json.Unmarshal(text, record)
	})
}

// AllowWorkMemory keeps the server from spilling many rows to disk, for the rest of the transaction.
func AllowWorkMemory(db Reader) {
	db.Queue(Raw(`SELECT pg_catalog.set_config('work_mem', $1, true)
		WHERE pg_catalog.pg_size_bytes(current_setting('work_mem')) < pg_catalog.pg_size_bytes($1)`, "16MB"), nil)
}
