package ledger

import (
	"database/sql"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// ledgerDDL is one statement a line. The operator runs the same text that it gives an administrator.
//
//go:embed ledger.sql
var ledgerDDL string

const (
	createSchema = "CREATE SCHEMA " + session.LedgerSchema + ";"
	insertFormat = "INSERT INTO " + formatTable + " (version) VALUES (1);"
	// grantToOwner keeps the pg_dump of the database's owner working. Its %s is the role.
	grantToOwner = "GRANT USAGE ON SCHEMA " + session.LedgerSchema + " TO %[1]s; GRANT SELECT ON " +
		formatTable + ", " + targetsTable + ", " + holdersTable + ", " + claimsTable + ", " +
		targetsTable + "_id_seq, " + holdersTable + "_id_seq TO %[1]s"
	ownerQuery = "SELECT datdba::regrole::text FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()"
)

// Create makes the ledger. It commits on its own, so that passes on different tables need not wait for the first one.
func Create(tx *session.Tx) error {
	if err := tx.LockLedger(); err != nil {
		return err
	}
	l, err := Open(tx, nil)
	if err != nil || l.Exists() {
		return err
	}
	if !tx.Facts().HasLedger {
		if err := l.createTables(tx); err != nil {
			return l.explain(err)
		}
	}
	_, err = tx.Exec(session.Raw(insertFormat))
	return l.explain(err)
}

func (l *Ledger) createTables(tx *session.Tx) error {
	if err := l.checkUnpublished("SELECT pubname FROM pg_catalog.pg_publication WHERE puballtables"); err != nil {
		return err
	}
	var owner string
	if err := l.db.Scan(session.Raw(ownerQuery), &owner); err != nil {
		return err
	}
	grants := lists.Map(strings.Split(grantToOwner, ";"), func(grant string) string { return fmt.Sprintf(grant, owner) })
	for _, text := range slices.Concat(tableStatements(l.db.Facts().HasLedgerSchema), grants) {
		if _, err := tx.Exec(session.Raw(text)); err != nil {
			return err
		}
	}
	// A publication may also be of all tables in the ledger's schema, which only shows once there are some.
	return l.checkUnpublished("SELECT pubname FROM pg_catalog.pg_publication_tables WHERE schemaname = '" + session.LedgerSchema + "'")
}

// checkUnpublished fails if the query finds a publication. A subscriber stops at the first change to a table that it lacks.
func (l *Ledger) checkUnpublished(publications string) error {
	var name sql.NullString
	if err := l.db.Scan(session.Raw("SELECT min(pubname::text) FROM ("+publications+") AS found"), &name); err != nil || !name.Valid {
		return err
	}
	return fault.New(v1.ReasonLedgerUnavailable,
		"publication %s would include the ledger, and its subscribers would stop for lack of those tables. "+
			"Have an administrator first run on each subscriber: %s Then here: %s "+
			"Then on each subscriber: ALTER SUBSCRIPTION <subscription> REFRESH PUBLICATION;",
		sqltext.Display(name.String), "CREATE SCHEMA IF NOT EXISTS "+session.LedgerSchema+"; "+strings.Join(tableStatements(true), " "),
		l.setUpByHand())
}

func tableStatements(hasSchema bool) []string {
	statements := strings.Split(strings.TrimSpace(ledgerDDL), "\n")
	if hasSchema {
		return statements
	}
	return append([]string{createSchema}, statements...)
}

// setUpByHand is all that an administrator has to run. It names no role, because their names may be values from a Secret.
func (l *Ledger) setUpByHand() string {
	toOwner := fmt.Sprintf("DO $$ BEGIN EXECUTE format('%s', (%s)); END $$;", fmt.Sprintf(grantToOwner, "%1$s"), ownerQuery)
	return strings.Join(append(tableStatements(l.db.Facts().HasLedgerSchema), insertFormat, toOwner, l.grantToRole()), " ")
}

func (l *Ledger) grantToRole() string {
	return fmt.Sprintf("DO $$ BEGIN EXECUTE format('GRANT USAGE ON SCHEMA %[1]s TO %%1$s; "+
		"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %[1]s TO %%1$s', %[2]d::regrole); END $$;",
		session.LedgerSchema, l.db.Facts().Role)
}
