package session

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// planLife bounds how long a cached plan outlives the size of table that it was made for.
const planLife = 10 * time.Second

// connState is what outlasts a transaction, and ends with its connection.
type connState struct {
	// process is the process id with which the connection was greeted.
	process uint32
	// direct is false behind a transaction pooler, where the next transaction may run in another session, so that
	// nothing can be cached. Such a pooler gives itself away by greeting with a process id that is not the server's.
	direct      bool
	cachedSince time.Time
	memo        map[string]any
}

// stateOf also empties the statement cache once it is old. By itself the server would plan anew only after an ANALYZE.
func stateOf(db *gorm.DB) (state *connState, err error) {
	conn, ok := db.Statement.ConnPool.(*sql.Conn)
	if !ok {
		return nil, gorm.ErrInvalidDB
	}
	err = conn.Raw(func(driverConn any) error {
		const key = "state"
		own, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return gorm.ErrUnsupportedDriver
		}
		server := own.Conn().PgConn()
		state, ok = server.CustomData()[key].(*connState)
		if !ok {
			state = &connState{process: server.PID(), cachedSince: time.Now(), memo: map[string]any{}}
			server.CustomData()[key] = state
		}
		if !state.direct || time.Since(state.cachedSince) < planLife {
			return nil
		}
		// DISCARD PLANS would do, but Pgpool then forgets the statements, and ends the session at the next use of one.
		state.cachedSince = time.Now()
		return own.Conn().DeallocateAll(db.Statement.Context)
	})
	return state, err
}

// connPool carries every statement of a transaction, those that GORM writes included. It applies forPrimary, and chooses
// whether the driver caches the statement.
type connPool struct {
	gorm.ConnPool
	cached bool
}

func (p connPool) withMode(args []any) []any {
	if !p.cached {
		return args
	}
	return append([]any{pgx.QueryExecModeCacheStatement}, args...)
}

func (p connPool) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	return p.ConnPool.ExecContext(ctx, forPrimary(text), p.withMode(args)...)
}

func (p connPool) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	return p.ConnPool.QueryContext(ctx, forPrimary(text), p.withMode(args)...)
}

func (p connPool) QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row {
	return p.ConnPool.QueryRowContext(ctx, forPrimary(text), p.withMode(args)...)
}
