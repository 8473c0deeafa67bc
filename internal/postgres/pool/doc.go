// Package pool shares database sessions among the operator's workers. It bounds them for each connection and over all,
// remembers each server's health, and never makes a caller wait long: a server that has not answered lately is probed in
// the background.
package pool
