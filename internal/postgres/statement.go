package postgres

import (
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	// fewRows is the most for which planning a statement costs the server more than running it.
	fewRows = 10
	// manyRows is where the time goes to the rows rather than to the round trips.
	manyRows = 1000
)

// statement is finished SQL with $n parameters. As a clause.Expression it passes through GORM untouched, where a
// plain string would have every ? and @ replaced, even inside a quoted name.
type statement struct {
	text   string
	args   []any
	cached bool
}

// raw is a statement that the server plans each time.
func raw(text string, args ...any) statement { return statement{text: text, args: args} }

// prepared is a statement that goes into the driver's statement cache, unless there is a pooler on the way.
// If it names a column's type it must name the table too, whose change has the server parse it anew.
// A parameter that would sway the planner's estimates goes in a subquery, or the server plans every execution after all.
func prepared(text string, args ...any) statement {
	return statement{text: text, args: args, cached: true}
}

// forRows caches a statement if it is about few rows.
func (st statement) forRows(n int) statement {
	st.cached = n <= fewRows
	return st
}

// within puts the statement in place of the %s in a larger one.
func (st statement) within(outer string) statement {
	st.text = fmt.Sprintf(outer, st.text)
	return st
}

// Build implements clause.Expression.
func (st statement) Build(builder clause.Builder) {
	target, ok := builder.(*gorm.Statement)
	if ok {
		target.SQL.WriteString(st.text)
		target.Vars = append(target.Vars, st.args...)
	}
}
