package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// address finds a stored row again: the texts of its identity and of its key, each as a text[] literal.
// Both must still hold, since a surrogate id alone may have passed to someone else's row.
type address struct {
	rowKey, matchKey string
}

// addressing is the columns that addresses on one table are made of.
type addressing struct {
	identity, key []*column
	// untyped gives up on indexes, for addresses that the columns' present types may not be able to parse.
	untyped bool
}

// join is SQL for "t is the row at d's address".
func (a addressing) join() string {
	var conditions []string
	for i, c := range a.identity {
		text := fmt.Sprintf("d.row_key[%d]", i+1)
		conditions = append(conditions, asText(c.stored())+" = "+text)
		if !a.untyped {
			conditions = append(conditions, c.equals("("+text+"::"+c.base().Type+")"))
		}
	}
	for i, c := range a.key {
		conditions = append(conditions, fmt.Sprintf("%s IS NOT DISTINCT FROM d.match_key[%d]", asText(c.stored()), i+1))
	}
	return strings.Join(conditions, " AND ")
}

// watchlist is the columns whose stored text a pass reads: all that any claim on the table is made of.
type watchlist []*column

func (w watchlist) with(columns ...*column) watchlist {
	for _, c := range columns {
		if !slices.Contains(w, c) {
			w = append(w, c)
		}
	}
	return w
}

func (w watchlist) reads() []string {
	return lists.Map(w, func(c *column) string { return asText(c.stored()) })
}

func (w watchlist) address(stored *storedRow, by addressing) address {
	literal := func(columns []*column) string {
		text := append(make([]byte, 0, 64), '{')
		for _, c := range columns {
			text = appendElement(text, stored.values[slices.Index(w, c)])
		}
		return string(append(text, '}'))
	}
	rowKey := literal(by.identity)
	if slices.Equal(by.identity, by.key) {
		return address{rowKey, rowKey}
	}
	return address{rowKey, literal(by.key)}
}
