package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	tablesDDL = `
CREATE SCHEMA $SCHEMA;
CREATE TABLE $SCHEMA.students (id text PRIMARY KEY, name text, age int, country text NOT NULL, note int NOT NULL DEFAULT 0);
CREATE TABLE $SCHEMA.members (serial bigserial PRIMARY KEY, LIKE $SCHEMA.students INCLUDING DEFAULTS, UNIQUE (id));
CREATE TABLE $SCHEMA.accounts (serial bigserial PRIMARY KEY, LIKE $SCHEMA.students INCLUDING DEFAULTS, UNIQUE (id, country));
ALTER TABLE $SCHEMA.students ADD mentor bigint;
CREATE TABLE $SCHEMA.visits (member bigint PRIMARY KEY);
CREATE FUNCTION $SCHEMA.nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';`

	familyDDL = `
ALTER TABLE $SCHEMA.students ADD FOREIGN KEY (mentor) REFERENCES $SCHEMA.members;
ALTER TABLE $SCHEMA.visits ADD FOREIGN KEY (member) REFERENCES $SCHEMA.members;`

	// auditDDL puts a table's old rows in the write-ahead log.
	auditDDL   = "ALTER TABLE $SCHEMA.%s REPLICA IDENTITY FULL;"
	triggerDDL = "CREATE TRIGGER nothing AFTER INSERT OR UPDATE OR DELETE ON $SCHEMA.%s FOR EACH ROW EXECUTE FUNCTION $SCHEMA.nothing();"
)

// withSession runs use in the application's session. The server is not restarted meanwhile, so that it is never in
// doubt whether the application's statement took effect.
func (w *world) withSession(ctx context.Context, use func(*pgx.Conn) error) (err error) {
	w.faults.serverUp.RLock()
	defer w.faults.serverUp.RUnlock()
	if w.session == nil || w.sessionEra != w.faults.era {
		w.closeSession(ctx)
		if w.session, err = w.box.Database.Connect(ctx); err != nil {
			return err
		}
		if _, err := w.session.Exec(ctx, "SET application_name = application"); err != nil {
			return err
		}
		w.sessionEra = w.faults.era
	}
	return use(w.session)
}

func (w *world) closeSession(ctx context.Context) {
	if w.session != nil {
		_ = w.session.Close(ctx) // It fails after a restart of the server.
	}
}

