// Package sqltext spells identifiers and array literals, for SQL and for messages.
package sqltext
