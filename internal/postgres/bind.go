package postgres

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

const (
	maxKeyBytes = 2 << 10
	// MaxDeclaredBytes bounds rows times columns, which the limits on each alone do not.
	MaxDeclaredBytes = 64 << 20
	cellOverhead     = 32
)

// binding is a declaration with every name resolved against its table and every value checked.
type binding struct {
	table   *table
	key     []*column
	rows    []*row
	lookups []*lookup
	output  []*column
	// notices are about values that are taken as documented, but may not be meant so.
	notices []Notice
}

type binder struct {
	binding
	declaration Declaration
	columns     map[string]*column
	insertOnly  func(*column) bool
}

// bind needs nothing but the table's description, so that bad input is refused before a row is read.
func bind(t *table, d Declaration) (*binding, error) {
	b := &binder{binding: binding{table: t, key: t.identity()}, declaration: d, columns: map[string]*column{}}
	for _, stage := range []func() error{b.checkShape, b.resolveNames, b.bindSettings, b.bindRows, b.reviewValues, b.checkOutput} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return &b.binding, nil
}

// resolveNames reports all missing columns at once.
func (b *binder) resolveNames() error {
	var missing []string
	resolve := func(name string, shown func() string) {
		if _, seen := b.columns[name]; !seen {
			if b.columns[name] = b.table.column(name); b.columns[name] == nil {
				missing = append(missing, shown())
			}
		}
	}
	d := b.declaration
	names := slices.Concat(d.Key,
		mapped(d.Columns, func(c Column) string { return c.Name }),
		mapped(d.Lookups, func(l Lookup) string { return l.Column }),
		filtered(d.InsertOnly, func(name string) bool { return name != "*" }))
	if d.Output != nil {
		names = append(names, d.Output.Columns...)
	}
	for _, name := range names {
		resolve(name, func() string { return quote(name) })
	}
	if d.Document != nil {
		for n, source := range d.Document.Rows {
			if n > 0 && sameFields(source, d.Document.Rows[n-1]) {
				continue
			}
			for i, c := range source.Cells {
				resolve(c.Column, func() string {
					if d.Document.Secret {
						return fmt.Sprintf("for field %d of the row on line %d", i+1, source.Line)
					}
					return quote(c.Column)
				})
			}
		}
	}
	if len(missing) > 0 {
		return failure(ReasonColumnNotFound,
			"table %s has no column %s; add it, correct the spelling, or leave the field out. Its columns are %s",
			b.table, listing(missing), columnListing(b.table.Columns))
	}
	return nil
}

// sameFields is true of nearly all neighbouring rows, and spares them the looking up of names.
func sameFields(a, b rows.Row) bool {
	return slices.EqualFunc(a.Cells, b.Cells, func(x, y rows.Cell) bool { return x.Column == y.Column })
}

// distinct resolves a list in which two spellings must not mean one column.
func (b *binder) distinct(field string, names []string) ([]*column, error) {
	columns := mapped(names, func(name string) *column { return b.columns[name] })
	for i, c := range columns {
		if slices.Contains(columns[:i], c) {
			return nil, permanent(ReasonInvalidSpec, "%s names column %s twice; remove one", field, c)
		}
	}
	return columns, nil
}

func (b *binder) bindSettings() (err error) {
	d := b.declaration
	if len(d.Key) > 0 {
		if b.key, err = b.distinct("spec.key", d.Key); err != nil {
			return err
		}
		slices.SortFunc(b.key, byNumber)
	}
	if _, err := b.distinct("spec.columns", mapped(d.Columns, func(c Column) string { return c.Name })); err != nil {
		return err
	}
	looked, err := b.distinct("spec.lookups", mapped(d.Lookups, func(l Lookup) string { return l.Column }))
	if err != nil {
		return err
	}
	for i, c := range looked {
		b.lookups = append(b.lookups, &lookup{column: c, byName: d.Lookups[i].By})
	}
	all, named := slices.Contains(d.InsertOnly, "*"), mapped(d.InsertOnly, func(name string) *column { return b.columns[name] })
	b.insertOnly = func(c *column) bool { return !slices.Contains(b.key, c) && (all || slices.Contains(named, c)) }
	if d.Output != nil {
		b.output, err = b.distinct("spec.output.columns", d.Output.Columns)
	}
	return err
}

// DeclarationTooLarge is the failure of a declaration past MaxDeclaredBytes.
func DeclarationTooLarge() *Error {
	return permanent(ReasonInvalidRows,
		"with spec.columns in each of them the rows exceed %d MiB; split them over several writers", MaxDeclaredBytes>>20)
}

