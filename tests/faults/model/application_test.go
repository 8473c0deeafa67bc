package model

import (
	"context"
	"errors"
	"fmt"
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
CREATE TABLE $SCHEMA.audit (action text, "table" text, id text, note int, name text, age int, country text);`

	// auditDDL records every row that anyone but the application writes, also one that is later put back.
	auditDDL = `
CREATE FUNCTION $SCHEMA.audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF current_setting('application_name') <> 'application' THEN
    INSERT INTO $SCHEMA.audit VALUES (TG_OP, TG_TABLE_NAME, coalesce(OLD.id, NEW.id), coalesce(OLD.note, 0),
      coalesce(NEW.name, ''), coalesce(NEW.age, 0), coalesce(NEW.country, ''));
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON $SCHEMA.students FOR EACH ROW EXECUTE FUNCTION $SCHEMA.audit();
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON $SCHEMA.members FOR EACH ROW EXECUTE FUNCTION $SCHEMA.audit();`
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

// awaitPasses waits out the passes that overlapped the application's last write. A pass that overlaps one write to
// one row acts as if it came before or after it. One that overlaps two need not, and the oracle could not follow it.
func (w *world) awaitPasses(ctx context.Context) error {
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

// retarget moves a step on to the next ids on which it is likely to change a row.
func (w *world) retarget(ctx context.Context, s step) (step, error) {
	now := snapshot{serials: map[string]int{}}
	err := w.withSession(ctx, func(*pgx.Conn) error { return w.readRows(ctx, &now) })
	next := func(id int, exists bool) int {
		for range idCount {
			if now.db[s.table][id].exists() == exists {
				break
			}
			id = (id + 1) % idCount
		}
		return id
	}
	if s.id, s.newID = next(s.id, s.action != appInsert), next(s.newID, false); s.newID == s.id {
		s.newID = (s.id + 1) % idCount
	}
	return s, err
}

// runStatement plays a step of the application's, and says whether it changed a row.
func (w *world) runStatement(ctx context.Context, s step, number int) (bool, error) {
	if err := w.awaitPasses(ctx); err != nil {
		return false, err
	}
	changed, err := w.exec(ctx, w.statement(s, number))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == pgerrcode.UniqueViolation {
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
	table, id := "$SCHEMA."+tableNames[s.table], w.id(s.id)
	update := fmt.Sprintf("UPDATE %s SET %%s WHERE id = '%s'", table, id)
	switch {
	case s.action == appInsert:
		return fmt.Sprintf("INSERT INTO %s (id, name, age, country, note) VALUES ('%s', '%s', %d, '%s', %d)",
			table, id, s.values.name, s.values.age, s.values.country, number)
	case s.action == appDelete:
		return fmt.Sprintf("DELETE FROM %s WHERE id = '%s'", table, id)
	case s.action == appReuse: // It writes to two ids, so it may overlap no pass.
		return "LOCK TABLE " + table + "; " + fmt.Sprintf(update, fmt.Sprintf("id = '%s', note = %d", w.id(s.newID), number))
	case s.values.name != "":
		return fmt.Sprintf(update, "name = '"+s.values.name+"'")
	case s.values.country != "":
		return fmt.Sprintf(update, "country = '"+s.values.country+"'")
	}
	return fmt.Sprintf(update, fmt.Sprint("note = ", number))
}

// run is the model of [world.statement]. It says whether the statement could have changed a row.
func (d *database) run(s step, number int) bool {
	p := &d[s.table][s.id]
	if p.exists() == (s.action == appInsert) {
		return false
	}
	switch {
	case s.action == appInsert:
		p.person, p.note = s.values, number
	case s.action == appDelete:
		d.vacate(s.table, s.id)
	case s.action == appReuse:
		to := &d[s.table][s.newID]
		if to.exists() {
			return false
		}
		if to.person, to.note = p.person, number; s.table == members {
			to.claim = p.claim
		}
		d.vacate(s.table, s.id)
	case s.values.name != "":
		p.name = s.values.name
	case s.values.country != "":
		p.country = s.values.country
	default:
		p.note = number
	}
	return true
}

// vacate removes a row. A claim goes by the primary key: an id can come back and revive it, a serial cannot.
func (d *database) vacate(table, id int) {
	left := place{}
	if table == students {
		left.claim = d[table][id].claim
	}
	d[table][id] = left
}
