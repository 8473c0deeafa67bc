package session

import (
	"fmt"
	"slices"
)

const (
	// FewRows is the most for which planning a statement costs the server more than running it.
	FewRows = 10
	// ManyRows is where the time goes to the rows rather than to the round trips.
	ManyRows = 1000
)

// Statement is finished SQL with $n parameters: one command, since it is sent as a prepared statement is.
type Statement struct {
	text    string
	args    []any
	cached  bool
	explain func(error) error
}

// Raw is a statement that the server plans each time.
func Raw(text string, args ...any) Statement { return Statement{text: text, args: args} }

// Cached is a statement that the session prepares and keeps, unless there is a pooler on the way.
// If it names a column's type it must name the table too, whose change has the server parse it anew.
// A parameter that would sway the planner's estimates goes in a subquery, or the server plans every execution after all.
func Cached(text string, args ...any) Statement {
	return Statement{text: text, args: args, cached: true}
}

// ForRows caches a statement if it is about few rows.
func (st Statement) ForRows(n int) Statement {
	st.cached = n <= FewRows
	return st
}

// Within puts the statement in place of the %s in a larger one, whose own parameters follow the statement's.
func (st Statement) Within(outer string, args ...any) Statement {
	st.text, st.args = fmt.Sprintf(outer, st.text), slices.Concat(st.args, args)
	return st
}

// Parameters is how many the statement has.
func (st Statement) Parameters() int { return len(st.args) }

// Explained has explain turn the statement's error into another. Whoever sends a queued statement knows nothing of it.
func (st Statement) Explained(explain func(error) error) Statement {
	st.explain = explain
	return st
}

// size is about how many bytes the statement has. Its large parameters are texts.
func (st Statement) size() int {
	bytes := len(st.text)
	for _, arg := range st.args {
		text, _ := arg.(string)
		bytes += len(text)
	}
	return bytes
}
