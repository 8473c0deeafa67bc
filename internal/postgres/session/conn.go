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
	// direct is false behind a pooler, where the next transaction may run in another session, so that nothing can be
	// cached. A pooler gives itself away by greeting with a process id that is not the server's.
	direct     bool
	plansSince time.Time
	memo       map[string]any
}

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
			state = &connState{process: server.PID(), plansSince: time.Now(), memo: map[string]any{}}
			server.CustomData()[key] = state
		}
		return nil
	})
	return state, err
}

// expirePlans has the server plan the cached statements anew. By itself it would only after the next ANALYZE.
func (tx *Tx) expirePlans() error {
	if !tx.conn.direct || time.Since(tx.conn.plansSince) < planLife {
		return nil
	}
	tx.conn.plansSince = time.Now()
	_, err := tx.Exec(Raw("DISCARD PLANS"))
	return err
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
