package model

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
)

const (
	createSlot   = "SELECT pg_create_logical_replication_slot('audit', 'test_decoding')"
	changesQuery = "SELECT (lsn - '0/0')::bigint, xid::text, data " +
		"FROM pg_logical_slot_get_changes('audit', NULL, NULL, 'skip-empty-xacts', '1')"
	// byApplication begins the application's transactions, to tell them from the operator's.
	byApplication = "SELECT pg_logical_emit_message(true, 'application', ''); "
)

const (
	auditedRename     = "audited: operator's rename"
	auditedRetirement = "audited: operator's retirement"
	auditedUndeclared = "audited: operator's prune of an undeclared row"
)

var (
	decodedChange = regexp.MustCompile(`^table (world\d+)\.(\w+): (\w+): (.*)`)
	decodedColumn = regexp.MustCompile(`(\w+)\[\w+\]:'?([^' ]*)`)
)

// audit reads from the write-ahead log every row that the operator has written, also one that is later put back.
// Unlike an audit trigger, that leaves the tables as the operator would find them.
type audit struct {
	mu         sync.Mutex
	session    *pgx.Conn
	sessionEra int
	// lastCommit is the log position of the latest transaction that has been read. A restart may repeat earlier ones.
	lastCommit int64
	unchecked  map[string][]change
}

// A change is a write as the log has it. An INSERT has no row before, and a DELETE none after.
type change struct {
	world, table, action string
	before, after        map[string]string
}

// operatorChanges are those in a world since the last call.
func (r *rig) operatorChanges(ctx context.Context, world string) (changes []change, err error) {
	r.faults.serverUp.RLock()
	defer r.faults.serverUp.RUnlock()
	a := &r.audit
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.session == nil || a.sessionEra != r.faults.era {
		a.close(ctx)
		if a.session, err = r.box.Postgres.AdminOf(r.box.Database).Connect(ctx); err != nil {
			return nil, err
		}
		a.sessionEra = r.faults.era
	}
	err = a.read(ctx)
	changes, a.unchecked[world] = a.unchecked[world], nil
	return changes, err
}

func (a *audit) close(ctx context.Context) {
	if a.session != nil {
		_ = a.session.Close(ctx) // It fails after a restart of the server.
	}
}

func (a *audit) read(ctx context.Context) error {
	var at int64
	var xid, line, applicationXID string
	var transaction []change
	result, err := a.session.Query(ctx, changesQuery)
	if err != nil {
		return err
	}
	_, err = pgx.ForEachRow(result, []any{&at, &xid, &line}, func() error {
		switch parts := decodedChange.FindStringSubmatch(line); {
		case parts != nil:
			transaction = append(transaction, decode(parts[1], parts[2], parts[3], parts[4]))
		case strings.HasPrefix(line, "BEGIN"):
			transaction = nil
		case strings.HasPrefix(line, "message:"):
			applicationXID = xid
		case strings.HasPrefix(line, "COMMIT") && at > a.lastCommit && xid != applicationXID:
			a.lastCommit = at
			for _, c := range transaction {
				a.unchecked[c.world] = append(a.unchecked[c.world], c)
			}
		}
		return nil
	})
	return err
}

func decode(world, table, action, rows string) change {
	before, after, _ := strings.Cut(rows, "new-tuple:")
	if action == "INSERT" {
		before, after = "", rows
	}
	columns := func(row string) map[string]string {
		values := map[string]string{}
		for _, column := range decodedColumn.FindAllStringSubmatch(row, -1) {
			values[column[1]] = column[2]
		}
		return values
	}
	return change{world: world, table: table, action: action, before: columns(before), after: columns(after)}
}

// checkAudit fails if the operator made a write that no order of syncs makes, whatever became of the row later.
func (w *world) checkAudit(ctx context.Context) error {
	changes, err := w.operatorChanges(ctx, w.name)
	if err != nil {
		return err
	}
	for _, c := range changes {
		row := c.before
		if c.action == "INSERT" {
			row = c.after
		}
		// A column that is not there counts as zero.
		note, _ := strconv.Atoi(row["note"])
		age, _ := strconv.ParseInt(c.after["age"], 10, 32)
		id := w.idNumber(row["id"])
		made := write{
			action: c.action, at: positionOf(slices.Index(tableNames[:], c.table), id, row["country"]), note: note,
			after: person{name: c.after["name"], age: int32(age), country: c.after["country"]}, id: max(w.idNumber(c.after["id"]), 0),
		}
		if id < 0 || !w.oracle.writes[made] {
			return fmt.Errorf("the operator had no right to %s in %s, from %v to %v", c.action, c.table, c.before, c.after)
		}
		w.tally.add(fmt.Sprintf("audited: operator's %s, triggers: %t", c.action, w.triggers))
		switch {
		case w.oracle.undeclared[made]:
			w.tally.add(auditedUndeclared)
		case c.action == "UPDATE" && c.before["id"] != c.after["id"]:
			w.tally.add(auditedRename)
		case c.action == "UPDATE" && age == retiredAge:
			w.tally.add(auditedRetirement)
		}
		if c.table == tableNames[accounts] && c.action == "UPDATE" && c.before["country"] != c.after["country"] {
			w.tally.add("audited: operator's UPDATE of an account's country")
		}
	}
	return nil
}
