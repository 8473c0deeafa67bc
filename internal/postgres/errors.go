package postgres

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Reason is the class of a failure or notice, spelled as the API's condition reasons are.
type Reason string

// The reasons.
const (
	ReasonInvalidSpec          Reason = "InvalidSpec"
	ReasonInvalidRows          Reason = "InvalidRows"
	ReasonInvalidConnection    Reason = "InvalidConnection"
	ReasonNotAllowed           Reason = "NotAllowed"
	ReasonDatabaseUnavailable  Reason = "DatabaseUnavailable"
	ReasonAuthenticationFailed Reason = "AuthenticationFailed"
	ReasonPermissionDenied     Reason = "PermissionDenied"
	ReasonLedgerUnavailable    Reason = "LedgerUnavailable"
	ReasonTableNotFound        Reason = "TableNotFound"
	ReasonUnsupportedTable     Reason = "UnsupportedTable"
	ReasonTableLocked          Reason = "TableLocked"
	ReasonColumnNotFound       Reason = "ColumnNotFound"
	ReasonInvalidKey           Reason = "InvalidKey"
	ReasonInvalidValue         Reason = "InvalidValue"
	ReasonLookupFailed         Reason = "LookupFailed"
	ReasonConstraintViolation  Reason = "ConstraintViolation"
	ReasonRowExists            Reason = "RowExists"
	ReasonRowConflict          Reason = "RowConflict"
	ReasonRowReferenced        Reason = "RowReferenced"
	ReasonOutputTooLarge       Reason = "OutputTooLarge"
	ReasonDatabaseError        Reason = "DatabaseError"
	ReasonSequenceBehind       Reason = "SequenceBehind"
	ReasonAmbiguousValue       Reason = "AmbiguousValue"
	ReasonValueRewritten       Reason = "ValueRewritten"
)

// Error is a failure fit to show: its message holds nothing from a Secret and is the same on every retry.
// It does not wrap the driver's error, which may quote values and addresses.
type Error struct {
	Reason  Reason
	Message string
	// Permanent says that only a different declaration can help, not a change in the database.
	Permanent bool
	// Unreachable says that no session could be had or kept.
	Unreachable bool
	// DatabaseMissing says that the server answered and has no such database.
	DatabaseMissing bool
	// Cause is for the log, where Message cannot say what went wrong. It holds no value either.
	Cause string
}

func (e *Error) Error() string { return e.Message }

// ErrBusy means that the connection has no session to spare right now. Nothing is wrong; try again shortly.
var ErrBusy = errors.New("the connection has no free session")

// ErrQueued is the ErrBusy of a wait behind other passes, which is no failure however long it takes.
var ErrQueued = fmt.Errorf("%w: other passes come first", ErrBusy)

// errRaced means that the database changed between reading and writing, so the pass starts over.
var errRaced = errors.New("the rows changed during the pass")

func failure(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func permanent(reason Reason, format string, args ...any) *Error {
	err := failure(reason, format, args...)
	err.Permanent = true
	return err
}

func hasReason(err error, reason Reason) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Reason == reason
}

// shorten keeps a user's text from swamping a message.
func shorten(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most]) + "..."
}

// listing joins names for a message, leaving off what nobody would read.
func listing(names []string) string {
	const most = 64
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
