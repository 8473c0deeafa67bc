// Package session runs one transaction with pinned settings and timeouts, repeats it after a race, and turns what ended
// it into an error fit to show.
//
// # The queue
//
// A round trip to a distant server costs more than most statements. So statements are queued, and sent together when an
// answer is needed: by Flush, Each, Scan or Exec, at the end of a savepoint, or with the commit. The server runs them in
// order, each with a snapshot of its own, and skips the rest after an error. It does not stop for a result that its reader
// refuses: what follows is run, and then rolled back. Flush first if even that must not happen.
//
// # Lock order
//
// Advisory locks last until the transaction ends, and are taken in this order:
//
//  1. The owner's, at the start of any transaction that may write. It keeps two syncs of one writer apart.
//  2. That of each table's partition root, by ascending OID, before a row or a claim is written. A unique index on the
//     ledger could not replace it, since two writers may reach one row by different keys.
//
// The tables' own locks and those of rows follow, with a short timeout so that the operator gives way to the application.
// The ledger's lock is taken alone, in a transaction of its own, to create the ledger or to record a rename.
// A Mark is never waited for, and so has no place in the order.
// Every release must take the same locks.
package session
