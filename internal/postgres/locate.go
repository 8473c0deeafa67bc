package postgres

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// locatedRows are rows that are still where their claims say.
type locatedRows struct {
	table   *table
	by      addressing
	records []record
	// claims are all that were looked for, and keys describe the rows that were found. Both go by record number.
	claims []*claim
	keys   map[int]string
}

// locate finds the claims' rows. It sorts claims.
func locate(s *session, tables catalog, where *site, claims []*claim) (*locatedRows, error) {
	t, by, err := addressedTable(s, tables, where)
	if err != nil {
		return nil, err
	}
	group := &locatedRows{table: t, by: by, claims: claims}
	slices.SortFunc(claims, func(a, b *claim) int { return strings.Compare(a.RowKey, b.RowKey) })
	all := make([]record, len(claims))
	for n, c := range claims {
		all[n] = record{n: n, address: c.address()}
	}
	err = group.by.orUntyped(s, func() error { return group.find(s, all) })
	group.records = filtered(all, func(r record) bool { return group.keys[r.n] != "" })
	return group, err
}

// addressedTable is a site's table, and the columns that its claims go by.
func addressedTable(s *session, tables catalog, where *site) (t *table, by addressing, err error) {
	if t, err = tables.describe(s, where.Table.OID); err != nil {
		return nil, by, err
	}
	if t.Root != where.Table.Root {
		return nil, by, errRaced
	}
	if err := t.checkWritable(); err != nil {
		return nil, by, err
	}
	by, err = where.addressing(t)
	return t, by, err
}

// orUntyped runs a read that joins by the addressing. If the identity's type has changed, and cannot parse some of the
// old addresses, it makes the addressing untyped and reads again.
func (a *addressing) orUntyped(s *session, read func() error) error {
	err := s.attemptRead(read)
	if aboutData(err) {
		a.untyped = true
		err = read()
	}
	return err
}

// find skips an address that fits several rows, as it may once a primary key is dropped: nobody can say which is ours.
func (g *locatedRows) find(s *session, all batch) error {
	var n int
	values := make([]sql.NullString, len(g.by.key))
	selected, into := []string{"d.n"}, []any{&n}
	for i, c := range g.by.key {
		selected, into = append(selected, "min("+asText(c.stored())+")"), append(into, &values[i])
	}
	g.keys = map[int]string{}
	query := fmt.Sprintf("SELECT %s FROM d JOIN %s AS t ON %s GROUP BY d.n HAVING count(*) = 1", commas(selected), g.table.only(), g.by.join())
	return s.each(all.onTable(query), func(result *sql.Rows) error {
		err := result.Scan(into...)
		g.keys[n] = showKey(g.by.key, func(c *column) (string, bool) {
			value := values[slices.Index(g.by.key, c)]
			return value.String, !value.Valid
		})
		return err
	})
}
