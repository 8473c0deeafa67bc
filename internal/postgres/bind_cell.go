package postgres

import (
	"encoding/hex"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func (b *binder) bindFields(r *row, fields []rows.Cell) error {
	for _, field := range fields {
		c, err := b.bindCell(r, Column{Name: field.Column, Value: field.Value, Secret: b.declaration.Document.Secret})
		if err != nil {
			return err
		}
		if find(r.declared, c.column) != nil {
			return fault.Permanent(v1.ReasonInvalidRows, "%s: two fields mean this column; remove one", r.at(c.column))
		}
		r.declared = append(r.declared, c)
	}
	return nil
}

func (b *binder) bindCell(r *row, declared Column) (cell, error) {
	target := b.columns[declared.Name]
	c := cell{
		column: target, text: declared.Value.Text, null: declared.Value.Null, secret: declared.Secret,
		generator: declared.Generator, insertOnly: b.insertOnly(target), notation: b.declaration.Document.notationOf(declared.Value),
	}
	switch {
	case target.AlwaysDerive:
		return c, fault.New(v1.ReasonInvalidValue, "%s: the database generates this column; leave it out", r.at(target))
	case b.lookedUp(target) && c.generator != NotGenerated:
		return c, fault.Permanent(v1.ReasonInvalidSpec, "%s: it is both generated and looked up; choose one", r.at(target))
	case b.lookedUp(target):
		// The value is the parent's, and is checked against the parent's column.
		return c, nil
	case declared.Value.Array != "" && target.base().Array:
		c.text = arrayFor(target, declared.Value.Array)
	case c.notation.inDocument() && target.base().Array:
		array := rows.ArrayOfJSON(c.text)
		if array != "" {
			c.text = arrayFor(target, array)
		}
	case declared.File && target.base().Builtin == "bytea" && !hexBytes.MatchString(c.text):
		c.text = `\x` + hex.EncodeToString([]byte(c.text))
	}
	return b.rules[target].apply(r, c)
}

// DeclarationTooLarge is the failure of a declaration past MaxDeclaredBytes.
func DeclarationTooLarge() *fault.Error {
	return fault.Permanent(v1.ReasonInvalidRows,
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
	return lists.Map(b.declaration.Columns, func(c Column) int { return max(0, len(sources)-own[b.columns[c.Name]]) })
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
	for i, source := range sources {
		r := &row{line: source.Line, declared: make([]cell, 0, len(source.Cells)+len(shared))}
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

// complete adds what the row does not name itself, and checks its key.
func (b *binder) complete(r *row, shared []cell) error {
	for _, c := range shared {
		if find(r.declared, c.column) == nil {
			r.declared = append(r.declared, c)
		}
	}
	for _, l := range b.lookups {
		if l.by != "" {
			continue
		}
		if c := find(r.declared, l.column); c == nil {
			r.declared = append(r.declared, cell{column: l.column, insertOnly: b.insertOnly(l.column)})
		} else if !c.null {
			return fault.Permanent(v1.ReasonInvalidValue,
				"%s: it has a value, but its lookup has no `by` to find that value in; set `by`, or remove the value", r.at(l.column))
		}
	}
	slices.SortFunc(r.declared, func(x, y cell) int { return byNumber(x.column, y.column) })
	r.cells = r.declared

	size := 0
	for _, k := range b.key {
		if !r.has([]*column{k}) {
			return fault.Permanent(v1.ReasonInvalidKey,
				"%s: the key (%s) needs a value here that is not generated; give one, or set spec.key to columns that every row declares",
				r.at(k), columnListing(b.key))
		}
		size += len(find(r.cells, k).text)
	}
	if size > maxKeyBytes {
		return fault.Permanent(v1.ReasonInvalidKey, "the key of %s is longer than %d KiB; set spec.key to shorter columns", r, maxKeyBytes>>10)
	}
	return nil
}
