package write

import (
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// tableState is two digests that tell whether anything has happened around the tables of a write.
type tableState struct {
	// schema changes with any DDL or grant on them, their partitions, their triggers' functions, or the ledger.
	schema string
	// data changes, after some seconds at most, with any commit to them or to a table that a foreign key joins them to.
	data string
}

// tableStateQuery takes no lock. Of the server's change counters, it reads the one that leaves out rolled-back writes.
const tableStateQuery = `
WITH RECURSIVE family(id) AS (SELECT unnest((SELECT $1::oid[]))
		UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id),
	written(ids) AS (SELECT ARRAY(TABLE family)),
	related(id) AS (TABLE family UNION SELECT unnest(ARRAY[conrelid, confrelid]) FROM pg_catalog.pg_constraint, written
		WHERE contype = 'f' AND (conrelid = ANY (ids) OR confrelid = ANY (ids))),
	versions(version) AS (
		SELECT concat(oid, xmin, pg_catalog.has_table_privilege(oid, 'INSERT'), pg_catalog.has_table_privilege(oid, 'UPDATE'),
				pg_catalog.has_table_privilege(oid, 'DELETE'))
			FROM pg_catalog.pg_class, written WHERE oid = ANY (ids || pg_catalog.to_regclass('` + session.LedgerSchema + `.claims')::oid)
		UNION ALL SELECT concat(attnum, xmin) FROM pg_catalog.pg_attribute, written WHERE attrelid = ANY (ids) AND attnum > 0
		UNION ALL SELECT concat(oid, xmin) FROM pg_catalog.pg_attrdef, written WHERE adrelid = ANY (ids)
		UNION ALL SELECT concat(oid, xmin) FROM pg_catalog.pg_constraint, written WHERE conrelid = ANY (ids)
		UNION ALL SELECT concat(indexrelid, xmin) FROM pg_catalog.pg_index, written WHERE indrelid = ANY (ids)
		UNION ALL SELECT concat(g.oid, g.xmin, (SELECT xmin FROM pg_catalog.pg_proc WHERE oid = g.tgfoid))
			FROM pg_catalog.pg_trigger g, written WHERE tgrelid = ANY (ids))
SELECT (SELECT concat(sum(pg_catalog.hashtextextended(version, 0))) FROM versions),
	(SELECT concat(sum(pg_catalog.hashtextextended(
		concat(id, pg_catalog.pg_stat_get_mod_since_analyze(id), ' ', pg_catalog.pg_stat_get_autoanalyze_count(id)), 0))) FROM related)`

func queueTableState(tx *session.Tx, writes []*Write, into *tableState) {
	roots := lists.Map(writes, func(w *Write) uint32 { return w.table.Root })
	tx.Queue(session.Cached(tableStateQuery, roots), session.Into(&into.schema, &into.data))
}
