// Package lookup turns a parent's natural key into the value that a foreign key wants. Where the parent is another declared
// row that is not stored yet, it says which rows have to be written first. For a read-only plan, it can search the tables
// as earlier plans would leave them.
package lookup
