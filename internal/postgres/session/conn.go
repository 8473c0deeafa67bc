package session

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

const (
	// planLife bounds how long a cached plan outlives the size of table that it was made for. By itself the server would
	// plan anew only after an ANALYZE.
	planLife = 10 * time.Second
	// maxPrepared bounds the server's memory for one session's plans. A transaction starts with at most keptPrepared.
	maxPrepared, keptPrepared = 96, 64
)

// connState is what outlasts a transaction, and ends with its connection.
type connState struct {
	// process is the process id with which the connection was greeted.
	process uint32
	// used says that a transaction has been opened on it.
	used bool
	// direct is false behind a transaction pooler, where the next transaction may run in another session, so that
	// nothing can be cached. Such a pooler gives itself away by greeting with a process id that is not the server's.
	direct bool
	memo   map[string]any

	// prepared goes by the statements' texts. unwanted are the names of those that the server has yet to close.
	prepared map[string]*prepared
	unwanted []string
	// uses counts the uses of prepared statements.
	uses int
}

// prepared is a statement that the session keeps.
type prepared struct {
	text, name      string
	since           time.Time
	lastUse         int
	sent, confirmed bool
}

func withDriver(session *sql.Conn, use func(*pgx.Conn) error) error {
	return session.Raw(func(driverConn any) error {
		own, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return gorm.ErrUnsupportedDriver
		}
		return use(own.Conn())
	})
}

func stateOf(session *sql.Conn) (state *connState, err error) {
	err = withDriver(session, func(conn *pgx.Conn) error {
		const key = "state"
		server := conn.PgConn()
		if state, _ = server.CustomData()[key].(*connState); state == nil {
			state = &connState{process: server.PID(), memo: map[string]any{}, prepared: map[string]*prepared{}}
			server.CustomData()[key] = state
		}
		return nil
	})
	return state, err
}

// preparedFor is nil for a statement that is not to be cached, or for which there is no room.
func (c *connState) preparedFor(st Statement) *prepared {
	if !st.cached || !c.direct {
		return nil
	}
	c.uses++
	p := c.prepared[st.text]
	if p == nil {
		if len(c.prepared)+len(c.unwanted) >= maxPrepared {
			return nil
		}
		p = &prepared{text: st.text, name: "statement_" + strconv.Itoa(c.uses), since: time.Now()}
		c.prepared[st.text] = p
	}
	p.lastUse = c.uses
	return p
}

// forget has a statement prepared anew at its next use. After a failure that may help: a migration can outdate one for good.
func (c *connState) forget(text string) {
	p := c.prepared[text]
	if p != nil && p.confirmed {
		c.unwanted = append(c.unwanted, p.name)
	}
	delete(c.prepared, text)
}

// forgetUnconfirmed drops those that the server has skipped. The list may have gaps.
func (c *connState) forgetUnconfirmed(sent []*prepared) {
	for _, p := range sent {
		if p != nil && !p.confirmed {
			delete(c.prepared, p.text)
		}
	}
}

// closeUnwanted closes the statements that are old or have been unused longest, and returns how many answers that makes.
// DISCARD PLANS would do for the old ones, but Pgpool then forgets the statements, and ends the session at the next use of one.
func (c *connState) closeUnwanted(pipeline *pgconn.Pipeline) (closed int) {
	latestFirst := func(a, b *prepared) int { return cmp.Compare(b.lastUse, a.lastUse) }
	for i, p := range slices.SortedFunc(maps.Values(c.prepared), latestFirst) {
		if i >= keptPrepared || time.Since(p.since) > planLife {
			c.forget(p.text)
		}
	}
	for _, name := range c.unwanted {
		pipeline.SendDeallocate(name)
	}
	closed, c.unwanted = len(c.unwanted), nil
	return closed
}
