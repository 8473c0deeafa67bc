package postgres

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// ReasonInternalError is the reason of an error that the operator did not expect, and cannot put down to either server.
const ReasonInternalError Reason = "InternalError"

// Unexpected is the failure for such an error. Its text may quote anything, so Cause has only the Go types in its
// chain, the system's error, the fixed phrases of the libraries, and where the transaction last ran a statement.
func Unexpected(err error) *Error {
	return &Error{
		Reason: ReasonInternalError, Cause: describeCause(err),
		Message: "the operator met an error that it does not know; the operator's log has the cause. It keeps trying",
	}
}

// libraryPhrases are from the errors of database/sql, pgx, GORM and the standard decoders.
var libraryPhrases = []string{
	"no rows in result set", "Scan error", "converting NULL", "converting driver.Value", "destination arguments", "Rows are closed",
	"transaction has already been committed or rolled back", "commit unexpectedly resulted in rollback", "conn busy",
	"unable to encode", "failed to encode", "cannot scan", "can't scan", "mismatched param", "limited to 65535 parameters",
	"unexpected message", "unknown message type", "invalid body length", "message body too large", "failed SASL auth", "failed GSS auth",
	"record not found", "unsupported data", "cannot unmarshal", "invalid character", "unexpected end", "invalid syntax", "out of range",
}

func describeCause(err error) string {
	parts := []string{strings.Join(typesIn(err), " > ")}
	for _, phrase := range libraryPhrases {
		if strings.Contains(err.Error(), phrase) {
			parts = append(parts, phrase)
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		parts = append(parts, errno.Error())
	}
	if located, ok := errors.AsType[*locatedError](err); ok {
		parts = append(parts, "last statement: "+located.after.String())
	}
	return strings.Join(parts, "; ")
}

func typesIn(err error) []string {
	names := []string{fmt.Sprintf("%T", err)}
	switch outer := err.(type) { //nolint:errorlint // It walks the chain.
	case nil:
		return nil
	case *locatedError:
		return typesIn(outer.error)
	case interface{ Unwrap() error }:
		return append(names, typesIn(outer.Unwrap())...)
	case interface{ Unwrap() []error }:
		for _, inner := range outer.Unwrap() {
			names = append(names, typesIn(inner)...)
		}
	}
	return names
}

// locatedError is an error that ended a transaction, and the last statement before it.
type locatedError struct {
	error
	after callSite
}

func (e *locatedError) Unwrap() error { return e.error }

// callSite is the top of a stack.
type callSite [4]uintptr

// record notes who has called the function that calls it.
func (c *callSite) record() {
	const ownFrames = 3
	clear(c[runtime.Callers(ownFrames, c[:]):])
}

// String is the first place outside session.go, whose helpers run every statement.
func (c *callSite) String() string {
	frames := runtime.CallersFrames(slices.DeleteFunc(slices.Clone(c[:]), func(pc uintptr) bool { return pc == 0 }))
	for {
		frame, more := frames.Next()
		if file := filepath.Base(frame.File); file != "session.go" || !more {
			return fmt.Sprintf("%s:%d", file, frame.Line)
		}
	}
}
