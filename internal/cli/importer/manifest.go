package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/manifest"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// maxPartBytes bounds the rows of one writer, as JSON. Client-side kubectl apply copies the writer into an annotation
// of at most 256 KiB; the difference leaves room for the rest of the spec, and for new rows.
const maxPartBytes = 200 << 10

func (im *importer) result() (*Result, error) {
	result := &Result{Connection: im.options.Connection}
	im.sortTables()
	for _, t := range im.imported {
		im.noteReferences(t)
		parts := t.split()
		imported := Table{Name: t.String(), Rows: len(t.rows), Key: catalog.ColumnNames(t.key), stem: im.writerName(t)}
		for i, part := range parts {
			name := imported.stem
			if i > 0 {
				name += partInfix + strconv.Itoa(i+1)
			}
			file := File{Name: name + ".yaml", Content: im.writer(t, name, part)}
			if err := t.check(file); err != nil {
				return nil, err
			}
			imported.Files = append(imported.Files, file)
		}
		imported.Notes = slices.Concat(t.columnNotes(), t.notes)
		result.Tables, t.rows = append(result.Tables, imported), nil
	}
	return result, nil
}

// split shares the rows out among as few writers as will hold them.
func (t *table) split() [][]*row {
	insertable, circular := t.rowsParentsFirst()
	parts := cut(t.rows)
	if len(parts) > 1 {
		// No writer may have to wait for a later one.
		parts = cut(insertable)
		t.notef("The rows are too large for one writer, so they are in %d. Add a new row to any of them, but move none between them.", len(parts))
	}
	// Without lookups, one statement inserts a whole circle.
	looksItselfUp := slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return t.lookups[c] != nil && t.refersToItself(c) })
	if circular && (len(parts) > 1 || looksItselfUp) {
		t.notef("Some rows refer to themselves, or to each other in a circle. That works where they exist. " +
			"In an empty database, first apply one row of the circle with null as its parent.")
	}
	if slices.ContainsFunc(t.rows, func(r *row) bool { return jsonSize(r.line) > maxPartBytes }) {
		t.notef("A row is so large that it may need kubectl apply --server-side.")
	}
	if len(t.rows) == 0 {
		t.notef("There is no row to import.")
	}
	return parts
}

func cut(rows []*row) (parts [][]*row) {
	start, size := 0, 0
	for i, r := range rows {
		own := jsonSize(r.line)
		if size+own > maxPartBytes && i > start {
			parts, start, size = append(parts, rows[start:i]), i, 0
		}
		size += own
	}
	return append(parts, rows[start:])
}

func jsonSize(text string) int {
	encoded, _ := json.Marshal(text) // A string always has an encoding.
	return len(encoded)
}

// writer is written by hand, in the order and the style of the manual, since people will edit it.
func (im *importer) writer(t *table, name string, rows []*row) []byte {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	line("apiVersion: %s\nkind: PostgresWriter\nmetadata:\n  name: %s", v1.GroupVersion, quoteText(name))
	if im.options.Namespace != "" {
		line("  namespace: %s", quoteText(im.options.Namespace))
	}
	line("spec:\n  connectionRef: {name: %s}", quoteText(im.options.Connection))
	line("  table: %s", quoteText(t.shortName()))
	if t.keyedByID() {
		line("  # Generated ids. In a database where other rows have them, those rows would be overwritten.")
	}
	line("  key: %s", flowList(catalog.ColumnNames(t.key)))
	line("  adoptionPolicy: Manage  # A row that was there before is kept as declared, but never deleted.\n  maxPrune: 20%%")
	if t.keepsIDs && len(t.withRole(generatedID)) > 0 {
		line("  sequencePolicy: Advance  # The rows declare ids, which the sequence must not hand out again.")
	}
	if len(t.insertOnly()) > 0 {
		line("  insertOnly: %s", flowList(catalog.ColumnNames(t.insertOnly())))
	}
	list := func(field string, entries []string) {
		if len(entries) > 0 {
			line("  %s:\n  - %s", field, strings.Join(entries, "\n  - "))
		}
	}
	list("columns", slices.Concat(t.generated(createdAt, v1.GeneratedInsertTime), t.generated(updatedAt, v1.GeneratedWriteTime)))
	list("lookups", t.lookupEntries())
	line("  rows:\n    yaml: |")
	for _, r := range rows {
		out.WriteString("      " + r.line)
	}
	if len(rows) == 0 {
		line("      []")
	}
	return []byte(out.String())
}

func flowList(texts []string) string {
	return "[" + strings.Join(lists.Map(texts, quoteText), ", ") + "]"
}

func (t *table) generated(r role, generator v1.Generated) []string {
	return lists.Map(t.leftOut(r), func(c *catalog.Column) string {
		return fmt.Sprintf("{name: %s, valueFrom: {generated: %s}}", quoteText(c.Name), generator)
	})
}

func (t *table) lookupEntries() (entries []string) {
	for _, c := range t.declared() {
		l := t.lookups[c]
		switch {
		case l == nil:
		case l.isList():
			paths := lists.Map(l.paths, func(p path) string { return strings.Join(p.names(), ".") })
			entries = append(entries, fmt.Sprintf("{column: %s, byColumns: %s}", quoteText(c.Name), flowList(paths)))
		default:
			entries = append(entries, fmt.Sprintf("{column: %s, by: %s}", quoteText(c.Name), quoteText(l.paths[0].end.Name)))
		}
	}
	return entries
}

// check reads a manifest as the operator will, so that what it would refuse is not written.
func (t *table) check(file File) error {
	err := t.bind(file.Content)
	if err == nil {
		return nil
	}
	return fault.Permanent(v1.ReasonInvalidRows, "%s would be refused: %v. Leave the column out with --exclude, or choose another --key",
		file.Name, err)
}

func (t *table) bind(content []byte) error {
	var object v1.PostgresWriter
	if err := yaml.UnmarshalStrict(content, &object); err != nil {
		return err
	}
	writer, err := manifest.Validate(&object)
	if err != nil {
		return err
	}
	request, err := writer.Request(manifest.NewSources(&object.Spec), manifest.Unrestricted(), "")
	if err != nil {
		return err
	}
	_, err = declared.Bind(t.Table, request.Declaration)
	return err
}
