package importer

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// keyNames are what a column that identifies its row is usually called, the steadiest first.
var keyNames = []string{"code", "slug", "key", "codename", "sku", "username", "login", "email", "name", "title", "label"}

// useKey takes the key that the user gave.
func (im *importer) useKey(t *table, key []*catalog.Column) error {
	for _, c := range key {
		if c.AlwaysDerive || t.roles[c] == excluded {
			return refusal("--key: the rows of %s cannot declare %s, since it is computed or excluded; choose other columns", t, c)
		}
	}
	unique, err := im.tellsRowsApart(t, key, true)
	if err != nil {
		return err
	}
	if !unique {
		return refusal("--key: several rows of %s agree in %s; add columns until no two rows do", t, catalog.ColumnList(key))
	}
	t.setKey(key)
	return nil
}

func (t *table) setKey(key []*catalog.Column) {
	t.key = key
	t.keepsIDs = t.keepsIDs || t.keyedByID()
}

func (t *table) keyedByID() bool {
	return slices.ContainsFunc(t.key, func(c *catalog.Column) bool { return t.roles[c] == generatedID })
}

// chooseKey gives the table a natural key if it has one, and else its ids. A table that is only referred to may end up with neither.
func (im *importer) chooseKey(t *table) error {
	if t.key != nil {
		return nil
	}
	key, err := im.naturalKey(t)
	if err != nil {
		return err
	}
	if key != nil {
		t.setKey(key)
		return nil
	}
	key = t.IdentityColumns()
	hidden := slices.ContainsFunc(key, func(c *catalog.Column) bool {
		return c.AlwaysDerive || t.roles[c] == secret || t.roles[c] == excluded
	})
	switch {
	case hidden && t.imported:
		return refusal("only %s tells the rows of %s apart, and it is computed, excluded or may be secret; name the key with --key %s=COLUMNS",
			catalog.ColumnList(key), t, t.shortName())
	case hidden:
		return nil
	}
	t.setKey(key)
	switch {
	case t.keyedByID() && !t.imported:
		t.notef("No natural key was found to look its rows up by. Name one with --key %s=COLUMNS.", t.shortName())
	case t.keyedByID():
		t.notef("No natural key was found, so the rows are matched by %s. Where other rows have those ids, they would be overwritten. "+
			"Name a key with --key %s=COLUMNS.", catalog.ColumnList(key), t.shortName())
	}
	return nil
}

// naturalKey is nil if there is none.
func (im *importer) naturalKey(t *table) ([]*catalog.Column, error) {
	certain := t.candidates(t.UniqueKeys)
	if len(certain) > 0 {
		return certain[0], nil
	}
	if !t.traits.Readable || t.HidesRows {
		return nil, nil
	}
	// A guess takes a look at every row, which is too much to ask of a huge table.
	size, err := im.count(t.Only())
	if err != nil || size > maxRows {
		return nil, err
	}
	indexed := t.candidates(t.traits.UniqueIndexes)
	for i, key := range slices.Concat(indexed, t.guesses()) {
		unique, err := im.tellsRowsApart(t, key, i < len(indexed) && len(key) > 1)
		if err != nil {
			return nil, err
		}
		if !unique {
			continue
		}
		if i >= len(indexed) {
			t.notef("The key is a guess: no two rows agree in it, but no index keeps it so. Name another with --key %s=COLUMNS.", t.shortName())
		}
		return key, nil
	}
	return nil, nil
}

// candidates are the indexes that can be a natural key, the best first.
func (t *table) candidates(indexes [][]int) (keys [][]*catalog.Column) {
	for _, numbers := range indexes {
		key := lists.Filter(t.Columns, func(c *catalog.Column) bool { return slices.Contains(numbers, c.Number) })
		unfit := slices.ContainsFunc(key, func(c *catalog.Column) bool { return t.roles[c] != data })
		if !unfit && len(key) > 0 && len(key) <= v1.MaxKeyColumns {
			keys = append(keys, key)
		}
	}
	rank := func(key []*catalog.Column) int {
		switch {
		case slices.Equal(key, t.IdentityColumns()):
			return -1
		case slices.ContainsFunc(key, t.refersToItself):
			// No lookup can go by such a key.
			return len(keyNames) + 2
		}
		return slices.Min(lists.Map(key, t.nameRank))
	}
	slices.SortStableFunc(keys, func(a, b []*catalog.Column) int { return rank(a) - rank(b) })
	return keys
}

// nameRank is the place of a column's name in keyNames. Next comes the name of the table itself, and then any other.
func (t *table) nameRank(c *catalog.Column) int {
	name := snakeCase(c.Name)
	place := slices.IndexFunc(keyNames, func(usual string) bool { return name == usual || t.isNamedAfterTable(name, usual) })
	switch {
	case place >= 0:
		return place
	case t.isNamedAfterTable(name, ""):
		return len(keyNames)
	}
	return len(keyNames) + 1
}

// guesses are keys that no index suggests: a name, a name within its parent, or the parents of a table that only links them.
// A table whose ids the application assigns has none, since those ids are the safer key.
func (t *table) guesses() (keys [][]*catalog.Column) {
	if len(t.withRole(assignedID)) > 0 {
		return nil
	}
	columns := t.withRole(data)
	names := lists.Filter(columns, func(c *catalog.Column) bool {
		return t.nameRank(c) <= len(keyNames) && (c.Base().Category == catalog.StringCategory || c.Base().Kind == catalog.EnumType)
	})
	slices.SortStableFunc(names, func(a, b *catalog.Column) int { return t.nameRank(a) - t.nameRank(b) })
	parents := lists.Filter(columns, func(c *catalog.Column) bool { return len(t.foreignKeysOf(c)) > 0 && !t.refersToItself(c) })
	for _, name := range names {
		keys = append(keys, []*catalog.Column{name})
	}
	for _, name := range names {
		for _, parent := range lists.Filter(parents, func(c *catalog.Column) bool { return c != name }) {
			keys = append(keys, []*catalog.Column{parent, name})
		}
	}
	if len(parents) > 1 && len(parents) == len(columns) {
		keys = append(keys, parents)
	}
	return keys
}

// tellsRowsApart says that no two rows agree in the key. It asks the whole table, as a sync and a lookup do.
func (im *importer) tellsRowsApart(t *table, key []*catalog.Column, allowNull bool) (unique bool, err error) {
	if t.KeepsUnique(key) {
		return true, nil
	}
	values := lists.Map(key, func(c *catalog.Column) string { return c.Comparable(c.Stored()) })
	faults := []string{"count(*) > 1"}
	if !allowNull {
		faults = append(faults, "num_nulls("+sqltext.Commas(values)+") > 0")
	}
	query := fmt.Sprintf("SELECT NOT EXISTS (SELECT FROM %s AS t GROUP BY %s HAVING %s)",
		t.Only(), sqltext.Commas(values), strings.Join(faults, " OR "))
	err = im.db.Scan(session.Raw(query), &unique)
	return unique, err
}

// count stops one past maxRows.
func (im *importer) count(from string, args ...any) (n int, err error) {
	err = im.db.Scan(session.Raw(fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s LIMIT %d) AS found", from, maxRows+1), args...), &n)
	return n, err
}
