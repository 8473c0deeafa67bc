package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	connectTimeout   = 5 * time.Second
	statementTimeout = 30 * time.Second
	// lockTimeout is short, so that the operator never queues for long in front of the application. It is below the
	// server's default deadlock_timeout, so that in a deadlock the operator gives way before the application is made to.
	lockTimeout = 500 * time.Millisecond
	// glanceTimeout replaces it for a table that was locked last time, so that its writers do not hog the pool.
	glanceTimeout = 20 * time.Millisecond
	// turnTimeout bounds the wait for other passes, each of which may itself be waiting for a lock.
	turnTimeout = 5 * time.Second
	// idleTimeout has the server free the locks of an operator that froze in mid-transaction.
	idleTimeout = 20 * time.Second
)

// session is one transaction.
type session struct {
	tx *gorm.DB
	// watchdog ends the transaction when the server goes silent, which no server-side timeout can.
	watchdog      *time.Timer
	lastStatement callSite
	sessionOptions

	notes                *notes
	role                 uint32
	hasSchema, hasLedger bool
	countsRows           bool
	// namesSystem says that every role may read the identifier that initdb gave the server.
	namesSystem bool
}

type sessionOptions struct {
	readOnly bool
	// owner, if set, is locked for the whole transaction.
	owner       *Owner
	lockTimeout time.Duration
	// careful is the opposite of hasty: see attempt.go.
	careful bool
	// reserveClaims is Terms.ReserveClaims.
	reserveClaims func(bytes int64) error
}

// openingQuery pins every setting that changes how a value is read or printed, and two of the planner's. They are local
// to the transaction, so they work behind a transaction pooler. Left out of the search path, pg_catalog is searched first;
// this query is read before that, and so names it everywhere.
const openingQuery = `
SELECT (SELECT pg_catalog.count(pg_catalog.set_config(name, value, true)) FROM (VALUES
		('TimeZone', 'UTC'), ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),
		('bytea_output', 'hex'), ('xmloption', 'content'), ('array_nulls', 'on'), ('row_security', 'on'), ('jit', 'off'),
		('timezone_abbreviations', 'Default'), ('plan_cache_mode', 'auto'),
		('search_path', ` + searchPath + `),
		('lock_timeout', $1), ('statement_timeout', $2), ('idle_in_transaction_session_timeout', $3)) AS s(name, value)
		WHERE pg_catalog.current_setting(name) OPERATOR(pg_catalog.<>) value),
	pg_catalog.current_setting('transaction_read_only')::boolean, pg_catalog.current_setting('track_counts')::boolean,
	pg_catalog.pg_backend_pid(), pg_catalog.quote_ident(current_user)::pg_catalog.regrole::bigint,
	pg_catalog.has_function_privilege('public', 'pg_catalog.pg_control_system()', 'EXECUTE'),
	pg_catalog.pg_try_advisory_xact_lock($4::integer, $5::integer), ` + ledgerPresence

// searchPath is the role's, without pg_catalog and with the ledger's schema last. That schema is "$user" for a role of
// its name, and its tables must hide none of the application's.
const searchPath = `(SELECT COALESCE(pg_catalog.string_agg(entry[1], ', ' ORDER BY
		pg_catalog.lower(entry[1]) OPERATOR(pg_catalog.=) '` + ledgerSchema + `' OR entry[1] OPERATOR(pg_catalog.=) '"` + ledgerSchema + `"'
			OR current_user OPERATOR(pg_catalog.=) '` + ledgerSchema + `' AND entry[1] OPERATOR(pg_catalog.~*) '^"?[$]user"?$', place), '')
	FROM pg_catalog.regexp_matches(pg_catalog.current_setting('search_path'), '(?:"[^"]*")+|[^,[:space:]]+', 'g')
		WITH ORDINALITY AS path(entry, place)
	WHERE entry[1] OPERATOR(pg_catalog.<>) ALL (ARRAY['pg_catalog', '"pg_catalog"']))`

// Why a transaction was cancelled.
var (
	errSilent      = errors.New("the server did not answer")
	errOutOfTime   = errors.New("the caller's deadline passed")
	errInterrupted = errors.New("the caller gave up")
)

