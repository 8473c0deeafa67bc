package postgres

import (
	"regexp"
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

var decimalComma = regexp.MustCompile(`^\s*[-+]?[\d. ]*,\d+\s*$`)

func invalidValue(r *row, c cell, cause error) error {
	fault, mayMigrate := "is not a valid "+c.column.Type+"; correct it", false
	switch state := sqlState(cause); {
	case state == pgerrcode.StringDataRightTruncationDataException:
		fault, mayMigrate = "is too long for "+c.column.Type+"; shorten it, or widen the column", true
	case state == pgerrcode.NumericValueOutOfRange:
		fault, mayMigrate = "is out of range for "+c.column.Type+"; correct it, or widen the column", true
	case state == pgerrcode.NotNullViolation && c.null:
		fault, mayMigrate = "is not allowed by domain "+c.column.Type+"; give a value", true
	case pgerrcode.IsIntegrityConstraintViolation(state):
		fault, mayMigrate = "breaks a constraint of domain "+c.column.Type+"; correct it", true
	case c.column.leaf().Kind == enumType && (!c.column.base().Array || strings.HasPrefix(c.text, "{")):
		fault, mayMigrate = "is not a label of enum "+c.column.Type+"; correct it, or add the label", true
	case state == pgerrcode.UntranslatableCharacter:
		fault = "has a character that the database's encoding or type " + c.column.Type + " cannot hold; remove it"
	case c.column.base().Array && !strings.HasPrefix(strings.TrimSpace(c.text), "{"):
		fault = "is not a valid " + c.column.Type + "; write an array as {a,b}, or in YAML as a sequence whose parts are of one size"
	case c.secret:
	case c.text == "":
		fault = "is not a valid " + c.column.Type + "; for NULL leave the cell empty and unquoted, or list it in nullValues"
	case decimalComma.MatchString(c.text) && !c.column.base().Array:
		fault = "is not a valid " + c.column.Type + "; write numbers with a decimal point, not a decimal comma, and no thousands separator"
	}
	err := failure(ReasonInvalidValue, "%s: %s %s", r.at(c.column), c.shown(), fault)
	err.Permanent = !mayMigrate
	return err
}
