package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// invalidValue explains the SQLSTATE with which the server refused to parse a value.
func invalidValue(r *row, c cell, state string) error {
	var problem string
	mayMigrate := true
	switch {
	case state == pgerrcode.StringDataRightTruncationDataException:
		problem = "is too long for " + c.column.Type + "; shorten it, or widen the column"
	case state == pgerrcode.NumericValueOutOfRange:
		problem = "is out of range for " + c.column.Type + "; correct it, or widen the column"
	case state == pgerrcode.NotNullViolation && c.null:
		problem = "is not allowed by domain " + c.column.Type + "; give a value" + textIf(c.emptyTextCell(), ". "+emptyCellAdvice)
	case pgerrcode.IsIntegrityConstraintViolation(state):
		problem = "breaks a constraint of domain " + c.column.Type + "; correct it"
	case c.column.leaf().Kind == enumType && (!c.column.base().Array || strings.HasPrefix(c.text, "{")):
		problem = "is not a label of enum " + c.column.Type + "; correct it, or add the label"
		advice := adviceFor(c)
		if advice != "" {
			problem += "; " + advice
		}
	case state == pgerrcode.UntranslatableCharacter:
		problem, mayMigrate = "has a character that the database's encoding or type "+c.column.Type+" cannot hold; remove it", false
	default:
		problem, mayMigrate = "is not a valid "+c.column.Type+"; "+cmp.Or(adviceFor(c), "correct it"), false
	}
	err := fault.New(v1.ReasonInvalidValue, "%s: %s %s", r.at(c.column), c.shown(), problem)
	err.Permanent = !mayMigrate
	return err
}

// checkRequired refuses new rows that lack a value which the table requires and does not fill in.
func checkRequired(t *table, inserted []*row) error {
	if t.HasTriggers {
		return nil
	}
	required := lists.Filter(t.Columns, (*column).refusesNull)
	for _, r := range inserted {
		missing := lists.Filter(required, func(c *column) bool {
			value := find(r.declared, c)
			return value == nil && !c.fillsItself() || value != nil && value.null
		})
		if len(missing) == 0 {
			continue
		}
		remedy := ", or use valueFrom.generated for a time or a UUID"
		if slices.ContainsFunc(r.declared, func(c cell) bool { return c.emptyTextCell() && slices.Contains(missing, c.column) }) {
			remedy = ". " + emptyCellAdvice
		}
		return fault.New(v1.ReasonConstraintViolation, "%s has no value for column %s, which table %s requires; give one%s",
			r, columnListing(missing), t, remedy)
	}
	return nil
}