// transact runs work in a READ COMMITTED transaction, so that what is read after taking a lock is current.
func transact(ctx context.Context, db *gorm.DB, options sessionOptions, work func(*session) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &session{watchdog: time.AfterFunc(connectTimeout, func() { cancel(errSilent) }), sessionOptions: options}
	defer s.watchdog.Stop()

	err := db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		s.tx = tx.WithContext(ctx)
		s.tx.Statement.ConnPool = primaryOnly{tx.Statement.ConnPool}
		if err := s.open(); err != nil {
			return err
		}
		defer s.awaitAnswer() // To COMMIT or ROLLBACK.
		return work(s)
	}, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: options.readOnly})

	// database/sql reports a cancelled transaction in several ways, so the context is asked.
	switch {
	case err == nil, is[callerError](err):
		return err
	case errors.Is(context.Cause(ctx), errSilent):
		return errSilent
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errOutOfTime
	case ctx.Err() != nil:
		return errInterrupted
	}
	return &locatedError{err, s.lastStatement}
}

// open also takes the owner's lock, which is nearly always free, and then costs no round trip.
func (s *session) open() error {
	s.lastStatement.record()
	var settings int
	var backend uint32
	var readOnly bool
	var locked sql.NullBool
	var key sql.NullInt32
	if s.owner != nil {
		key = sql.NullInt32{Int32: s.owner.lockKey(), Valid: true}
	}
	opening := raw(openingQuery, millis(s.lockTimeout), millis(statementTimeout), millis(idleTimeout), ownerLocks, key).
		through(func(ctx context.Context, conn *pgx.Conn, text string) (string, error) {
			s.notes = notesOf(conn)
			return forGood(ctx, conn, text)
		})
	err := s.tx.Raw("?", opening).Row().
		Scan(&settings, &readOnly, &s.countsRows, &backend, &s.role, &s.namesSystem, &locked, &s.hasSchema, &s.hasLedger)
	if err != nil {
		return err
	}
	s.notes.direct = backend == s.notes.process
	switch {
	case readOnly && !s.readOnly:
		return errStandby
	case key.Valid && !locked.Bool:
		return s.lock(ownerLocks, key.Int32)
	}
	return nil
}

var errStandby = errors.New("the session is read-only")

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// orm returns the transaction for one more statement.
func (s *session) orm() *gorm.DB {
	s.awaitAnswer()
	s.lastStatement.record()
	return s.tx
}

// awaitAnswer starts the watchdog. exec, scan and each stop it again, so that the operator's own time is not the server's.
func (s *session) awaitAnswer() { s.watchdog.Reset(statementTimeout + connectTimeout) }

// statement is finished SQL with $n parameters. As a clause.Expression it passes through GORM untouched, where a
// plain string would have every ? and @ replaced, even inside a quoted name.
type statement struct {
	text string
	args []any
}

func raw(text string, args ...any) statement { return statement{text, args} }

// within puts the statement in place of the %s in a larger one.
func (st statement) within(outer string) statement {
	return raw(fmt.Sprintf(outer, st.text), st.args...)
}

// Build implements clause.Expression.
func (st statement) Build(builder clause.Builder) {
	if target, ok := builder.(*gorm.Statement); ok {
		target.SQL.WriteString(st.text)
		target.Vars = append(target.Vars, st.args...)
	}
}

func (s *session) exec(st statement) (affected int, err error) {
	defer s.watchdog.Stop()
	result := s.orm().Exec("?", st)
	return int(result.RowsAffected), result.Error
}

// scan reads a result of exactly one row.
func (s *session) scan(st statement, into ...any) error {
	defer s.watchdog.Stop()
	return s.orm().Raw("?", st).Row().Scan(into...)
}

func (s *session) each(st statement, read func(*sql.Rows) error) error {
	defer s.watchdog.Stop()
	result, err := s.orm().Raw("?", st).Rows()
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

// records decodes each row of a query on the catalog into a T, by way of JSON, which carries the catalog's nested lists.
func records[T any](s *session, query string, args ...any) ([]*T, error) {
	var all []*T
	err := s.each(prepared("SELECT pg_catalog.to_json(record) FROM ("+query+") AS record", args...), func(result *sql.Rows) error {
		var text sql.RawBytes
		if err := result.Scan(&text); err != nil {
			return err
		}
		all = append(all, new(T))
		return json.Unmarshal(text, all[len(all)-1])
	})
	return all, err
}
