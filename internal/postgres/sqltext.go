package postgres

import (
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// quote makes an SQL identifier of a name from the catalog.
func quote(parts ...string) string {
	return pgx.Identifier(parts).Sanitize()
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// display spells a name for a message, quoted only where it has to be.
func display(parts ...string) string {
	shown := make([]string, len(parts))
	for i, part := range parts {
		if shown[i] = part; !plainName.MatchString(part) {
			shown[i] = quote(part)
		}
	}
	return strings.Join(shown, ".")
}

// asText is SQL for a value's canonical text, compared byte by byte. Unlike equality, every type has one.
func asText(value string) string { return "(" + value + `)::text COLLATE "C"` }

func commas(parts []string) string { return strings.Join(parts, ", ") }
