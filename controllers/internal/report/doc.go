// Package report tells users how a reconcile went: in conditions, in events and in the log.
//
// Explain makes a fault.Error of any error, so no library's text, which may quote a Secret, reaches any of the three.
// Conditions.Fail is the one place where such an error becomes conditions.
package report
