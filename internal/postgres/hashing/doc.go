// Package hashing makes and verifies the hashes of hashed columns. It runs no SQL.
//
// A hash takes up to seconds, so a transaction computes none. It asks a Memory, and if that lacks an answer, it ends with
// the Work that is needed. Once the work has been done, by Work.Do or by a Queue, the transaction starts over.
package hashing
