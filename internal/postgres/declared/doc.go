// Package declared binds a declaration to a table, and gives rows whose every name is resolved and every value checked.
// It refuses what PostgreSQL would misread in silence, and leaves all other parsing to the server. It runs no SQL.
package declared
