package session

import "strings"

// Pgpool chooses a server for each statement, even inside a transaction, and may send a read to a standby that has
// neither the transaction's writes, locks and settings nor the latest commits. Which functions and comments stop that
// depends on its configuration. A query that names a system catalog always goes to the primary, and is never cached.

// onPrimary is a WITH query that nothing refers to, so the server does not run it.
const onPrimary = " on_primary AS (SELECT FROM pg_catalog.pg_class)"

// forPrimary adds onPrimary to a query. Other statements go to the primary as they are.
func forPrimary(text string) string {
	query := strings.TrimSpace(text)
	for _, keywords := range []string{"WITH RECURSIVE", "WITH"} {
		rest, found := strings.CutPrefix(query, keywords)
		if found {
			return keywords + onPrimary + "," + rest
		}
	}
	for _, keyword := range []string{"SELECT", "(SELECT", "VALUES", "TABLE"} {
		if strings.HasPrefix(query, keyword) {
			return "WITH" + onPrimary + " " + query
		}
	}
	return text
}
