package recordset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Address finds a stored row again: the texts of its identity and of its key, each as a text[] literal.
// Both must still hold, since a surrogate id alone may have passed to someone else's row.
type Address struct {
	RowKey, MatchKey string
}

// Addressing is the columns that addresses on one table are made of.
type Addressing struct {
	Identity, Key []*catalog.Column
	// untyped gives up on indexes, for addresses that the columns' present types may not be able to parse.
	untyped bool
}

// Join is SQL for "t is the row at d's address".
func (a Addressing) Join() string {
	var conditions []string
	for i, c := range a.Identity {
		text := fmt.Sprintf("d.row_key[%d]", i+1)
		conditions = append(conditions, sqltext.AsText(c.Stored())+" = "+text)
		if !a.untyped {
			conditions = append(conditions, c.Equals("("+text+"::"+c.Base().Type+")"))
		}
	}
	for i, c := range a.Key {
		conditions = append(conditions, fmt.Sprintf("%s IS NOT DISTINCT FROM d.match_key[%d]", sqltext.AsText(c.Stored()), i+1))
	}
	return strings.Join(conditions, " AND ")
}

// ColumnSet is the columns whose stored text a sync reads: all that any claim on the table is made of.
type ColumnSet []*catalog.Column

// With adds the columns that the set lacks.
func (set ColumnSet) With(columns ...*catalog.Column) ColumnSet {
	for _, c := range columns {
		if !slices.Contains(set, c) {
			set = append(set, c)
		}
	}
	return set
}

// Reads is SQL for the columns' stored texts.
func (set ColumnSet) Reads() []string {
	return lists.Map(set, func(c *catalog.Column) string { return sqltext.AsText(c.Stored()) })
}

// Address is that of a row which was read with Reads.
func (set ColumnSet) Address(stored *Stored, by Addressing) Address {
	literal := func(columns []*catalog.Column) string {
		text := append(make([]byte, 0, 64), '{')
		for _, c := range columns {
			text = sqltext.AppendElement(text, stored.Values[slices.Index(set, c)])
		}
		return string(append(text, '}'))
	}
	rowKey := literal(by.Identity)
	if slices.Equal(by.Identity, by.Key) {
		return Address{rowKey, rowKey}
	}
	return Address{rowKey, literal(by.Key)}
}
