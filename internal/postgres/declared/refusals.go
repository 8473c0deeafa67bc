package declared

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// InvalidValue explains the SQLSTATE with which the server refused to parse a value.
func InvalidValue(r *Row, c Cell, state string) error {
	var problem string
	mayMigrate := true
	switch {
	case state == pgerrcode.StringDataRightTruncationDataException:
		problem = "is too long for " + c.Column.Type + "; shorten it, or widen the column"
	case state == pgerrcode.NumericValueOutOfRange:
		problem = "is out of range for " + c.Column.Type + "; correct it, or widen the column"
	case state == pgerrcode.NotNullViolation && c.Null:
		problem = "is not allowed by domain " + c.Column.Type + "; give a value" + textIf(c.emptyTextCell(), ". "+EmptyCellAdvice)
	case pgerrcode.IsIntegrityConstraintViolation(state):
		problem = "breaks a constraint of domain " + c.Column.Type + "; correct it"
	case c.Column.Leaf().Kind == catalog.EnumType && (!c.Column.Base().Array || strings.HasPrefix(c.Text, "{")):
		problem = "is not a label of enum " + c.Column.Type + "; correct it, or add the label"
		advice := adviceFor(c)
		if advice != "" {
			problem += "; " + advice
		}
	case state == pgerrcode.UntranslatableCharacter:
		problem, mayMigrate = "has a character that the database's encoding or type "+c.Column.Type+" cannot hold; remove it", false
	default:
		problem, mayMigrate = "is not a valid "+c.Column.Type+"; "+cmp.Or(adviceFor(c), "correct it"), false
	}
	err := fault.New(v1.ReasonInvalidValue, "%s: %s %s", r.At(c.Column), c.Shown(), problem)
	err.Permanent = !mayMigrate
	return err
}

// CheckRequired refuses new rows that lack a value which the table requires and does not fill in.
func CheckRequired(t *catalog.Table, inserted []*Row) error {
	if t.HasTriggers {
		return nil
	}
	required := lists.Filter(t.Columns, (*catalog.Column).RefusesNull)
	for _, r := range inserted {
		missing := lists.Filter(required, func(c *catalog.Column) bool {
			value := FindCell(r.Declared, c)
			return value == nil && !c.FillsItself() || value != nil && value.Null
		})
		if len(missing) == 0 {
			continue
		}
		remedy := ", or use valueFrom.generated for a time or a UUID"
		if slices.ContainsFunc(r.Declared, func(c Cell) bool { return c.emptyTextCell() && slices.Contains(missing, c.Column) }) {
			remedy = ". " + EmptyCellAdvice
		}
		return fault.New(v1.ReasonConstraintViolation, "%s has no value for column %s, which table %s requires; give one%s",
			r, catalog.ColumnList(missing), t, remedy)
	}
	return nil
}
