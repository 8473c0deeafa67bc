package catalog

import "github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"

// UniqueIndex is a unique index or an exclusion constraint.
type UniqueIndex struct {
	Name string
	// Table is the described table, or the one of its partitions that has the index to itself.
	Table Relation
	// Keys and Predicate are SQL over bare column names. The predicate includes the bounds of such a partition.
	Keys      []string
	Predicate string
	// Operators has SQL for each key of an exclusion constraint, and is empty for a unique index.
	Operators []string
	// NullsClash says that the index is NULLS NOT DISTINCT.
	NullsClash bool
	// Deferrable says that it need not be checked at each row.
	Deferrable bool
}

// uniqueIndexQuery leaves out the copies that partitioning makes of an index. It reads through JSON what came with PostgreSQL 15.
const uniqueIndexQuery = `
SELECT x.relname AS name, (SELECT to_json(r) FROM (SELECT ` + RelationColumns + `) AS r) AS table,
	ARRAY(SELECT concat('(', pg_catalog.pg_get_indexdef(x.oid, place, false), ')',
			' COLLATE ' || nullif(i.indcollation[place - 1], 0)::regcollation::text)
		FROM generate_series(1, i.indnkeyatts) AS place ORDER BY place) AS keys,
	concat('true', ' AND (' || pg_catalog.pg_get_expr(i.indpred, c.oid) || ')',
		' AND (' || CASE WHEN c.oid <> $1::oid THEN pg_catalog.pg_get_partition_constraintdef(c.oid) END || ')') AS predicate,
	ARRAY(SELECT format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname)
		FROM pg_catalog.pg_constraint k, unnest(k.conexclop) WITH ORDINALITY AS u(id, place), pg_catalog.pg_operator o
		WHERE k.conrelid = c.oid AND k.conindid = x.oid AND o.oid = u.id ORDER BY place) AS operators,
	to_jsonb(i) @> '{"indnullsnotdistinct": true}' AS nullsclash, NOT i.indimmediate AS deferrable
FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid
	JOIN pg_catalog.pg_class c ON c.oid = i.indrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE i.indrelid = ANY (ARRAY(SELECT $1::oid UNION SELECT relid FROM pg_catalog.pg_partition_tree($1::oid)))
	AND (i.indisunique OR i.indisexclusion) AND i.indisready AND (c.oid = $1::oid OR NOT x.relispartition)
ORDER BY x.relname, x.oid`

// ReadUniqueIndexes returns the indexes that writes to the table have to satisfy.
func (t *Table) ReadUniqueIndexes(db session.Reader) ([]*UniqueIndex, error) {
	return session.Records[UniqueIndex](db, uniqueIndexQuery, t.OID)
}

// defaultQuery finds the functions that a default calls in its parse tree, since pg_depend leaves out the built-in ones.
const defaultQuery = `
SELECT a.attnum AS number, pg_catalog.pg_get_expr(tree, a.attrelid) AS expression
FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type y ON y.oid = a.atttypid
	LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum, coalesce(d.adbin, y.typdefaultbin) AS tree
WHERE a.attrelid = $1::oid AND tree IS NOT NULL AND NOT EXISTS (
	SELECT FROM regexp_matches(tree::text, 'funcid ([0-9]+)', 'g') AS called(ids)
	WHERE (SELECT provolatile FROM pg_catalog.pg_proc WHERE oid = ids[1]::oid) = 'v')`

// ReadDefaults returns SQL for the columns' defaults, and for the expressions of generated columns. It leaves out volatile
// ones such as nextval, so all are safe to evaluate.
func (t *Table) ReadDefaults(db session.Reader) (map[*Column]string, error) {
	found, err := session.Records[struct {
		Number     int
		Expression string
	}](db, defaultQuery, t.OID)
	defaults := map[*Column]string{}
	for _, c := range t.Columns {
		for _, d := range found {
			if d.Number == c.Number {
				defaults[c] = "(" + d.Expression + ")::" + c.Type
			}
		}
	}
	return defaults, err
}

// MayRewriteUpdates says that the table or one of its partitions has a BEFORE UPDATE trigger for each row.
func (t *Table) MayRewriteUpdates(db session.Reader) (found bool, err error) {
	if !t.HasTriggers {
		return false, nil
	}
	// These are bits of pg_trigger.tgtype.
	const forEachRow, before, onUpdate = 1, 2, 16
	err = db.Scan(session.Cached(`SELECT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgtype & $2::int = $2::int AND tgenabled <> 'D'
		AND tgrelid = ANY (ARRAY(SELECT $1::oid UNION SELECT relid FROM pg_catalog.pg_partition_tree($1::oid))))`,
		t.OID, forEachRow|before|onUpdate), &found)
	return found, err
}
