package postgres

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// site is a target as the catalog has it now.
type site struct {
	Recorded target
	// Table is nil once the table is dropped.
	Table *relation
	// Columns maps the table's column numbers to their names.
	Columns map[int]string
	// Tree is the table and its partitions if it is itself a partition. Otherwise it covers its whole root.
	Tree []int64

	// current is Recorded with today's names and numbers, or nil if its claims have lapsed.
	current *target
}

// siteQuery follows a table by OID while the ledger's epoch ($1) lasts, which tells a rename from a namesake, and by
// name after a restore.
const siteQuery = `
SELECT json_build_object('id', g.id, 'tableschema', g.table_schema, 'tablename', g.table_name, 'tableoid', g.table_oid,
		'epoch', g.epoch, 'rowcolumns', g.row_columns, 'keycolumns', g.key_columns) AS recorded,
	(SELECT to_json(r) FROM (SELECT ` + relationColumns + `) AS r WHERE c.oid IS NOT NULL) AS "table",
	(SELECT json_object_agg(attnum, attname) FROM pg_catalog.pg_attribute
		WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
	CASE WHEN c.relispartition THEN ARRAY(SELECT relid::oid::int8 FROM pg_catalog.pg_partition_tree(c.oid)) END AS tree
FROM ` + targetsTable + ` g
	LEFT JOIN LATERAL (SELECT * FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p') AND oid = CASE WHEN g.epoch = $1 THEN g.table_oid::oid
		ELSE (SELECT x.oid FROM pg_catalog.pg_class x JOIN pg_catalog.pg_namespace y ON y.oid = x.relnamespace
			WHERE y.nspname = g.table_schema::name AND x.relname = g.table_name::name) END LIMIT 1) c ON true
	LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE %s ORDER BY g.id`

// sitesAround returns the holders' targets, all in the partition trees, and those recorded under t's name, if t is not nil.
func (l *ledger) sitesAround(holders []*holder, trees []uint32, t *table) ([]*site, error) {
	var near relation
	if t != nil {
		near = t.relation
	}
	return l.sites(`g.id = ANY ((SELECT $2::int8[])::int8[])
		OR coalesce(pg_catalog.pg_partition_root(c.oid)::oid, c.oid) = ANY ((SELECT $3::oid[])::oid[])
		OR g.table_schema = (SELECT $4::text) AND g.table_name = (SELECT $5::text)`,
		lists.Map(holders, func(h *holder) int64 { return h.TargetID }), trees, near.Schema, near.Name)
}

func (l *ledger) sites(condition string, args ...any) ([]*site, error) {
	sites, err := records[site](l.db, fmt.Sprintf(siteQuery, condition), append([]any{l.epoch}, args...)...)
	for _, s := range sites {
		s.follow(l.epoch)
	}
	return sites, l.explain(err)
}

func (s *site) follow(epoch string) {
	if s.Table == nil {
		return
	}
	lapsed := false
	follow := func(c targetColumn) targetColumn {
		if name, ok := s.Columns[c.Number]; ok && s.Recorded.Epoch == epoch {
			return targetColumn{Name: name, Number: c.Number}
		}
		for number, name := range s.Columns {
			if name == c.Name {
				return targetColumn{Name: name, Number: number}
			}
		}
		lapsed = true
		return c
	}
	current := &target{
		ID: s.Recorded.ID, TableSchema: s.Table.Schema, TableName: s.Table.Name, TableOID: s.Table.OID, Epoch: epoch,
		RowColumns: lists.Map(s.Recorded.RowColumns, follow), KeyColumns: lists.Map(s.Recorded.KeyColumns, follow),
	}
	if !lapsed {
		s.current = current
	}
}

func (s *site) outdated() bool { return s.current == nil || !s.current.sameAs(&s.Recorded) }

func (t *target) sameAs(other *target) bool {
	return t.TableSchema == other.TableSchema && t.TableName == other.TableName && t.TableOID == other.TableOID &&
		t.Epoch == other.Epoch && slices.Equal(t.RowColumns, other.RowColumns) && slices.Equal(t.KeyColumns, other.KeyColumns)
}

func (s *site) covers(stored *storedRow) bool {
	return s.Tree == nil || slices.Contains(s.Tree, stored.partition)
}

// addressing gives the target's columns in t, which is its table or another in the same partition tree.
func (s *site) addressing(t *table) (a addressing, err error) {
	name := func(c targetColumn) string { return c.Name }
	if a.identity, err = t.columnsNamed(lists.Map(s.current.RowColumns, name)); err != nil {
		return a, err
	}
	a.key, err = t.columnsNamed(lists.Map(s.current.KeyColumns, name))
	return a, err
}

func (l *ledger) newTarget(t *table, by addressing) *target {
	record := func(c *column) targetColumn { return targetColumn{Name: c.Name, Number: c.Number} }
	return &target{
		TableSchema: t.Schema, TableName: t.Name, TableOID: t.OID, Epoch: l.epoch,
		RowColumns: lists.Map(by.identity, record), KeyColumns: lists.Map(by.key, record),
	}
}

// followCatalog records renames and restores, and ends the claims on dropped tables. It commits on its own, even
// if the pass then fails: a later restore must not hand a dropped table's claims to its namesake. The holders stay, so that
// their owners can say what became of their claims.
func followCatalog(s *session) error {
	if err := s.LockLedger(); err != nil {
		return err
	}
	l, err := openLedger(s, nil)
	if err != nil {
		return err
	}
	sites, err := l.sites("true")
	if err != nil {
		return err
	}
	for _, outdated := range lists.Filter(sites, (*site).outdated) {
		if outdated.current != nil {
			err = s.Table(targetsTable).Select("*").Omit("id").Updates(outdated.current).Error
		} else {
			_, err = s.Exec(raw(`WITH c AS (DELETE FROM `+claimsTable+` WHERE target_id = $1),
				h AS (DELETE FROM `+holdersTable+` WHERE target_id = $1 AND uid = '')
				DELETE FROM `+targetsTable+` WHERE id = $1`, outdated.Recorded.ID))
		}
		if err != nil {
			return l.explain(err)
		}
	}
	return nil
}

// addressedTable is a site's table, and the columns that its claims go by.
func addressedTable(s Reader, tables catalog, where *site) (t *table, by addressing, err error) {
	if t, err = tables.describe(s, where.Table.OID); err != nil {
		return nil, by, err
	}
	if t.Root != where.Table.Root {
		return nil, by, errRaced
	}
	if err := t.checkWritable(); err != nil {
		return nil, by, err
	}
	by, err = where.addressing(t)
	return t, by, err
}
