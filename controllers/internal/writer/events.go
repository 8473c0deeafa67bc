package writer

import (
	"cmp"
	"fmt"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/database"
	"github.com/postgreswriter/postgres-writer-operator/controllers/internal/report"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
)

// This file words the events about rows.

func rowsPruned(outcome postgres.Outcome) string {
	verb, count := "deleted", outcome.Deleted+outcome.Retired
	if outcome.Retired > 0 {
		verb = "retired"
	}
	pruned := lists.Filter(outcome.Changes, func(c postgres.Change) bool { return c.Action.Prunes() })
	return fmt.Sprintf("%s %s of %s: %s",
		verb, fault.Plural(count, "row"), cmp.Or(pruned[0].OtherTable, outcome.Table), postgres.ListChanges(pruned, count))
}

func driftRepaired(outcome postgres.Outcome) string {
	retired := ""
	if outcome.Retired > 0 {
		retired = fmt.Sprintf(", retired %d", outcome.Retired)
	}
	return fmt.Sprintf("%s had changed outside the writer: inserted %d, updated %d, deleted %d%s. The rows: %s", outcome.Table,
		outcome.Inserted, outcome.Updated, outcome.Deleted, retired, postgres.ListChanges(outcome.Changes, outcome.Total()))
}

// heldRows counts the rows that the status knows of.
func heldRows(w *v1.PostgresWriter) int { return int(w.Status.Rows) + int(w.Status.Retired) }

const abandonedRemedy = "declare them in a writer of this name, adopt them, or delete them by hand"

func abandonedOnDeletion(w *v1.PostgresWriter, why string) string {
	if heldRows(w) == 0 {
		return "left any rows that it wrote, because " + why
	}
	return fmt.Sprintf("left %s in %s, because %s. To remove them, %s",
		fault.Plural(heldRows(w), "row"), w.Status.Table, why, abandonedRemedy)
}

// changedDatabase says that the writer held rows in another database than the one that its connection now leads to.
// A refresh replaces a copy on purpose, whatever becomes of the ledger's id.
func changedDatabase(w *v1.PostgresWriter, outcome postgres.Outcome) bool {
	return heldRows(w) > 0 && w.Status.LedgerID != "" && w.Status.LedgerID != outcome.LedgerID && !outcome.FreshCopy
}

// leftRows describes the rows that the writer no longer looks after.
func leftRows(w *v1.PostgresWriter, outcome postgres.Outcome) (messages []string) {
	for _, left := range outcome.Abandoned {
		from := "from an earlier writer of this name or a table that is no longer allowed"
		if left.Copied {
			from = fmt.Sprintf("which came with the copy from writer %s/%s", left.Owner.Namespace, left.Owner.Name)
		}
		messages = append(messages, fmt.Sprintf("left %s in %s, %s; %s", fault.Plural(left.Rows, "row"), left.Table, from, abandonedRemedy))
	}
	if changedDatabase(w, outcome) {
		// The old host and database came from a Secret, so the ledger's id has to stand for them.
		messages = append(messages, fmt.Sprintf(
			"%s now leads to another database; left %s in %s of the previous one, where postgreswriter.format has id %s",
			database.Describe(manifest.ConnectionKey(w)), fault.Plural(heldRows(w), "row"), w.Status.Table, w.Status.LedgerID))
	}
	return messages
}

// lostClaims describes the claims that a migration has ended, or has taken along to a table that the writer did not name.
func lostClaims(w *v1.PostgresWriter, outcome postgres.Outcome, drift bool) (messages []string) {
	const remedy = "To take such rows back, or to have them deleted, declare them in a writer with adoptionPolicy TakeOver"
	named := cmp.Or(w.Status.Table, w.Spec.Table)
	if outcome.Lapsed {
		messages = append(messages, fmt.Sprintf("its claims in %s ended when that table, or a column of its key or primary key, "+
			"was dropped or replaced. Any of their rows that remain, there or in a copy, are no longer held. %s", named, remedy))
	}
	for _, ended := range outcome.Released {
		table := report.Truncate(ended.Table, v1.MaxTableLength)
		if w.Status.Table != "" && table != w.Status.Table && ended.Table != outcome.Table {
			messages = append(messages, fmt.Sprintf("its claims had followed %s, which was renamed to %s; there it deleted %d of its %s. "+
				"It did not delete any copies of them in a new table %[1]s. %[5]s",
				named, table, ended.Deleted, fault.Plural(ended.Rows, "row"), remedy))
		}
		// A row that the application has deleted, and a sync has put back, is reported as drift.
		if ended.Missing > 0 && (!drift || ended.Missing > outcome.Inserted) {
			messages = append(messages, fmt.Sprintf("%s that it held in %s could not be found by primary key and key. "+
				"Unless they were deleted, a migration or the application has changed those, and they remain. %s",
				fault.Plural(ended.Missing, "row"), table, remedy))
		}
	}
	return messages
}
