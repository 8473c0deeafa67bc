// Package catalog says what a table is: its name, columns, types and foreign keys, and whether its rows may be written.
// It also has the SQL that follows from a column's type.
//
// In such SQL, t is the table and d the declared values.
package catalog
