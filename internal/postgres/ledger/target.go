package ledger

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// resolvedTarget is a target as the catalog has it now.
type resolvedTarget struct {
	Recorded target
	// Table is nil once the table is dropped.
	Table *catalog.Relation
	// Columns maps the table's column numbers to their names.
	Columns map[int]string
	// Tree is the table and its partitions if it is itself a partition. Otherwise it covers its whole root.
	Tree []int64

	// current is Recorded with today's names and numbers, or nil if its claims have lapsed.
	current *target
}

// targetQuery follows a table by OID while the ledger's epoch ($1) lasts, which tells a rename from a namesake, and by
// name after a restore.
const targetQuery = `
SELECT json_build_object('id', g.id, 'tableschema', g.table_schema, 'tablename', g.table_name, 'tableoid', g.table_oid,
		'epoch', g.epoch, 'rowcolumns', g.row_columns, 'keycolumns', g.key_columns) AS recorded,
	(SELECT to_json(r) FROM (SELECT ` + catalog.RelationColumns + `) AS r WHERE c.oid IS NOT NULL) AS "table",
	(SELECT json_object_agg(attnum, attname) FROM pg_catalog.pg_attribute
		WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
	CASE WHEN c.relispartition THEN ARRAY(SELECT relid::oid::int8 FROM pg_catalog.pg_partition_tree(c.oid)) END AS tree
FROM ` + targetsTable + ` g
	LEFT JOIN LATERAL (SELECT * FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p') AND oid = CASE WHEN g.epoch = $1 THEN g.table_oid::oid
		ELSE (SELECT x.oid FROM pg_catalog.pg_class x JOIN pg_catalog.pg_namespace y ON y.oid = x.relnamespace
			WHERE y.nspname = g.table_schema::name AND x.relname = g.table_name::name) END LIMIT 1) c ON true
	LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE %s ORDER BY g.id`

// targetsAround returns the holders' targets, all in the partition trees, and those recorded under t's name, if t is not nil.
func (l *Ledger) targetsAround(holders []*holder, trees []uint32, t *catalog.Table) ([]*resolvedTarget, error) {
	var near catalog.Relation
	if t != nil {
		near = t.Relation
	}
	return l.resolveTargets(`g.id = ANY ((SELECT $2::int8[])::int8[])
		OR coalesce(pg_catalog.pg_partition_root(c.oid)::oid, c.oid) = ANY ((SELECT $3::oid[])::oid[])
		OR g.table_schema = (SELECT $4::text) AND g.table_name = (SELECT $5::text)`,
		lists.Map(holders, func(h *holder) int64 { return h.TargetID }), trees, near.Schema, near.Name)
}

func (l *Ledger) resolveTargets(condition string, args ...any) ([]*resolvedTarget, error) {
	targets, err := session.Records[resolvedTarget](l.db, fmt.Sprintf(targetQuery, condition), append([]any{l.epoch}, args...)...)
	for _, rt := range targets {
		rt.follow(l.epoch)
	}
	return targets, l.explain(err)
}

func (rt *resolvedTarget) follow(epoch string) {
	if rt.Table == nil {
		return
	}
	lapsed := false
	follow := func(c targetColumn) targetColumn {
		name, ok := rt.Columns[c.Number]
		if ok && rt.Recorded.Epoch == epoch {
			return targetColumn{Name: name, Number: c.Number}
		}
		for number, name := range rt.Columns {
			if name == c.Name {
				return targetColumn{Name: name, Number: number}
			}
		}
		lapsed = true
		return c
	}
	current := &target{
		ID: rt.Recorded.ID, TableSchema: rt.Table.Schema, TableName: rt.Table.Name, TableOID: rt.Table.OID, Epoch: epoch,
		RowColumns: lists.Map(rt.Recorded.RowColumns, follow), KeyColumns: lists.Map(rt.Recorded.KeyColumns, follow),
	}
	if !lapsed {
		rt.current = current
	}
}

func (rt *resolvedTarget) outdated() bool {
	return rt.current == nil || !rt.current.sameAs(&rt.Recorded)
}

func (t *target) sameAs(other *target) bool {
	return t.TableSchema == other.TableSchema && t.TableName == other.TableName && t.TableOID == other.TableOID &&
		t.Epoch == other.Epoch && slices.Equal(t.RowColumns, other.RowColumns) && slices.Equal(t.KeyColumns, other.KeyColumns)
}

func (rt *resolvedTarget) covers(stored *recordset.Stored) bool {
	return rt.Tree == nil || slices.Contains(rt.Tree, stored.Partition)
}

// addressing gives the target's columns in t, which is its table or another in the same partition tree.
func (rt *resolvedTarget) addressing(t *catalog.Table) (a recordset.Addressing, err error) {
	name := func(c targetColumn) string { return c.Name }
	if a.Identity, err = t.ColumnsNamed(lists.Map(rt.current.RowColumns, name)); err != nil {
		return a, err
	}
	a.Key, err = t.ColumnsNamed(lists.Map(rt.current.KeyColumns, name))
	return a, err
}

func (l *Ledger) newTarget(t *catalog.Table, by recordset.Addressing) *target {
	record := func(c *catalog.Column) targetColumn { return targetColumn{Name: c.Name, Number: c.Number} }
	return &target{
		TableSchema: t.Schema, TableName: t.Name, TableOID: t.OID, Epoch: l.epoch,
		RowColumns: lists.Map(by.Identity, record), KeyColumns: lists.Map(by.Key, record),
	}
}

// followCatalog records renames and restores, and ends the claims on dropped tables. It commits on its own, even
// if the sync then fails: a later restore must not hand a dropped table's claims to its namesake. The holders stay, so that
// their owners can say what became of their claims.
func followCatalog(tx *session.Tx) error {
	if err := tx.LockLedger(); err != nil {
		return err
	}
	l, err := Open(tx, nil)
	if err != nil {
		return err
	}
	targets, err := l.resolveTargets("true")
	if err != nil {
		return err
	}
	for _, outdated := range lists.Filter(targets, (*resolvedTarget).outdated) {
		if outdated.current != nil {
			err = tx.Table(targetsTable).Select("*").Omit("id").Updates(outdated.current).Error
		} else {
			_, err = tx.Exec(session.Raw(`WITH c AS (DELETE FROM `+claimsTable+` WHERE target_id = $1),
				h AS (DELETE FROM `+holdersTable+` WHERE target_id = $1 AND uid = '')
				DELETE FROM `+targetsTable+` WHERE id = $1`, outdated.Recorded.ID))
		}
		if err != nil {
			return l.explain(err)
		}
	}
	return nil
}

// addressedTable is a target's table, and the columns that its claims go by.
func addressedTable(db session.Reader, tables catalog.Cache, rt *resolvedTarget) (t *catalog.Table, by recordset.Addressing, err error) {
	if t, err = tables.Describe(db, rt.Table.OID); err != nil {
		return nil, by, err
	}
	if t.Root != rt.Table.Root {
		return nil, by, session.ErrRaced
	}
	if err := t.CheckWritable(); err != nil {
		return nil, by, err
	}
	by, err = rt.addressing(t)
	return t, by, err
}
