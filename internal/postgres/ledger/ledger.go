package ledger

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

const formatVersion = 1

// Ledger is the record of claims, as one transaction sees it. A database may not have one yet.
type Ledger struct {
	db session.Reader
	// reserve, if set, is told how many bytes the claims that are being read take; its error ends the reading.
	reserve func(bytes int64) error
	// id is empty while the database has no ledger.
	id string
	// epoch changes when the database is restored from a dump, which gives every table a new OID. It is in which server,
	// where and by which transaction the format row was stored: two fresh servers may well agree on the last two.
	epoch string
	copy  copyState
}

// formatQuery looks for the claims' primary key because a restore adds keys last: until then tables may be half
// empty, and a sync would take their rows for gone.
const formatQuery = `SELECT version, id::text, pg_catalog.concat_ws(':', %s, tableoid, xmin),
	EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = (SELECT pg_catalog.to_regclass('` + claimsTable + `')) AND indisprimary)
FROM ` + formatTable + ` ORDER BY version DESC LIMIT 1`

// emptyQuery says whether the ledger has all of its tables and keys, and not a single row, as in a copy of the schema alone.
const emptyQuery = `SELECT count(*) = 4 AND NOT EXISTS (SELECT FROM ` + formatTable + ` UNION ALL SELECT FROM ` + targetsTable + `
		UNION ALL SELECT FROM ` + holdersTable + ` UNION ALL SELECT FROM ` + claimsTable + `)
FROM pg_catalog.pg_index WHERE indisprimary
	AND indrelid = ANY ('{` + formatTable + `,` + targetsTable + `,` + holdersTable + `,` + claimsTable + `}'::regclass[])`

// Open checks the ledger's format, if there is one.
func Open(db session.Reader, reserve func(bytes int64) error) (*Ledger, error) {
	l := &Ledger{db: db, reserve: reserve}
	if !db.Facts().HasLedger {
		return l, nil
	}
	system := "''"
	if db.Facts().SystemIDReadable {
		system = "(SELECT system_identifier FROM pg_catalog.pg_control_system())"
	}
	var version int
	var whole bool
	err := db.Scan(session.Cached(fmt.Sprintf(formatQuery, system)), &version, &l.id, &l.epoch, &whole)
	if errors.Is(err, sql.ErrNoRows) {
		err = db.Scan(session.Raw(emptyQuery), &whole)
	}
	switch {
	case err != nil:
		return nil, l.explain(err)
	case version > formatVersion:
		return nil, fault.New(v1.ReasonLedgerUnavailable, "the ledger has format %d and this operator knows only %d; upgrade the operator",
			version, formatVersion)
	case !whole:
		return nil, fault.New(v1.ReasonLedgerUnavailable,
			"the ledger in schema %s is incomplete; if the database is being restored, let that finish", session.LedgerSchema)
	}
	return l, nil
}

// Exists is false until the first write to the database.
func (l *Ledger) Exists() bool { return l.id != "" }

// ID identifies the database, also across a restore. It is empty while there is no ledger.
func (l *Ledger) ID() string { return l.id }

// explain classifies the failure of a statement on the ledger.
func (l *Ledger) explain(err error) error {
	switch session.SQLState(err) {
	case pgerrcode.InsufficientPrivilege:
		if l.db.Facts().HasLedger {
			return fault.New(v1.ReasonLedgerUnavailable, "the role may not use the ledger; have an administrator run: %s", l.grantToRole())
		}
		return fault.New(v1.ReasonLedgerUnavailable, "the role may not create the ledger; have an administrator run: %s", l.setUpByHand())
	case pgerrcode.UniqueViolation:
		if session.ConstraintOf(err) == "targets_pkey" || session.ConstraintOf(err) == "holders_pkey" {
			return fault.New(v1.ReasonLedgerUnavailable, "the ledger's sequences are behind its rows, as logical replication leaves them; "+
				"have an administrator run: %s %s", catchUp(targetsTable), catchUp(holdersTable))
		}
	case pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.DuplicateTable:
		return fault.New(v1.ReasonLedgerUnavailable,
			"schema %s does not hold a whole ledger; restore its tables from a backup", session.LedgerSchema)
	case pgerrcode.ProgramLimitExceeded:
		return fault.New(v1.ReasonInvalidKey,
			"a row's primary key is too long for the ledger's index, which takes about %d KiB; shorten it", declared.MaxKeyBytes>>10)
	}
	return err
}

// catchUp is SQL that moves a table's sequence past its ids, and never back.
func catchUp(table string) string {
	return fmt.Sprintf("SELECT setval('%[1]s_id_seq', greatest(max(id), nextval('%[1]s_id_seq'))) FROM %[1]s;", table)
}
