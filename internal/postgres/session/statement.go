package session

import (
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	// FewRows is the most for which planning a statement costs the server more than running it.
	FewRows = 10
	// ManyRows is where the time goes to the rows rather than to the round trips.
	ManyRows = 1000
)

// Statement is finished SQL with $n parameters. As a clause.Expression it passes through GORM untouched, where a
// plain string would have every ? and @ replaced, even inside a quoted name.
type Statement struct {
	text   string
	args   []any
	cached bool
}

// Raw is a statement that the server plans each time.
func Raw(text string, args ...any) Statement { return Statement{text: text, args: args} }

// Cached is a statement that goes into the driver's statement cache, unless there is a pooler on the way.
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

// Within puts the statement in place of the %s in a larger one.
func (st Statement) Within(outer string) Statement {
	st.text = fmt.Sprintf(outer, st.text)
	return st
}

// Build implements clause.Expression.
func (st Statement) Build(builder clause.Builder) {
	target, ok := builder.(*gorm.Statement)
	if ok {
		target.SQL.WriteString(st.text)
		target.Vars = append(target.Vars, st.args...)
	}
}
