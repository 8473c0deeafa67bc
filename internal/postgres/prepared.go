package postgres

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// Planning a statement on a few rows costs the server several times as much as running it.

const (
	// fewRows is the most for which a statement is worth preparing.
	fewRows = 10
	// planLife bounds how long a plan outlives the size of table that it was made for.
	planLife = 10 * time.Second
	// maxRecurring bounds the server's memory for one session's plans.
	maxRecurring = 64
)

// prepared is a query that the server plans once for each session. It is for a fixed number of texts, whose best plan
// does not depend on the size of the ledger or of a user's table.
// A parameter that would sway the planner's estimates goes in a subquery, or the server plans every execution after all.
func prepared(text string, args ...any) statement { return raw(text, args...).through(forGood) }

// recurring is prepared, for a while, once a session is asked to run it again. If it names a column's type it must name
// the table too, whose change has the server plan it anew.
func (st statement) recurring() statement { return st.through(forAWhile) }

func (st statement) forRows(n int) statement {
	if n > fewRows {
		return st
	}
	return st.recurring()
}

// recurringORM is orm for a query by a model's unique or nearly unique columns.
func (s *session) recurringORM(table string) *gorm.DB {
	db := s.orm().Table(table)
	db.Statement.ConnPool = recurringPool{db.Statement.ConnPool}
	return db
}

type recurringPool struct{ gorm.ConnPool }

func (p recurringPool) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	return p.ConnPool.QueryContext(ctx, text, raw(text, args...).recurring().args...)
}

// notes outlast a transaction, and end with its connection.
type notes struct {
	process uint32
	// direct is false behind a pooler, where the next transaction may run in another session, and so nothing is prepared.
	// A pooler gives itself away by greeting its client with a process id that is not the server's.
	direct bool
	// recent are the recurring statements that have been run since the time, and the names of those that are prepared.
	recent map[string]string
	since  time.Time
	// named counts the names given out.
	named int
	types builtinTypes
}

func notesOf(conn *pgx.Conn) *notes {
	const key = "notes"
	kept, ok := conn.PgConn().CustomData()[key].(*notes)
	if !ok {
		kept = &notes{process: conn.PgConn().PID(), recent: map[string]string{}, since: time.Now(), types: builtinTypes{}}
		conn.PgConn().CustomData()[key] = kept
	}
	return kept
}

// hook sees a statement on its connection, and returns the text or the name to run.
type hook func(ctx context.Context, conn *pgx.Conn, text string) (string, error)

// RewriteQuery implements pgx.QueryRewriter, the one way to get the connection from under database/sql.
func (h hook) RewriteQuery(ctx context.Context, conn *pgx.Conn, text string, args []any) (string, []any, error) {
	text, err := h(ctx, conn, text)
	return text, args, err
}

func (st statement) through(h hook) statement { return raw(st.text, append([]any{h}, st.args...)...) }

func forGood(ctx context.Context, conn *pgx.Conn, text string) (_ string, err error) {
	if notesOf(conn).direct {
		_, err = conn.Prepare(ctx, text, text)
	}
	return text, err
}

func forAWhile(ctx context.Context, conn *pgx.Conn, text string) (string, error) {
	n := notesOf(conn)
	if !n.direct {
		return text, nil
	}
	if err := n.expire(ctx, conn); err != nil {
		return "", err
	}
	name, seen := n.recent[text]
	switch {
	case !seen:
		if len(n.recent) < maxRecurring {
			n.recent[text] = ""
		}
		return text, nil
	case name == "":
		n.named++
		name = "recurring_" + strconv.Itoa(n.named)
		if _, err := conn.Prepare(ctx, name, text); err != nil {
			return "", err
		}
		n.recent[text] = name
	}
	return name, nil
}

func (n *notes) expire(ctx context.Context, conn *pgx.Conn) error {
	if time.Since(n.since) < planLife {
		return nil
	}
	for text, name := range n.recent {
		if name != "" {
			if err := conn.Deallocate(ctx, name); err != nil {
				return err
			}
		}
		delete(n.recent, text)
	}
	n.since = time.Now()
	return nil
}
