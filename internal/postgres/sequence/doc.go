// Package sequence finds the sequences that would one day hand the application a value that a row declares, and moves
// them past it.
package sequence
