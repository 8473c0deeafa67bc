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

const (
	// pageRows and pageBytes bound one statement's entries, and with them the memory.
	pageRows, pageBytes = 20_000, 2 << 20
	// maxValueLength is where a value is cut, in characters. It is less where an entry's would add up to maxEntryLength.
	maxValueLength, maxEntryLength = 1 << 16, 1 << 20
)

// recording is a batch on its way into the history.
type recording struct {
	Batch
	known      Columns
	recordable func(*catalog.Column) bool
	// cursors have the rows as they were before the write.
	cursors []string
}

func (rec *recording) showsKey() bool {
	return !rec.SecretKey && !slices.ContainsFunc(rec.Key, rec.known.conceals)
}

func (rec *recording) showsRowKey() bool {
	return !slices.ContainsFunc(rec.By.Identity, func(c *catalog.Column) bool {
		if slices.Contains(rec.Key, c) {
			return !rec.showsKey()
		}
		return rec.known.conceals(c) || !c.HasDefault && !rec.known.IsPlain(c)
	})
}

// page is the changes that go into one statement.
type page struct {
	*recording
	entries []entry
	// shapes are sent once, however many entries share them.
	shapes []Change
	places map[string]int
	buffer []byte
	bytes  int
}

// entry has, as key, an address's MatchKey on the way into the cursor, and JSON on the way out of it.
type entry struct {
	n, shape         int
	rowKey, key, old string
}

func (rec *recording) newPage() *page { return &page{recording: rec, places: map[string]int{}} }

func (p *page) full() bool { return len(p.entries) >= pageRows || p.bytes >= pageBytes }

func (p *page) add(n int, change Change, rowKey, key, old string) {
	p.buffer = strconv.AppendBool(append(p.buffer[:0], change.Action...), change.HideOld)
	for _, c := range change.Columns {
		p.buffer = strconv.AppendInt(append(p.buffer, ' '), int64(c.Number), 10)
	}
	shape, known := p.places[string(p.buffer)]
	if !known {
		const bytesPerName = 64
		p.shapes, p.bytes = append(p.shapes, change), p.bytes+bytesPerName*len(p.Table.Columns)
		shape, p.places[string(p.buffer)] = len(p.shapes), len(p.shapes)
	}
	p.entries, p.bytes = append(p.entries, entry{n, shape, rowKey, key, old}), p.bytes+len(rowKey)+len(key)+len(old)
}

// recorded are the columns whose value some entry is to have.
func (p *page) recorded() []*catalog.Column {
	var all recordset.ColumnSet
	for _, shape := range p.shapes {
		all = all.With(shape.Columns...)
	}
	return lists.Filter(all, p.recordable)
}

// with has the entries as d, and their shapes as s. A shape omits the recorded columns that it does not have.
const with = `WITH d AS MATERIALIZED (SELECT unnest($1::int4[]) AS n, unnest($2::int4[]) AS shape,
		unnest($3::text[]) AS row_text, unnest($3::text[])::text[] AS row_key, %s),
	s AS MATERIALIZED (SELECT shape, action, columns::text[], omitted::text[], hide_old
		FROM unnest($5::text[], $6::text[], $7::text[], $8::bool[]) WITH ORDINALITY AS s(action, columns, omitted, hide_old, shape)) `

func (p *page) args() []any {
	recorded := p.recorded()
	names := func(columns []*catalog.Column) string {
		return sqltext.TextArray(columns, func(c *catalog.Column) string { return c.Name })
	}
	return []any{
		sqltext.TextArray(p.entries, func(e entry) string { return strconv.Itoa(e.n) }),
		sqltext.TextArray(p.entries, func(e entry) string { return strconv.Itoa(e.shape) }),
		sqltext.TextArray(p.entries, func(e entry) string { return e.rowKey }),
		p.orNulls(func(e entry) string { return e.key }),
		sqltext.TextArray(p.shapes, func(s Change) string { return s.Action }),
		sqltext.TextArray(p.shapes, func(s Change) string { return names(s.Columns) }),
		sqltext.TextArray(p.shapes, func(s Change) string {
			return names(lists.Filter(recorded, func(c *catalog.Column) bool { return !slices.Contains(s.Columns, c) }))
		}),
		sqltext.TextArray(p.shapes, func(s Change) string { return strconv.FormatBool(s.HideOld) }),
	}
}

// orNulls has NULL for an empty text. If all are, it is empty itself, which unnest pads.
func (p *page) orNulls(text func(entry) string) string {
	if !slices.ContainsFunc(p.entries, func(e entry) bool { return text(e) != "" }) {
		return "{}"
	}
	return sqltext.ArrayOf(p.entries, func(e entry) sql.NullString { return sql.NullString{String: text(e), Valid: text(e) != ""} })
}

