package postgres

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
)

const (
	ledgerSchema  = "postgreswriter"
	ledgerVersion = 1
)

// target is a table together with the columns by which claims address its rows. A change of key or of primary key
// makes a new target, and each owner moves its own claims over at its next pass.
type target struct {
	ID                     int64
	TableSchema, TableName string
	TableOID               uint32 `gorm:"column:table_oid"`
	// Epoch is the ledger's when TableOID and the column numbers were recorded.
	Epoch                  string
	RowColumns, KeyColumns []targetColumn `gorm:"serializer:json"`
}

type targetColumn struct {
	Name   string `json:"name"`
	Number int    `json:"number"`
}

// holder is one incarnation of an owner on one target. UID is empty once it has abandoned its claims.
type holder struct {
	ID                       int64
	Cluster, Namespace, Name string
	UID                      string
	TargetID                 int64
	// SecretKey says that keys of its claims came from a Secret.
	SecretKey bool
}

// claim says that a holder holds the row at an address.
type claim struct {
	TargetID         int64
	RowKey, MatchKey string
	HolderID         int64
	Origin           origin

	// The rest is what one pass has found out. Maps for it would slow a large pass.

	// void says that the address does not fit exactly one row.
	void bool
	// matched is the declared row that the plan in the making has found at the address.
	matched *row
	// settled is the declared row that the claim is for, once that needs nothing more.
	settled *row
}

// origin is how a row came to be held.
type origin string

const (
	inserted origin = "inserted"
	managed  origin = "managed"
	taken    origin = "taken"
)

const (
	formatTable  = ledgerSchema + ".format"
	targetsTable = ledgerSchema + ".targets"
	holdersTable = ledgerSchema + ".holders"
	claimsTable  = ledgerSchema + ".claims"
)

func (h *holder) owner() Owner {
	return Owner{Cluster: h.Cluster, Namespace: h.Namespace, Name: h.Name, UID: h.UID}
}

// under is the origin that an adopted row has under today's policy. An inserted row stays the owner's to delete.
func (o origin) under(policy Adoption) origin {
	switch {
	case o == inserted || policy == AdoptNever:
		return o
	case policy == AdoptManage:
		return managed
	}
	return taken
}

// ledger is the record of claims, as one transaction sees it. A database may not have one yet.
type ledger struct {
	*session
	id string
	// epoch changes when the database is restored from a dump, which gives every table a new OID. It is in which server,
	// where and by which transaction the format row was stored: two fresh servers may well agree on the last two.
	epoch string
}

// formatQuery looks for the claims' primary key because a restore adds keys last: until then tables may be half
// empty, and a pass would take their rows for gone.
const formatQuery = `SELECT version, id::text, pg_catalog.concat_ws(':', %s, tableoid, xmin),
	EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = (SELECT pg_catalog.to_regclass('` + claimsTable + `')) AND indisprimary)
FROM ` + formatTable + ` ORDER BY version DESC LIMIT 1`

// emptyQuery says whether the ledger has all of its tables and keys, and not a single row, as in a copy of the schema alone.
const emptyQuery = `SELECT count(*) = 4 AND NOT EXISTS (SELECT FROM ` + formatTable + ` UNION ALL SELECT FROM ` + targetsTable + `
		UNION ALL SELECT FROM ` + holdersTable + ` UNION ALL SELECT FROM ` + claimsTable + `)
FROM pg_catalog.pg_index WHERE indisprimary
	AND indrelid = ANY ('{` + formatTable + `,` + targetsTable + `,` + holdersTable + `,` + claimsTable + `}'::regclass[])`

func openLedger(s *session) (*ledger, error) {
	l := &ledger{session: s}
	if !s.hasLedger {
		return l, nil
	}
	system := "''"
	if s.namesSystem {
		system = "(SELECT system_identifier FROM pg_catalog.pg_control_system())"
	}
	var version int
	var whole bool
	err := s.scan(prepared(fmt.Sprintf(formatQuery, system)), &version, &l.id, &l.epoch, &whole)
	if errors.Is(err, sql.ErrNoRows) {
		err = s.scan(raw(emptyQuery), &whole)
	}
	switch {
	case err != nil:
		return nil, l.explain(err)
	case version > ledgerVersion:
		return nil, failure(ReasonLedgerUnavailable, "the ledger has format %d and this operator knows only %d; upgrade the operator",
			version, ledgerVersion)
	case !whole:
		return nil, failure(ReasonLedgerUnavailable,
			"the ledger in schema %s is incomplete; if the database is being restored, let that finish", ledgerSchema)
	}
	return l, nil
}

func (l *ledger) exists() bool { return l.id != "" }

// ledgerPresence selects whether the schema and any of the ledger exist. It needs no privilege on either.
const ledgerPresence = `EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname OPERATOR(pg_catalog.=) '` + ledgerSchema + `'),
	EXISTS (SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) c.relnamespace
		WHERE n.nspname OPERATOR(pg_catalog.=) '` + ledgerSchema + `'
			AND c.relname OPERATOR(pg_catalog.=) ANY ('{format,targets,holders,claims}'))`

// explain classifies the failure of a statement on the ledger.
func (l *ledger) explain(err error) error {
	switch sqlState(err) {
	case pgerrcode.InsufficientPrivilege:
		if l.hasLedger {
			return failure(ReasonLedgerUnavailable, "the role may not use the ledger; have an administrator run: %s", l.grantToRole())
		}
		return failure(ReasonLedgerUnavailable, "the role may not create the ledger; have an administrator run: %s", l.setUpByHand())
	case pgerrcode.UniqueViolation:
		if constraintOf(err) == "targets_pkey" || constraintOf(err) == "holders_pkey" {
			return failure(ReasonLedgerUnavailable, "the ledger's sequences are behind its rows, as logical replication leaves them; "+
				"have an administrator run: %s %s", catchUp(targetsTable), catchUp(holdersTable))
		}
	case pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.DuplicateTable:
		return failure(ReasonLedgerUnavailable, "schema %s does not hold a whole ledger; restore its tables from a backup", ledgerSchema)
	case pgerrcode.ProgramLimitExceeded:
		return failure(ReasonInvalidKey,
			"a row's primary key is too long for the ledger's index, which takes about %d KiB; shorten it", maxKeyBytes>>10)
	}
	return err
}

// catchUp is SQL that moves a table's sequence past its ids, and never back.
func catchUp(table string) string {
	return fmt.Sprintf("SELECT setval('%[1]s_id_seq', greatest(max(id), nextval('%[1]s_id_seq'))) FROM %[1]s;", table)
}
