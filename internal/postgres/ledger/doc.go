// Package ledger records who holds which row, in the database itself, so that claims commit with their rows.
//
// # The claim model
//
// An owner is a writer: a cluster, a namespace, a name and a UID. One with the same names and another UID is a predecessor.
// So is, in a database that is a CopyOf another, the original of the same name: the namesake.
// A target is a table, with the columns of its primary key and of a writer's key. A holder is one owner on one target.
// A claim says that a holder has the row at an address, which is the text of both keys, and whether the row was inserted
// or adopted.
//
// Only a row that is still at its claim's address is ever deleted: a surrogate id alone may have passed to another row.
// A claim whose owner is gone is abandoned, and can be adopted. A claim lapses when its table, or a column of its keys,
// is dropped.
//
// Ledger only reads. Changes go through a Writer, which needs the tables' locks.
package ledger
