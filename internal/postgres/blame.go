package postgres

import (
	"cmp"
	"strings"

	"github.com/jackc/pgerrcode"
)

// blameValue names the cell that made a query over the batch fail. If all parse, cause stands.
func blameValue(s *session, b batch, cause error) error {
	parse := func(part []record) error {
		_, err := s.exec(batch(part).statement("SELECT count(*) FROM d"))
		return err
	}
	culprit := firstFailing(s, b, parse, aboutData)
	if culprit == nil {
		return cause
	}
	for _, c := range culprit.cells {
		if err := s.attempt(func() error { return parse([]record{{cells: []cell{c}}}) }); aboutData(err) {
			return invalidValue(culprit.row, c, err)
		}
	}
	return cause
}

func invalidValue(r *row, c cell, cause error) error {
	var fault string
	mayMigrate := true
	switch state := sqlState(cause); {
	case state == pgerrcode.StringDataRightTruncationDataException:
		fault = "is too long for " + c.column.Type + "; shorten it, or widen the column"
	case state == pgerrcode.NumericValueOutOfRange:
		fault = "is out of range for " + c.column.Type + "; correct it, or widen the column"
	case state == pgerrcode.NotNullViolation && c.null:
		fault = "is not allowed by domain " + c.column.Type + "; give a value" + faultIf(c.emptyTextCell(), ". "+emptyCellAdvice)
	case pgerrcode.IsIntegrityConstraintViolation(state):
		fault = "breaks a constraint of domain " + c.column.Type + "; correct it"
	case c.column.leaf().Kind == enumType && (!c.column.base().Array || strings.HasPrefix(c.text, "{")):
		fault = "is not a label of enum " + c.column.Type + "; correct it, or add the label"
		advice := adviceFor(c)
		if advice != "" {
			fault += "; " + advice
		}
	case state == pgerrcode.UntranslatableCharacter:
		fault, mayMigrate = "has a character that the database's encoding or type "+c.column.Type+" cannot hold; remove it", false
	default:
		fault, mayMigrate = "is not a valid "+c.column.Type+"; "+cmp.Or(adviceFor(c), "correct it"), false
	}
	err := failure(ReasonInvalidValue, "%s: %s %s", r.at(c.column), c.shown(), fault)
	err.Permanent = !mayMigrate
	return err
}
