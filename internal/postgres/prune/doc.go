// Package prune has the rows that a plan deletes or retires: which they are, how they are named, the token that
// approves them, and the writes that remove them.
package prune
