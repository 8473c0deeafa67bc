package importer

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// The limits of an import, which bound its memory.
const (
	// maxRows is for one table.
	maxRows = 100_000
	// maxBytes is for the YAML of all tables.
	maxBytes = 64 << 20
)

// row is an imported row.
type row struct {
	// line is the row in YAML's flow style.
	line string
	// ids and parents have an entry for each foreign key from the table to itself: what refers to this row, and what it refers to.
	ids, parents []string
}

// field is a column of the rows, and the place of its values in the query's result.
type field struct {
	column *catalog.Column
	// name is in YAML.
	name   string
	lookup *lookup
	values []value
	start  int
}

func (im *importer) readTables() error {
	for _, t := range im.imported {
		if im.options.OnTable != nil {
			im.options.OnTable(t.String())
		}
		if err := t.checkColumns(); err != nil {
			return err
		}
		size, err := im.count(t.selected(), t.filter.values...)
		if err != nil {
			return err
		}
		if size > maxRows {
			return refusal("%s has more than 100,000 rows, the most that can be imported from one table; choose some with --where", t)
		}
		if err := im.readRows(t); err != nil {
			return err
		}
	}
	return nil
}

// checkColumns refuses what the parser of rows would.
func (t *table) checkColumns() error {
	columns := t.declared()
	if len(columns) > v1.MaxColumns {
		return refusal("%s has more than the %d columns that a row may declare; leave some out with --exclude", t, v1.MaxColumns)
	}
	for i, c := range columns {
		twin := lists.First(columns[:i], func(other *catalog.Column) bool { return strings.EqualFold(other.Name, c.Name) })
		if twin != nil {
			return refusal("the columns %s and %s of %s differ only in case, which rows cannot tell apart; leave one out with --exclude", twin, c, t)
		}
	}
	return nil
}

func (im *importer) readRows(t *table) error {
	q := newQuery(t)
	var fields []field
	var selected, order []string
	for _, c := range t.declared() {
		f := field{column: c, name: quoteText(c.Name), lookup: t.lookups[c], values: q.valuesOf(c), start: len(selected)}
		fields, selected = append(fields, f), append(selected, lists.Map(f.values, value.text)...)
		if f.isList() {
			// The parts of a list may all be NULL, so the column itself must show whether there is a parent.
			selected = append(selected, value{rowAlias, c}.text())
		}
		if slices.Contains(t.key, c) {
			order = append(order, lists.Map(f.values, value.order)...)
		}
	}
	firstLink := len(selected)
	for _, key := range t.selfReferences() {
		selected = append(selected, t.tuple(key.ParentColumns), t.tuple(key.ChildColumns))
	}
	statement := session.Raw(fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", sqltext.Commas(selected), q.from(), sqltext.Commas(order)),
		t.filter.values...)

	t.filled = map[*catalog.Column]bool{}
	texts := make([]sql.NullString, len(selected))
	into := pointersTo(texts)
	return im.db.Each(statement, func(result session.Row) error {
		if err := result.Scan(into...); err != nil {
			return err
		}
		r, err := t.newRow(fields, texts)
		if err != nil {
			return err
		}
		for pair := range slices.Chunk(texts[firstLink:], 2) {
			r.ids, r.parents = append(r.ids, pair[0].String), append(r.parents, pair[1].String)
		}
		t.rows = append(t.rows, r)
		im.bytesRead += len(r.line)
		if im.bytesRead > maxBytes {
			return refusal("with %s the rows pass %d MiB, the most for one import; name fewer tables, or use --where or --exclude", t, maxBytes>>20)
		}
		return nil
	})
}

func (f field) isList() bool { return f.lookup != nil && f.lookup.isList() }

// yaml spells the field's value in a row of the query's result.
func (f field) yaml(texts []sql.NullString) string {
	own := texts[f.start:]
	switch {
	case f.lookup == nil:
		return spellValue(f.column, own[0])
	case !f.isList():
		return spellScalar(f.values[0].column, own[0])
	case !own[len(f.values)].Valid:
		return null
	}
	parts := make([]string, len(f.values))
	for i, v := range f.values {
		parts[i] = spellScalar(v.column, own[i])
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (t *table) newRow(fields []field, texts []sql.NullString) (*row, error) {
	cells, largest := make([]string, len(fields)), 0
	for i, f := range fields {
		spelled := f.yaml(texts)
		if spelled != null {
			t.filled[f.column] = true
		}
		cells[i] = f.name + ": " + spelled
		if len(cells[i]) > len(cells[largest]) {
			largest = i
		}
	}
	line := "- {" + strings.Join(cells, ", ") + "}\n"
	if len(line) > v1.MaxInlineRowsBytes {
		return nil, refusal("a row of %s is larger than the %d KiB that a writer holds; leave its largest column out with --exclude %s=%s",
			t, v1.MaxInlineRowsBytes>>10, t.shortName(), fields[largest].column.Name)
	}
	return &row{line: line}, nil
}

// selfReferences are the declared foreign keys from the table to itself.
func (t *table) selfReferences() []*catalog.ForeignKey {
	return lists.Filter(t.Keys.Parents, func(k *catalog.ForeignKey) bool {
		return k.SelfReferring() && !slices.ContainsFunc(k.ChildColumns, func(name string) bool { return !t.declares(t.Column(name)) })
	})
}

// tuple is SQL for a text that is equal for rows that agree in the columns, and NULL if one of them is.
func (t *table) tuple(names []string) string {
	columns := sqltext.Commas(lists.Map(names, func(name string) string { return qualified(rowAlias, t.Column(name)) }))
	return fmt.Sprintf("CASE WHEN num_nulls(%[1]s) = 0 THEN ROW(%[1]s)::text END", columns)
}
