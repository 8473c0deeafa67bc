package postgres

import (
	"fmt"
	"slices"
	"strings"
)

// cell is one declared value, bound to its column.
type cell struct {
	column       *column
	text         string
	null, secret bool
	generator    Generator
	// insertOnly leaves the value to the application once the row exists.
	insertOnly bool
	notation   notation
}

// row is one declared row. Its cells are in the table's column order.
type row struct {
	// number is 0 for the one row of a writer without a document.
	number, line int
	declared     []cell
	// cells are the declared ones with lookups resolved.
	cells []cell
	// awaits is a lookup whose parent is another declared row that is not there yet. It is missing from cells.
	awaits *cell
	// parents are the declared rows that it waits for. A nil stands for one that cannot be told in advance.
	parents []*row
}

func (r *row) String() string {
	if r.number == 0 {
		return "the row"
	}
	return fmt.Sprintf("row %d (line %d)", r.number, r.line)
}

// at starts a message about one of the row's values.
func (r *row) at(c *column) string {
	if r.number == 0 {
		return "column " + c.String()
	}
	return fmt.Sprintf("%s, column %s", r, c)
}

// labelled names the row with its key, unless that came from a Secret.
func (r *row) labelled(key []*column) string {
	if r.secretIn(key) {
		return r.String()
	}
	return fmt.Sprintf("%s with key %s", r, r.key(key))
}

// key shows the row's key as declared, or its number if the key came from a Secret.
func (r *row) key(key []*column) string {
	if r.secretIn(key) {
		return fmt.Sprintf("row %d", max(r.number, 1))
	}
	return showKey(key, func(c *column) (string, bool) {
		value := find(r.declared, c)
		return value.text, value.null
	})
}

func (r *row) secretIn(columns []*column) bool {
	return slices.ContainsFunc(r.declared, func(c cell) bool { return c.secret && slices.Contains(columns, c.column) })
}

// has says whether the row gives a value to compare for each of the columns.
func (r *row) has(columns []*column) bool {
	return !slices.ContainsFunc(columns, func(c *column) bool {
		value := find(r.cells, c)
		return value == nil || value.generator != NotGenerated
	})
}

func find(cells []cell, c *column) *cell {
	for i := range cells {
		if cells[i].column == c {
			return &cells[i]
		}
	}
	return nil
}

func showKey(key []*column, value func(*column) (text string, null bool)) string {
	return strings.Join(mapped(key, func(c *column) string {
		text, null := value(c)
		if null {
			text = "NULL"
		}
		return c.Name + "=" + shorten(text)
	}), ", ")
}

// shown is the value for a message.
func (c cell) shown() string {
	switch {
	case c.secret:
		return "the value from the Secret"
	case c.null:
		return "NULL"
	}
	return fmt.Sprintf("%q", shorten(c.text))
}

// enforced says whether the stored value is kept equal to this one.
func (c cell) enforced() bool { return c.generator == NotGenerated && !c.insertOnly }
