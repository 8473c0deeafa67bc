package postgres

import (
	"encoding/hex"

	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func (b *binder) bindFields(r *row, fields []rows.Cell) error {
	for _, field := range fields {
		c, err := b.bindCell(r, Column{Name: field.Column, Value: field.Value, Secret: b.declaration.Document.Secret})
		if err != nil {
			return err
		}
		if find(r.declared, c.column) != nil {
			return permanent(ReasonInvalidRows, "%s: two fields mean this column; remove one", r.at(c.column))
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
		return c, failure(ReasonInvalidValue, "%s: the database generates this column; leave it out", r.at(target))
	case b.lookupOf(target) != nil && c.generator != NotGenerated:
		return c, permanent(ReasonInvalidSpec, "%s: it is both generated and looked up; choose one", r.at(target))
	case b.lookupOf(target) != nil:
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
	return checkValue(r, c)
}