// exec runs statements as one transaction, and returns how many rows the last one changed.
func (w *world) exec(ctx context.Context, sql string) (changed int64, err error) {
	err = w.withSession(ctx, func(session *pgx.Conn) error {
		tag, err := session.Exec(ctx, strings.ReplaceAll(sql, "$SCHEMA", w.name))
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

// awaitSyncs waits out the syncs that overlapped the application's last write. A sync that overlaps one write to
// one row acts as if it came before or after it. One that overlaps two need not, and the oracle could not follow it.
func (w *world) awaitSyncs(ctx context.Context) error {
	if !w.overlapped {
		return nil
	}
	w.overlapped = false
	for _, table := range tableNames {
		if _, err := w.exec(ctx, "SELECT; LOCK TABLE $SCHEMA."+table); err != nil {
			return err
		}
	}
	return nil
}

// retarget moves a step on to the next position and id at which it is likely to change a row.
func (w *world) retarget(ctx context.Context, s step) (step, error) {
	now := snapshot{serials: map[serial]position{}}
	if err := w.withSession(ctx, func(*pgx.Conn) error { return w.readRows(ctx, &now) }); err != nil {
		return s, err
	}
	table, id := s.at.table(), s.at.id()
	for n := range idCount {
		next := (id + n) % idCount
		same, rows := positionOf(table, next, s.at.country()), now.db.rowsOf(table, next)
		if s.action == appInsert && !now.db[same].exists() {
			s.at = same
			break
		}
		if s.action != appInsert && len(rows) > 0 {
			s.at = rows[max(0, slices.Index(rows, same))]
			break
		}
	}
	for range idCount {
		if s.newID != s.at.id() && !now.db[positionOf(table, s.newID, s.at.country())].exists() {
			return s, nil
		}
		s.newID = (s.newID + 1) % idCount
	}
	s.newID = (s.at.id() + 1) % idCount
	return s, nil
}

// runStatement plays a step of the application's, and says whether it changed a row.
func (w *world) runStatement(ctx context.Context, s step, number int) (bool, error) {
	if err := w.awaitSyncs(ctx); err != nil {
		return false, err
	}
	changed, err := w.exec(ctx, byApplication+w.statement(s, number))
	refusals := []string{pgerrcode.UniqueViolation, pgerrcode.ForeignKeyViolation, pgerrcode.DeadlockDetected}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains(refusals, refusal.Code) {
		return false, nil
	}
	if err != nil || changed == 0 {
		return false, err
	}
	w.overlapped, w.drifted = true, true
	w.oracle.advance(func(st *state) bool { return st.db.run(s, number) })
	return true, nil
}

func (w *world) statement(s step, number int) string {
	table, id := "$SCHEMA."+tableNames[s.at.table()], w.id(s.at.id())
	where := fmt.Sprintf("WHERE id = '%s'", id)
	if s.at.country() != "" {
		where += fmt.Sprintf(" AND country = '%s'", s.at.country())
	}
	insert := "INSERT INTO " + table + " (id, name, age, country, note) "
	values := fmt.Sprintf("'%s', %d, '%s', %d", s.values.name, s.values.age, s.values.country, number)
	update := "UPDATE " + table + " SET %s " + where
	// A statement that writes to several positions may overlap no sync.
	lock := "LOCK TABLE " + table + "; "
	switch {
	case s.action == appInsert:
		return fmt.Sprintf("%s VALUES ('%s', %s)", insert, id, values)
	case s.action == appDelete:
		return "DELETE FROM " + table + " " + where
	case s.action == appEmpty:
		return lock + "DELETE FROM " + table
	case s.action == appVisit:
		return "INSERT INTO $SCHEMA.visits SELECT serial FROM " + table + " " + where
	case s.action == appEndVisits:
		return "LOCK TABLE $SCHEMA.members; DELETE FROM $SCHEMA.visits"
	case s.action == appEndMentors:
		return "LOCK TABLE $SCHEMA.students; UPDATE $SCHEMA.students SET mentor = NULL"
	case s.action == appDuplicate:
		return lock + insert + "SELECT DISTINCT id, " + values + " FROM " + table + " ON CONFLICT DO NOTHING"
	case s.action == appReuse:
		return lock + fmt.Sprintf(update, fmt.Sprintf("id = '%s', note = %d", w.id(s.newID), number))
	case s.values.name != "":
		return fmt.Sprintf(update, "name = '"+s.values.name+"'")
	case s.values.age != 0:
		return fmt.Sprintf(update, fmt.Sprint("age = ", s.values.age))
	case s.values.country != "" && s.at.table() == accounts:
		return lock + fmt.Sprintf(update, "country = '"+s.values.country+"'")
	case s.values.country != "":
		return fmt.Sprintf(update, "country = '"+s.values.country+"'")
	}
	return fmt.Sprintf(update, fmt.Sprint("note = ", number))
}

// run is the model of [world.statement]. It says whether the statement could have changed a row.
func (d *database) run(s step, number int) bool {
	if s.action == appEmpty || s.action == appDuplicate {
		return d.runOnAll(s, number)
	}
	if s.action == appEndVisits || s.action == appEndMentors {
		for at := range d {
			if s.action == appEndVisits {
				d[at].visited = false
			} else {
				d[at].mentor = ""
			}
		}
		return true
	}
	p, to := &d[s.at], s.at
	if p.exists() == (s.action == appInsert) || s.action == appDelete && d.referenced(s.at) {
		return false
	}
	switch {
	case s.action == appInsert:
		p.person, p.note = s.values, number
	case s.action == appDelete:
		d.vacate(s.at)
	case s.action == appVisit:
		p.visited = true
	case s.action == appReuse:
		p.note, to = number, positionOf(s.at.table(), s.newID, p.country)
	case s.values.name != "":
		p.name = s.values.name
	case s.values.age != 0:
		p.age = s.values.age
	case s.values.country != "":
		p.country, to = s.values.country, positionOf(s.at.table(), s.at.id(), s.values.country)
	default:
		p.note = number
	}
	free := to == s.at || !d[to].exists()
	d.shift(s.at, to)
	return free
}

func (d *database) runOnAll(s step, number int) bool {
	before := *d
	for id := range idCount {
		for _, at := range before.rowsOf(accounts, id) {
			if s.action == appEmpty {
				d.vacate(at)
				continue
			}
			twin := &d[positionOf(accounts, id, s.values.country)]
			if !twin.exists() {
				twin.person, twin.note = s.values, number
			}
		}
	}
	return *d != before
}
