package writer

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

func TestTheStatusFollowsFromTheResult(t *testing.T) {
	const known = "status: {rows: 5, table: old, plan: {insert: 9}}\n"
	two := &postgres.Outcome{Table: "new", Held: 2}
	differing := &postgres.Outcome{Table: "new", Held: 2, Counts: postgres.Counts{Updated: 1}}
	noticed := &postgres.Outcome{Table: "new", Held: 2, Notices: []fault.Notice{{Reason: "SequenceBehind"}, {Reason: "AmbiguousValue"}}}
	failure := fault.New(v1.ReasonOutputConflict, "text")
	for name, c := range map[string]struct {
		object string
		done   result
		// want has the phase, the rows, the table and the conditions.
		want string
		plan *v1.Plan
	}{
		"synced":        {"", result{outcome: two}, "Synced 2 new Ready=True/Synced", nil},
		"with notices":  {"", result{outcome: noticed}, "Synced 2 new Ready=True/Synced Attention=True/SequenceBehind", nil},
		"failed":        {"", result{err: failure}, "Failed 5 old Ready=False/OutputConflict Reconciling=True/OutputConflict", nil},
		"output failed": {"", result{outcome: two, err: failure}, "Failed 2 new Ready=False/OutputConflict Reconciling=True/OutputConflict", nil},
		"suspended":     {"spec: {suspend: true}", result{}, "Suspended 5 old Ready=True/Suspended", nil},
		"observed":      {"spec: {mode: Observe}", result{outcome: two}, "Observed 5 old Ready=True/Observed", &v1.Plan{}},
		"drifted": {
			"spec: {mode: Observe}", result{outcome: differing}, "Observed 5 old Ready=True/Observed Drifted=True/Observed", &v1.Plan{Update: 1},
		},
		"cleaned up": {deleted, result{}, "Deleting 0 old Ready=False/Deleting", nil},
		"blocked":    {deleted, result{err: failure}, "Deleting 5 old Ready=False/OutputConflict DeletionBlocked=True/OutputConflict", nil},
	} {
		status := newStatus(writerOf(t, known+c.object), c.done, nil)
		got := []string{string(status.Phase), fmt.Sprint(status.Rows), status.Table}
		for _, condition := range status.Conditions {
			got = append(got, fmt.Sprintf("%s=%s/%s", condition.Type, condition.Status, condition.Reason))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
		assert.Equal(t, c.plan, status.Plan, name)
	}
}

func TestTheLastChangeStaysUntilThereIsAnother(t *testing.T) {
	w, done := writerOf(t, "status: {lastChange: {inserted: 1}}"), result{outcome: &postgres.Outcome{}}
	assert.Equal(t, &v1.LastChange{Inserted: 1}, newStatus(w, done, nil).LastChange)
	assert.Equal(t, &v1.LastChange{Deleted: 2}, newStatus(w, done, &v1.LastChange{Deleted: 2}).LastChange)
}

func TestWarningsOfAbandonedRows(t *testing.T) {
	w := writerOf(t, "status: {rows: 3, table: t}")
	w.Status.LedgerID = "here"
	missing := []postgres.Released{{Table: "t", Rows: 1, Missing: 1}}
	for name, c := range map[string]struct {
		outcome postgres.Outcome
		drift   bool
		want    string
	}{
		"nothing":           {postgres.Outcome{Released: []postgres.Released{{Table: "t", Rows: 1, Deleted: 1}}}, false, "^$"},
		"an earlier writer": {postgres.Outcome{Abandoned: []ledger.Abandoned{{Table: "u", Rows: 1}}}, false, "^left 1 row in u, from"},
		"another database":  {postgres.Outcome{LedgerID: "there"}, false, "^the default connection now leads .* 3 rows in t .* id here$"},
		"a dropped table":   {postgres.Outcome{Lapsed: true}, false, "^its claims in t ended"},
		"a renamed table":   {postgres.Outcome{Released: []postgres.Released{{Table: "u", Rows: 2}}}, false, "renamed to u.*new table t"},
		"a missing row":     {postgres.Outcome{Released: missing}, true, "^1 row that it held in t could not be found"},
		"a row put back":    {postgres.Outcome{Released: missing, Counts: postgres.Counts{Inserted: 1}}, true, "^$"},
	} {
		c.outcome.Table, c.outcome.LedgerID = "t", cmp.Or(c.outcome.LedgerID, "here")
		messages := append(leftRows(w, c.outcome), lostClaims(w, c.outcome, c.drift)...)
		assert.LessOrEqual(t, len(messages), 1, name)
		assert.Regexp(t, c.want, strings.Join(messages, ""), name)
	}
}
