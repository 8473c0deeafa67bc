package session

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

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
	// Scan reads a result of exactly one row.
	Scan(st Statement, into ...any) error
	// Each calls read for every row of the result.
	Each(st Statement, read func(*sql.Rows) error) error
	// Find reads a table's models that meet the condition, in order of their ids. A limit of -1 is none.
	Find(into any, table string, limit int, condition string, args ...any) error
	// Savepoint undoes work that fails, so that the transaction outlives the failure.
	Savepoint(work func() error) error
	// TryRead is Savepoint for a read that seldom fails. It may end the attempt with ErrNeedSavepoints instead.
	TryRead(read func() error) error
	Facts() Facts
	// Memo is a place for what stays true as long as the connection lives.
	Memo() map[string]any
}

// Tx is one transaction.
type Tx struct {
	gorm    *gorm.DB
	options Options
	facts   Facts
	conn    *connState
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
	tx := &Tx{watchdog: time.AfterFunc(ConnectTimeout, func() { cancel(ErrSilent) }), options: options}
	defer tx.watchdog.Stop()

	err := db.WithContext(ctx).Connection(func(conn *gorm.DB) (err error) {
		if tx.conn, err = stateOf(conn); err != nil {
			return err
		}
		return conn.Transaction(func(begun *gorm.DB) error {
			tx.gorm = begun.Session(&gorm.Session{NewDB: true, Context: ctx})
			defer tx.awaitAnswer() // To COMMIT or ROLLBACK.
			if err := tx.open(); err != nil {
				return err
			}
			return work(tx)
		}, &sql.TxOptions{Isolation: options.isolation(), ReadOnly: options.ReadOnly})
	})

	// database/sql reports a cancelled transaction in several ways, so the context is asked.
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

// Table returns GORM's handle for one statement on a table's models.
func (tx *Tx) Table(name string) *gorm.DB { return tx.next(true).Table(name) }

// next returns the handle for one more statement.
func (tx *Tx) next(cached bool) *gorm.DB {
	tx.awaitAnswer()
	tx.lastStatement.record()
	db := tx.gorm.Scopes()
	db.Statement.ConnPool = connPool{db.Statement.ConnPool, cached && tx.conn.direct}
	return db
}

// awaitAnswer starts the watchdog. The answer stops it, so that the operator's own time does not count as the server's.
func (tx *Tx) awaitAnswer() { tx.watchdog.Reset(statementTimeout + ConnectTimeout) }

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(st Statement) (affected int, err error) {
	defer tx.watchdog.Stop()
	result := tx.next(st.cached).Exec("?", st)
	return int(result.RowsAffected), result.Error
}

// Scan implements Reader.
func (tx *Tx) Scan(st Statement, into ...any) error {
	defer tx.watchdog.Stop()
	return tx.next(st.cached).Raw("?", st).Row().Scan(into...)
}

// Each implements Reader.
func (tx *Tx) Each(st Statement, read func(*sql.Rows) error) error {
	defer tx.watchdog.Stop()
	result, err := tx.next(st.cached).Raw("?", st).Rows()
	if err != nil {
		return err
	}
	defer func() { _ = result.Close() }()
	for result.Next() {
		if err := read(result); err != nil {
			return err
		}
	}
	return result.Err()
}

// Find implements Reader.
func (tx *Tx) Find(into any, table string, limit int, condition string, args ...any) error {
	defer tx.watchdog.Stop()
	return tx.Table(table).Where(condition, args...).Order("id").Limit(limit).Find(into).Error
}

// Memo implements Reader.
func (tx *Tx) Memo() map[string]any { return tx.conn.memo }

// Records decodes each row of a query on the catalog into a T, by way of JSON, which carries the catalog's nested lists.
func Records[T any](db Reader, query string, args ...any) ([]*T, error) {
	var all []*T
	err := db.Each(Cached("SELECT pg_catalog.to_json(record) FROM ("+query+") AS record", args...), func(result *sql.Rows) error {
		var text sql.RawBytes
		if err := result.Scan(&text); err != nil {
			return err
		}
		all = append(all, new(T))
		return json.Unmarshal(text, all[len(all)-1])
	})
	return all, err
}

// AllowWorkMemory keeps the server from spilling many rows to disk, for the rest of the transaction.
func AllowWorkMemory(db Reader) error {
	return db.Each(Raw(`SELECT pg_catalog.set_config('work_mem', $1, true)
		WHERE pg_catalog.pg_size_bytes(current_setting('work_mem')) < pg_catalog.pg_size_bytes($1)`, "16MB"),
		func(*sql.Rows) error { return nil })
}