// bindShared binds those of spec.columns that some row takes. It checks their size first, since binding may copy a value.
func (b *binder) bindShared(sources []rows.Row) (shared []cell, err error) {
	uses := b.sharedUses(sources)
	least := 0
	for i, c := range b.declaration.Columns {
		// Binding makes no text shorter, but for an amount of money.
		if least += uses[i] * cellOverhead; b.columns[c.Name].leaf().Builtin != "money" {
			least += uses[i] * len(c.Value.Text)
		}
	}
	if least > MaxDeclaredBytes {
		return nil, DeclarationTooLarge()
	}
	size := 0
	for i, declared := range b.declaration.Columns {
		c, err := b.bindCell(&row{}, declared)
		if err != nil {
			return nil, err
		}
		if size += uses[i] * (len(c.text) + cellOverhead); size > MaxDeclaredBytes {
			return nil, DeclarationTooLarge()
		}
		if uses[i] > 0 {
			shared = append(shared, c)
		}
	}
	return shared, nil
}

// sharedUses counts, for each of spec.columns, the rows that have no value of their own for it.
func (b *binder) sharedUses(sources []rows.Row) []int {
	if len(b.declaration.Columns) == 0 {
		return nil
	}
	own := map[*column]int{}
	for _, source := range sources {
		for _, field := range source.Cells {
			own[b.columns[field.Column]]++
		}
	}
	return mapped(b.declaration.Columns, func(c Column) int { return max(0, len(sources)-own[b.columns[c.Name]]) })
}

func (b *binder) bindRows() error {
	sources, size := []rows.Row{{}}, 0
	if b.declaration.Document != nil {
		sources = b.declaration.Document.Rows
	}
	shared, err := b.bindShared(sources)
	if err != nil {
		return err
	}
	b.rows = make([]*row, 0, len(sources))
	var room slab[row]
	var cells slab[cell]
	for i, source := range sources {
		r := room.one(row{line: source.Line, declared: cells.take(len(source.Cells) + len(shared))[:0]})
		if b.declaration.Document != nil {
			r.number = i + 1
		}
		if err := b.bindFields(r, source.Cells); err != nil {
			return err
		}
		if err := b.complete(r, shared); err != nil {
			return err
		}
		for _, c := range r.declared {
			size += len(c.text) + cellOverhead
		}
		if size > MaxDeclaredBytes {
			return DeclarationTooLarge()
		}
		b.rows = append(b.rows, r)
	}
	return nil
}

func (b *binder) lookupOf(c *column) *lookup {
	for _, l := range b.lookups {
		if l.column == c {
			return l
		}
	}
	return nil
}

// complete adds what the row does not name itself, and checks its key.
func (b *binder) complete(r *row, shared []cell) error {
	for _, c := range shared {
		if find(r.declared, c.column) == nil {
			r.declared = append(r.declared, c)
		}
	}
	for _, l := range b.lookups {
		if l.byName != "" {
			continue
		}
		if c := find(r.declared, l.column); c == nil {
			r.declared = append(r.declared, cell{column: l.column, insertOnly: b.insertOnly(l.column)})
		} else if !c.null {
			return permanent(ReasonInvalidValue,
				"%s: it has a value, but its lookup has no `by` to find that value in; set `by`, or remove the value", r.at(l.column))
		}
	}
	slices.SortFunc(r.declared, func(x, y cell) int { return byNumber(x.column, y.column) })
	r.cells = r.declared

	size := 0
	for _, k := range b.key {
		if !r.has([]*column{k}) {
			return permanent(ReasonInvalidKey,
				"%s: the key (%s) needs a value here that is not generated; give one, or set spec.key to columns that every row declares",
				r.at(k), columnListing(b.key))
		}
		size += len(find(r.cells, k).text)
	}
	if size > maxKeyBytes {
		return permanent(ReasonInvalidKey, "the key of %s is longer than %d KiB; set spec.key to shorter columns", r, maxKeyBytes>>10)
	}
	return nil
}

func (b *binder) checkOutput() error {
	if b.declaration.Output == nil || !b.declaration.Output.Public {
		return nil
	}
	for _, r := range b.rows {
		for _, c := range r.declared {
			if c.secret && slices.Contains(b.output, c.column) {
				return permanent(ReasonInvalidSpec,
					"column %s comes from a Secret and cannot go to a ConfigMap; use output.secretName, or leave it out of output.columns", c.column)
			}
		}
	}
	return nil
}
