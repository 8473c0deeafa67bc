// Package history keeps the table postgreswriter.history: one entry for each row that a sync or a cleanup has written.
//
// Entries commit with their rows, and are inserted only after the write has succeeded, so a write that keeps failing
// leaves no dead entries. Their old values come from a cursor that was opened before the write, which still sees the rows
// as they were then. New values never leave the server. Only a first attempt at a delete makes its entries beforehand.
package history
