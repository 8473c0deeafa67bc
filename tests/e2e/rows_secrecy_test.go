package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/tests/canary"
)

const vaultTables = `
CREATE TYPE grade AS ENUM ('low');
CREATE TABLE owners (id int PRIMARY KEY, slug text);
CREATE TABLE vault (name text PRIMARY KEY, pin int, short varchar(3), grade grade, day date, doc jsonb, owner_id int REFERENCES owners,
	checked text CHECK (checked = 'ok'), single text UNIQUE, shouted text);
CREATE TABLE uses (name text REFERENCES vault);
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refusing %', NEW.shouted; END $$;
CREATE TRIGGER shout BEFORE INSERT ON vault FOR EACH ROW WHEN (NEW.shouted IS NOT NULL) EXECUTE FUNCTION shout();`

// Every status that is read is searched for canaries, and so are all events and the log when the last test has ended.
func TestNothingOfASecretsRowsIsShown(t *testing.T) {
	t.Parallel()
	hidden := canary.Plant("zq7hush")
	s := newScene(t, vaultTables+"INSERT INTO vault (name) VALUES ('"+hidden+"-theirs')")
	store := func(content string) {
		s.secret("vault", map[string]string{"rows": strings.ReplaceAll(content, "@", hidden)})
	}
	store("[{name: @-kept}]")
	w := s.writer("vault", `
table: $SCHEMA.vault
lookups: [{column: owner_id, by: slug}]
rows: {secretKeyRef: {name: vault, key: rows}, format: YAML}`)
	w.synced()
	s.exec("INSERT INTO uses VALUES ('" + hidden + "-kept')")

	type fault struct {
		content string
		reason  v1.Reason
		part    string
	}
	try := func(faults ...fault) {
		for _, f := range faults {
			store(f.content)
			w.keepsTrying(f.reason, f.part)
		}
	}
	const kept = "- {name: @-kept}\n"
	try(
		fault{kept + "- {name: @, @: 1}", v1.ReasonColumnNotFound, "field 2 of the row on line 2"},
		fault{kept + "- {name: *@}", v1.ReasonInvalidRows, "line 2"},
		fault{kept + "- {name: @, pin: @}", v1.ReasonInvalidValue, "column pin"},
		fault{kept + "\n- {@: 1, @: 2}", v1.ReasonInvalidRows, "line 3"},
		fault{kept + "- {name: @, short: @}", v1.ReasonInvalidValue, "column short"},
		fault{kept + "\n\n- {name: !@ x}", v1.ReasonInvalidRows, "line 4"},
		fault{kept + "- {name: @, grade: @}", v1.ReasonInvalidValue, "column grade"},
		fault{kept + "- {name: @, day: @ 01/02/03}", v1.ReasonInvalidValue, "column day"},
		fault{kept + "- {name: @, doc: '{@'}", v1.ReasonInvalidValue, "column doc"},
		fault{kept + "- {name: @, owner_id: @}", v1.ReasonLookupFailed, "column owner_id"},
		fault{kept + "- {name: @, checked: @}", v1.ReasonConstraintViolation, "vault_checked_check"},
		fault{kept + "- {name: @, single: @}\n- {name: @2, single: @}", v1.ReasonConstraintViolation, "vault_single_key"},
		fault{kept + "- {name: @, shouted: @}", v1.ReasonConstraintViolation, "by a trigger"},
		fault{kept + "- {name: @}\n- {name: @}", v1.ReasonInvalidKey, "row 3"},
		fault{kept + "- {name: @-theirs}", v1.ReasonRowExists, "row 2"},
		fault{"[]", v1.ReasonRowReferenced, "$SCHEMA.uses"},
	)
	w.patch("spec: {rows: {format: CSV}}")
	try(
		fault{"name,@,@\na,b,c\n", v1.ReasonInvalidRows, "repeats"},
		fault{"name,@\na,b\n", v1.ReasonColumnNotFound, "field 2"},
		fault{"name,pin\n@,1,@\n", v1.ReasonInvalidRows, "line 2"},
		fault{"@,@2\n", v1.ReasonInvalidRows, "a header with no rows"},
	)
	store("@,@2\n@,@\n")
	w.patch("spec: {rows: {select: [{from: name}]}}").keepsTrying(v1.ReasonInvalidRows, "select entry 1")

	store("name\n@-new\n")
	plan := w.patch("spec: {mode: Observe}").reaches(v1.ConditionDrifted, v1.ReasonObserved).Status.Plan
	require.Equal(t, []v1.PlannedChange{
		{Action: v1.ActionDelete, Key: "(from a Secret)"}, {Action: v1.ActionInsert, Key: "row 1", Columns: []string{"name"}},
	}, plan.Changes)

	w.patch("spec: {mode: Enforce}").keepsTrying(v1.ReasonRowReferenced)
	require.NoError(t, kube(t).Delete(t.Context(), &corev1.Secret{ObjectMeta: s.meta("vault")}))
	w.delete().blocked(v1.ReasonRowReferenced)
	s.exec("DELETE FROM uses")
	w.gone()
	s.requireNoLeak()
}

func TestNothingOfASecretsValueIsShown(t *testing.T) {
	t.Parallel()
	hidden := canary.Plant("xk4mute")
	s := newScene(t, vaultTables)
	s.secret("vault", map[string]string{"value": hidden, "binary": hidden + "\x00"})
	const spec = `{table: $SCHEMA.vault, lookups: [{column: owner_id, by: slug}], columns: [
  {name: name, valueFrom: {secretKeyRef: {name: vault, key: value}}}, {name: %s, valueFrom: {secretKeyRef: {name: vault, key: %s}}}]}`
	w := s.writer("vault", fmt.Sprintf(spec, "single", "binary"))
	w.keepsTrying(v1.ReasonInvalidValue, "NUL")
	for column, reason := range map[string]v1.Reason{
		"pin": v1.ReasonInvalidValue, "short": v1.ReasonInvalidValue, "owner_id": v1.ReasonLookupFailed,
		"checked": v1.ReasonConstraintViolation, "shouted": v1.ReasonConstraintViolation,
	} {
		w.patch("spec: " + fmt.Sprintf(spec, column, "value")).keepsTrying(reason)
	}
	w.patch("spec: " + fmt.Sprintf(spec, "single", "value")).synced()

	rival := s.writer("rival", fmt.Sprintf(spec, "single", "value"))
	rival.keepsTrying(v1.ReasonRowConflict, "$NS/vault")
	rival.delete().gone()
	s.exec("UPDATE vault SET single = NULL")
	w.requestSync()
	s.awaitEvent("vault", v1.ReasonDriftRepaired)
	s.requireNoLeak()
}

func (s *scene) requireNoLeak() {
	s.t.Helper()
	require.NoError(s.t, canary.Search("an event", s.kubectl("get", "events", "--output=json")))
	require.NoError(s.t, canary.Search("the log", box(s.t).Operator.Logs()))
	_, err := canary.Scrape(s.t.Context(), box(s.t).Operator)
	require.NoError(s.t, err)
}