// object is SQL for the columns of t, as JSON. It adds their names to args.
func object(columns []*catalog.Column, args *[]any) string {
	*args = append(*args, sqltext.TextArray(columns, func(c *catalog.Column) string { return c.Name }))
	most := min(maxValueLength, maxEntryLength/max(1, len(columns)))
	values := lists.Map(columns, func(c *catalog.Column) string {
		text := sqltext.AsText(c.Stored())
		if c.IsInteger() || slices.Contains([]string{"bool", "date", "timestamp", "timestamptz", "uuid"}, c.Base().Builtin) {
			return text
		}
		return fmt.Sprintf("CASE WHEN pg_catalog.length(%s) > %d THEN pg_catalog.left(%[1]s, %[2]d) || '...' ELSE %[1]s END", text, most)
	})
	return fmt.Sprintf("pg_catalog.jsonb_object($%d::text[], ARRAY[%s]::text[])", len(*args), sqltext.Commas(values))
}

func (p *page) keyObject(args *[]any) string {
	if !p.showsKey() {
		return "NULL::jsonb"
	}
	return object(p.Key, args)
}

// before is SQL for the key of a row that is to be deleted, for the old values, and for where both come from.
func (p *page) before(args *[]any) (key, old, join string) {
	key = "NULL::jsonb"
	if p.Kind == Deletes {
		key = p.keyObject(args)
	}
	return key, fmt.Sprintf("CASE WHEN NOT s.hide_old THEN %s - s.omitted END", object(p.recorded(), args)), p.join(p.By)
}

func (p *page) join(by recordset.Addressing) string {
	return fmt.Sprintf("JOIN %s AS t ON %s", p.Table.Only(), by.Join())
}

// matchKeys is the rest of d for a page of addresses.
const matchKeys = "unnest($4::text[])::text[] AS match_key"

// declareCursor has each change's number, the key of a row that is to be deleted, and the old values.
func (p *page) declareCursor(name string) session.Statement {
	args := p.args()
	key, old, join := p.before(&args)
	return session.Raw(fmt.Sprintf("DECLARE %s SCROLL CURSOR FOR "+with+"SELECT d.n, (%s)::text, (%s)::text FROM d JOIN s USING (shape) %s",
		name, matchKeys, key, old, join), args...)
}

// source is SQL for the parts of entries that depend on when they are inserted.
type source struct {
	// fields are the rest of d.
	fields            string
	key, old, written string
	join              string
}

// insertBefore takes the addresses of rows that are about to be deleted.
func (p *page) insertBefore(a Author) session.Statement {
	args, from := p.args(), source{fields: matchKeys, written: "NULL"}
	from.key, from.old, from.join = p.before(&args)
	return p.insertFrom(a, from, args)
}

// insertAfter takes what a cursor has returned. It reads the new values, and the key as it is now, from the table.
func (p *page) insertAfter(a Author) session.Statement {
	args := append(p.args(), p.orNulls(func(e entry) string { return e.old }))
	from := source{fields: "unnest($4::text[]) AS key, unnest($9::text[]) AS old", key: "d.key::jsonb", old: "d.old::jsonb", written: "NULL"}
	if p.Kind != Deletes {
		// The write has locked the rows, so their primary key is enough.
		by := p.By
		by.Key = nil
		from.key, from.written, from.join = p.keyObject(&args), object(p.recorded(), &args)+" - s.omitted", p.join(by)
	}
	return p.insertFrom(a, from, args)
}

func (p *page) insertFrom(a Author, from source, args []any) session.Statement {
	add := func(value any, kind string) string {
		args = append(args, value)
		return fmt.Sprintf("$%d::%s", len(args), kind)
	}
	rowKey := "NULL"
	if p.showsRowKey() {
		rowKey = "d.row_text"
	}
	values := []string{
		add(a.connection(a.Owner.Cluster), "text"), "pg_catalog.make_interval(secs => " + add(a.Period.Seconds(), "float8") + ")",
		add(a.Owner.Cluster, "text"), add(a.Owner.Namespace, "text"), add(a.Owner.Name, "text"), add(a.Generation, "int8"),
		add(string(a.Cause), "text"), add(p.Table.Schema, "text"), add(p.Table.Name, "text"),
		"s.action", rowKey, from.key, "s.columns", from.old, from.written,
	}
	return session.Raw(fmt.Sprintf(with+"INSERT INTO "+table+` (connection, kept_for, cluster, namespace, name, generation,
		cause, table_schema, table_name, action, row_key, key, columns, old_values, new_values) SELECT %s FROM d JOIN s USING (shape) %s`,
		from.fields, sqltext.Commas(values), from.join), args...)
}
