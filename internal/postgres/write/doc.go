// Package write runs inserts, updates and deletes. It finds an order that unique indexes allow, keeps foreign keys from
// changing other rows, names the row that the server refused, and remembers a failure so that retries do not use up the
// table's sequences and space.
package write
