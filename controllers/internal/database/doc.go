// Package database leads from a connection's name to what it allows, and to a session of its database.
//
// A Connection is defined either by a PostgresConnection or by the operator's settings, as the default connection.
// The two differ only behind the interface definition, so callers treat them alike.
//
// Namespaces and Helm delete Secrets before anything else. So a PostgresConnection saves its last working credentials
// in a Secret of its own, which has the same finalizer and is used for cleanups only.
package database
