package importer

import (
	"fmt"
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/cli/secretname"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// secretValue is a PostgreSQL regular expression. It matches password hashes, private keys, URLs with a password, and JSON that
// has a string under a secret's name.
const secretValue = `^(\$2[abxy]\$\d\d\$|\$?(argon2|scrypt|pbkdf2)\S*\$|\$[156y]\$\S+\$|SCRAM-SHA-256\$)` +
	`|-----BEGIN [A-Z ]*PRIVATE KEY|://[^/:@\s]*:[^/@\s]+@|(` + secretname.Words + `)"\s*:\s*"[^"]`

// looksSecret judges a column by its name and type. Numbers, booleans and times, such as max_tokens and require_password, are
// never secrets. A column called key is one if its table has a name such as api_keys.
func looksSecret(t *catalog.Table, c *catalog.Column) bool {
	named := secretname.Likely(snakeCase(c.Name)) || snakeCase(c.Name) == "key" && secretname.Likely(snakeCase(t.Name))
	return (holdsText(c) || c.Leaf().Builtin == "bytea" || c.Leaf().Builtin == "uuid") && named
}

func holdsText(c *catalog.Column) bool {
	return c.Leaf().Category == catalog.StringCategory || isJSON(c.Leaf())
}

// findSecretValues marks a column as secret if any imported row has a value that looks like one. The search runs on the server, so
// those values are never fetched.
func (im *importer) findSecretValues(t *table) error {
	found, err := im.secretsAmong(newQuery(t), lists.Map(t.columnsOfKind(data), func(c *catalog.Column) value { return value{rowAlias, c} }))
	for _, v := range found {
		t.kinds[v.column] = secret
	}
	return err
}

// checkLookupValues refuses a lookup that would copy a secret from a parent's key into the child's file. findSecretValues has not
// seen that value if the parent, or its row, is not imported.
func (im *importer) checkLookupValues() error {
	for _, t := range im.imported {
		for _, c := range t.declared() {
			if t.lookups[c] == nil {
				continue
			}
			q := newQuery(t)
			values := q.valuesOf(c)
			found, err := im.secretsAmong(q, lists.Filter(values, func(v value) bool { return !im.named[v.column] }))
			if err != nil {
				return err
			}
			if len(found) > 0 {
				parent := t.lookups[c].endOf(slices.Index(values, found[0]))
				return invalidf("%s of %s would be looked up by %s of %s, which may hold secrets; leave it out with --exclude, "+
					"or name a key with --key %s=COLUMNS", c, t, found[0].column, parent, parent.shortName())
			}
		}
	}
	return nil
}

// secretsAmong returns the values that look like a secret in some row of the query.
func (im *importer) secretsAmong(q *query, values []value) (secrets []value, err error) {
	values = lists.Filter(values, func(v value) bool { return holdsText(v.column) })
	if len(values) == 0 {
		return nil, nil
	}
	args := append(slices.Clip(q.table.filter.values), secretValue)
	var matches, tests []string
	for i, v := range values {
		matches = append(matches, fmt.Sprintf("%s ~* $%d AS m%d", v.text(), len(args), i))
		tests = append(tests, fmt.Sprintf("coalesce(bool_or(m%d), false)", i))
	}
	text := fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s LIMIT %d) AS matches",
		sqltext.Commas(tests), sqltext.Commas(matches), q.from(), maxRows)
	found := make([]bool, len(values))
	err = im.db.Scan(session.Raw(text, args...), pointersTo(found)...)
	for i, v := range values {
		if found[i] {
			secrets = append(secrets, v)
		}
	}
	return secrets, err
}

// pointersTo returns the destinations for scanning a row into values.
func pointersTo[T any](values []T) []any {
	pointers := make([]any, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}
