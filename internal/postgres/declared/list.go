package declared

import (
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// bindLookedUp leaves a value to be checked against the parent's columns. It spells a list in one way, so that keys compare as text.
func (b *binder) bindLookedUp(r *Row, c Cell) (Cell, error) {
	l := b.Lookups[slices.IndexFunc(b.Lookups, func(l LookupColumn) bool { return l.Column == c.Column })]
	if len(l.ByColumns) == 0 || c.Null {
		return c, nil
	}
	values, err := splitList(l.ByColumns, r, &c)
	if err != nil {
		return c, err
	}
	text := rows.JSONOfList(values)
	if text != c.Text {
		// Else the document's copy serves.
		c.Text = text
	}
	return c, nil
}

func splitList(names []string, r *Row, c *Cell) ([]rows.Value, error) {
	values, isList := rows.ListOfJSON(c.Text)
	switch {
	case !isList:
		return nil, fault.Permanent(v1.ReasonInvalidValue, "%s: %s is not a list, which a lookup with byColumns takes; %s",
			r.At(c.Column), c.Shown(), listAdvice(*c, names))
	case len(values) != len(names):
		return nil, fault.Permanent(v1.ReasonInvalidValue, "%s: the list's length is %d, not %d; give a value for each of %s",
			r.At(c.Column), len(values), len(names), fault.List(names))
	}
	return values, nil
}

// CheckListFor is CheckValueFor for a value that lists one for each of the other columns. names are for messages.
func CheckListFor(others []*catalog.Column, names []string, r *Row, c *Cell) ([]Cell, error) {
	values, err := splitList(names, r, c)
	if err != nil {
		return nil, err
	}
	cells := make([]Cell, len(values))
	for i, value := range values {
		if value.Null {
			cells[i] = Cell{Column: others[i], Null: true, Secret: c.Secret}
			continue
		}
		element := *c
		element.Text = value.Text
		// JSON has a null of its own, so the word in quotes is text.
		element.notation.style |= rows.Quoted
		if value.Array != "" && others[i].Base().Array {
			element.Text = arrayFor(others[i], value.Array)
		}
		if cells[i], err = CheckValueFor(others[i], r, &element); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func listAdvice(c Cell, names []string) string {
	switch {
	case c.notation.style.Has(rows.InYAML):
		return "write [" + fault.List(names) + "] with a value in place of each name"
	case c.notation.style.Has(rows.InCSV):
		return "write the values for " + fault.List(names) + ` as a JSON list in a quoted cell, such as "[""a"",""b""]"`
	}
	return "write the values for " + fault.List(names) + ` as a JSON list, such as ["a","b"]`
}

// Spelling is the same for two values that are read alike. Their texts alone do not tell: a file may have its own decimal separator.
func (c Cell) Spelling() string {
	return string([]byte{byte(c.notation.style), byte(c.notation.dateOrder), byte(c.notation.decimal)}) + c.Text
}
