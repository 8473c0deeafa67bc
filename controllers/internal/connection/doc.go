// Package connection reconciles connections. It checks each one at its interval, counts its abandoned rows, trims its
// history, and keeps a deleted one until no writer needs it for a cleanup. The default connection gets the same check,
// and reports to the log for lack of a status.
//
// Package writer describes how a new writer and a deleted connection avoid missing each other.
package connection
