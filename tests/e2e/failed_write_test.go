package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
)

func TestOneBadRowLeavesTheApplicationItsSequence(t *testing.T) {
	t.Parallel()
	// The trigger counts the operator's tries of the bad row, in a sequence so that no rollback hides them.
	s := newScene(t, `CREATE TABLE items (id smallserial PRIMARY KEY, code int CONSTRAINT small CHECK (code < 2000));
		CREATE SEQUENCE tries;
		CREATE FUNCTION tried() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM nextval('$SCHEMA.tries'); RAISE 'no'; END $$;
		CREATE TRIGGER tried BEFORE INSERT ON items FOR EACH ROW WHEN (NEW.code = 2000) EXECUTE FUNCTION tried()`)
	var csv strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&csv, `\n%d`, n+1)
	}
	w := s.writer("items", "table: $SCHEMA.items\nkey: [code]\ninterval: 1s\nrows: {csv: \"code"+csv.String()+`"}`)
	w.fails(v1.ReasonConstraintViolation, "row 2000", "trigger")
	s.exec("CREATE TABLE before AS SELECT ids.last_value AS ids, tries.last_value AS tries FROM items_id_seq AS ids, tries")
	s.awaitRows("SELECT last_value >= before.tries + 5 FROM tries, before", "(t)")
	s.requireRows("SELECT ids <= 6000, last_value = ids FROM items_id_seq, before", "(t,t)")

	w.requestSync()
	s.awaitRows("SELECT last_value > ids FROM items_id_seq, before", "(t)")
	s.exec("DROP TRIGGER tried ON items")
	w.fails(v1.ReasonConstraintViolation, "row 2000", "small")
	s.exec("ALTER TABLE items DROP CONSTRAINT small")
	w.synced()
	s.exec("INSERT INTO items (code) VALUES (0)")
}
