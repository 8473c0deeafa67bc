package history

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/recordset"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// statement is SQL in the making. It has the entries as d, with these fields.
type statement struct {
	fields    []string
	args      []any
	hasShapes bool
}

func (st *statement) parameter(value any, kind string) string {
	st.args = append(st.args, value)
	return fmt.Sprintf("$%d::%s", len(st.args), kind)
}

// field adds a text for each entry. It is NULL where that is empty.
func (p *page) field(st *statement, name, kind string, text func(entry) string) {
	texts := sqltext.ArrayOf(p.entries, func(e entry) sql.NullString {
		value := text(e)
		return sql.NullString{String: value, Valid: value != ""}
	})
	st.fields = append(st.fields, fmt.Sprintf("pg_catalog.unnest(%s)::%s AS %s", st.parameter(texts, "text[]"), kind, name))
}

// shaped is SQL for a part of each entry's shape. As a rule there is only one shape, and so it is a constant.
func (p *page) shaped(st *statement, kind string, text func(Change) string) string {
	if len(p.shapes) == 1 {
		return st.parameter(text(p.shapes[0]), kind)
	}
	if !st.hasShapes {
		st.hasShapes = true
		p.field(st, "shape", "int4", func(e entry) string { return strconv.Itoa(e.shape) })
	}
	// Unlike a text[], jsonb finds an element without a walk past the others.
	return fmt.Sprintf("((SELECT pg_catalog.to_jsonb(%s)) ->> d.shape)::%s", st.parameter(sqltext.TextArray(p.shapes, text), "text[]"), kind)
}

func names(columns []*catalog.Column) string {
	return sqltext.TextArray(columns, func(c *catalog.Column) string { return c.Name })
}

// object is SQL for the columns of t, as JSON.
func object(st *statement, columns []*catalog.Column) string {
	most := min(maxValueLength, maxEntryLength/max(1, len(columns)))
	values := lists.Map(columns, func(c *catalog.Column) string {
		text := sqltext.AsText(c.Stored())
		if c.IsInteger() || slices.Contains([]string{"bool", "date", "timestamp", "timestamptz", "uuid"}, c.Base().Builtin) {
			return text
		}
		return fmt.Sprintf("CASE WHEN pg_catalog.length(%s) > %d THEN pg_catalog.left(%[1]s, %[2]d) || '...' ELSE %[1]s END", text, most)
	})
	return fmt.Sprintf("pg_catalog.jsonb_object(%s, ARRAY[%s]::text[])", st.parameter(names(columns), "text[]"), sqltext.Commas(values))
}

// values is SQL for the changed columns of t, as JSON.
func (p *page) values(st *statement) string {
	recorded := p.recorded()
	if len(p.shapes) == 1 {
		return object(st, recorded)
	}
	return object(st, recorded) + " - " + p.shaped(st, "text[]", func(shape Change) string {
		return names(lists.Filter(recorded, func(c *catalog.Column) bool { return !slices.Contains(shape.Columns, c) }))
	})
}

func (p *page) key(st *statement) string {
	if !p.showsKey() {
		return "NULL::jsonb"
	}
	return object(st, p.Key)
}

// join brings in the rows as t. The entries' keys are MatchKeys, unless by has no Key.
func (p *page) join(st *statement, by recordset.Addressing) string {
	p.field(st, "row_key", "text[]", func(e entry) string { return e.rowKey })
	if slices.Equal(by.Identity, by.Key) {
		by.Key = nil
	}
	if by.Key != nil {
		p.field(st, "match_key", "text[]", func(e entry) string { return e.key })
	}
	return fmt.Sprintf("JOIN %s AS t ON %s", p.Table.Only(), by.Join())
}

func (p *page) oldValues(st *statement) string {
	hidden := p.shaped(st, "bool", func(shape Change) string { return strconv.FormatBool(shape.HideOld) })
	return fmt.Sprintf("CASE WHEN NOT %s THEN %s END", hidden, p.values(st))
}

func (st *statement) finish(prefix, body string) session.Statement {
	return session.Raw(prefix+"WITH d AS MATERIALIZED (SELECT "+sqltext.Commas(st.fields)+") "+body, st.args...)
}

// declareCursor has each change's number, the key of a row that is to be deleted, and the old values.
func (p *page) declareCursor(name string) session.Statement {
	st, key := &statement{}, "NULL"
	st.fields = []string{fmt.Sprintf("pg_catalog.generate_series(%d, %d) AS n", p.entries[0].n, p.entries[len(p.entries)-1].n)}
	if p.Kind == Deletes {
		key = p.key(st)
	}
	return st.finish("DECLARE "+name+" SCROLL CURSOR FOR ",
		fmt.Sprintf("SELECT d.n, (%s)::text, (%s)::text FROM d %s", key, p.oldValues(st), p.join(st, p.By)))
}

// source is SQL for the parts of entries that depend on when they are inserted.
type source struct{ key, old, written, join string }

// insertBefore takes the addresses of rows that are about to be deleted.
func (p *page) insertBefore(a Author) session.Statement {
	st := &statement{}
	return p.insert(st, a, source{key: p.key(st), old: p.oldValues(st), written: "NULL", join: p.join(st, p.By)})
}

// insertAfter takes what a cursor has returned. It reads the new values, and the key as it is now, from the table.
func (p *page) insertAfter(a Author) session.Statement {
	st, from := &statement{}, source{key: "d.key", old: "NULL", written: "NULL"}
	if p.Kind != Inserts {
		p.field(st, "old", "jsonb", func(e entry) string { return e.old })
		from.old = "d.old"
	}
	if p.Kind == Deletes {
		p.field(st, "key", "jsonb", func(e entry) string { return e.key })
		return p.insert(st, a, from)
	}
	// The write has locked the rows, so their primary key is enough.
	by := p.By
	by.Key = nil
	from.key, from.written, from.join = p.key(st), p.values(st), p.join(st, by)
	return p.insert(st, a, from)
}

func (p *page) insert(st *statement, a Author, from source) session.Statement {
	text, rowKey := func(value string) string { return st.parameter(value, "text") }, "NULL"
	if p.showsRowKey() {
		p.field(st, "row_text", "text", func(e entry) string { return e.rowKey })
		rowKey = "d.row_text"
	}
	values := []string{
		text(a.connection(a.Owner.Cluster)), "pg_catalog.make_interval(secs => " + st.parameter(a.Period.Seconds(), "float8") + ")",
		text(a.Owner.Cluster), text(a.Owner.Namespace), text(a.Owner.Name), st.parameter(a.Generation, "int8"), text(string(a.Cause)),
		text(p.Table.Schema), text(p.Table.Name), p.shaped(st, "text", func(shape Change) string { return shape.Action }),
		rowKey, from.key, p.shaped(st, "text[]", func(shape Change) string { return names(shape.Columns) }), from.old, from.written,
	}
	return st.finish("", "INSERT INTO "+table+` (connection, kept_for, cluster, namespace, name, generation, cause,
		table_schema, table_name, action, row_key, key, columns, old_values, new_values) SELECT `+sqltext.Commas(values)+" FROM d "+from.join)
}
