package importer

import (
	"errors"
	"fmt"
	"slices"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/session"
)

// The API's limits for a lookup's byColumns: foreign keys in one path, and paths in one lookup.
const (
	maxSteps = 3
	maxPaths = v1.MaxKeyColumns
)

// link is a foreign key, followed from one of its columns.
type link struct {
	key           *catalog.ForeignKey
	child, parent *table
	column        *catalog.Column
}

// referenced returns the parent's column that the link's column refers to.
func (l link) referenced() *catalog.Column {
	return l.parent.Column(l.key.ParentColumns[slices.Index(l.key.ChildColumns, l.column.Name)])
}

// lookup identifies a row's parent by the parent's natural key. Each path leads to one column of that key.
type lookup struct {
	link
	paths []path
}

// path leads from a lookup's parent, through foreign keys, to a column.
type path struct {
	steps []link
	end   *catalog.Column
}

func (p path) names() []string {
	return append(lists.Map(p.steps, func(l link) string { return l.column.Name }), p.end.Name)
}

// endOf returns the table in which the nth path ends.
func (l *lookup) endOf(n int) *table {
	steps := l.paths[n].steps
	if len(steps) == 0 {
		return l.parent
	}
	return steps[len(steps)-1].parent
}

// isList reports whether the lookup needs byColumns, whose value in a row is a list.
func (l *lookup) isList() bool { return len(l.paths) > 1 || len(l.paths[0].steps) > 0 }

// foreignKeysOf returns the foreign keys that the engine would follow from the column. Those on the column alone win over
// composite ones.
func (t *table) foreignKeysOf(c *catalog.Column) []*catalog.ForeignKey {
	keys := lists.Filter(t.Keys.Parents, func(k *catalog.ForeignKey) bool { return slices.Contains(k.ChildColumns, c.Name) })
	single := lists.Filter(keys, func(k *catalog.ForeignKey) bool { return len(k.ChildColumns) == 1 })
	if len(single) > 0 {
		return single
	}
	return keys
}

func (t *table) refersToItself(c *catalog.Column) bool {
	return slices.ContainsFunc(t.foreignKeysOf(c), (*catalog.ForeignKey).SelfReferring)
}

func (im *importer) linksOf(t *table, c *catalog.Column) (links []link, err error) {
	for _, key := range t.foreignKeysOf(c) {
		parent, err := im.describe(key.Parent)
		if err != nil {
			return nil, err
		}
		links = append(links, link{key: key, child: t, parent: parent, column: c})
	}
	return links, nil
}

// idSource returns the table whose ids the column holds, directly or through other foreign keys. It returns nil if the column's
// values are the same in every database that has the imported rows, so that no lookup is needed.
func (im *importer) idSource(t *table, c *catalog.Column, visited ...*catalog.Column) (*table, error) {
	if slices.Contains(visited, c) {
		return nil, nil
	}
	links, err := im.linksOf(t, c)
	if err != nil {
		return nil, err
	}
	for _, l := range links {
		source, err := im.idSource(l.parent, l.referenced(), append(visited, c)...)
		if source != nil || err != nil {
			return source, err
		}
	}
	if len(links) > 0 || t.kinds[c] == data {
		return nil, nil
	}
	if err := im.chooseKey(t); err != nil || t.keepsIDs || slices.Contains(t.key, c) {
		return nil, err
	}
	return t, nil
}

// noLookupError says why a column cannot be a lookup, and must keep its parent's id.
type noLookupError string

func (e noLookupError) Error() string { return string(e) }

// chooseLookups chooses the keys and lookups of all imported tables. When a parent turns out to need its ids, it starts over,
// because the parent's other children then need no lookup either.
func (im *importer) chooseLookups() error {
	for settled := false; !settled; {
		settled = true
		for _, t := range im.imported {
			if err := im.chooseKey(t); err != nil {
				return err
			}
			complete, err := im.chooseLookupsOf(t)
			if err != nil {
				return err
			}
			settled = settled && complete
		}
	}
	return nil
}

// chooseLookupsOf chooses one table's lookups. It stops early, with complete false, if it had to make a parent keep its ids.
func (im *importer) chooseLookupsOf(t *table) (complete bool, err error) {
	t.lookups = map[*catalog.Column]*lookup{}
	for _, c := range t.declared() {
		if len(t.foreignKeysOf(c)) == 0 {
			continue
		}
		source, err := im.idSource(t, c)
		if err != nil {
			return false, err
		}
		if source == nil {
			continue
		}
		t.lookups[c], err = im.lookupFor(t, c)
		reason, impossible := errors.AsType[noLookupError](err)
		if impossible {
			return false, fallBackToIDs(t, c, source, reason)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// fallBackToIDs makes the source table keep its ids, so that column c can refer to them. It refuses if the referenced values may
// be secret, because they would end up in the child's file.
func fallBackToIDs(t *table, c *catalog.Column, source *table, reason noLookupError) error {
	if slices.ContainsFunc(source.Keys.Children, func(k *catalog.ForeignKey) bool {
		return slices.ContainsFunc(k.ParentColumns, func(name string) bool { return source.kinds[source.Column(name)] == secret })
	}) {
		return invalidf("%s of %s may hold secrets of %s, and cannot be a lookup: %s; leave it out with --exclude, or name a key with --key",
			c, t, source, reason)
	}
	source.keepsIDs = true
	t.notef("%s cannot be a lookup: %s.", c, reason)
	return nil
}

func (im *importer) lookupFor(t *table, c *catalog.Column) (*lookup, error) {
	first, err := im.follow(t, c)
	if err != nil {
		return nil, err
	}
	l := &lookup{link: first}
	l.paths, err = im.pathsTo(l.parent, first.withoutImplied(l.parent.key), nil)
	if err != nil {
		return nil, err
	}
	if len(l.paths) > maxPaths {
		return nil, noLookupError(fmt.Sprintf("naming a row of %s takes more than %d values", l.parent, maxPaths))
	}
	return l, im.checkParents(l)
}

// follow returns the link that a lookup would take from the column, and makes sure that the parent has a key.
func (im *importer) follow(t *table, c *catalog.Column) (link, error) {
	links, err := im.linksOf(t, c)
	if err != nil {
		return link{}, err
	}
	if len(links) == 0 {
		return link{}, noLookupError(fmt.Sprintf("%s of %s is left out", c, t))
	}
	l := links[0]
	if err := im.chooseKey(l.parent); err != nil {
		return link{}, err
	}
	switch {
	case slices.ContainsFunc(links, func(other link) bool { return other.parent != l.parent }):
		return l, noLookupError(fmt.Sprintf("%s of %s has foreign keys to several tables", c, t))
	case l.key.Period:
		return l, noLookupError(fmt.Sprintf("the foreign key to %s has a PERIOD", l.parent))
	case !l.parent.traits.Readable:
		return l, noLookupError(fmt.Sprintf("the role may not read %s", l.parent))
	case l.parent.key == nil:
		return l, noLookupError(fmt.Sprintf("%s has no natural key", l.parent))
	}
	return l, nil
}

// withoutImplied drops the columns of the parent's key that a composite foreign key already implies. With a foreign key on
// (tenant_id, plan_id), for example, the lookup for plan_id need not repeat the tenant. A column is only dropped if the child's
// rows declare it, and its own value does not depend on a composite foreign key.
func (l link) withoutImplied(key []*catalog.Column) []*catalog.Column {
	rest := lists.Filter(key, func(c *catalog.Column) bool {
		i := slices.Index(l.key.ParentColumns, c.Name)
		if i < 0 {
			return true
		}
		own := l.child.Column(l.key.ChildColumns[i])
		return own == l.column || !l.child.declares(own) || len(l.child.foreignKeysOf(own)[0].ChildColumns) > 1
	})
	if len(rest) == 0 {
		return key
	}
	return rest
}

// pathsTo returns the paths that express the columns without ids. A column that holds an id is replaced by its parent's key,
// recursively. steps are the links that led to t.
func (im *importer) pathsTo(t *table, columns []*catalog.Column, steps []link) (paths []path, err error) {
	for _, c := range columns {
		source, err := im.idSource(t, c)
		if err != nil {
			return nil, err
		}
		if source == nil {
			paths = append(paths, path{steps, c})
			continue
		}
		if len(steps) == maxSteps {
			return nil, noLookupError(fmt.Sprintf("the parent's key leads through more than %d foreign keys", maxSteps))
		}
		next, err := im.follow(t, c)
		if err != nil {
			return nil, err
		}
		further, err := im.pathsTo(next.parent, next.parent.key, append(slices.Clip(steps), next))
		if err != nil {
			return nil, err
		}
		paths = append(paths, further...)
	}
	return paths, nil
}

// checkParents checks that the lookup can identify the parent of every row. A parent may be missing if the foreign key is NOT
// VALID, or exists only on some partitions.
func (im *importer) checkParents(l *lookup) error {
	q := newQuery(l.child)
	parent := q.join(rowAlias, l.link)
	required := l.referenced()
	if !l.isList() {
		// With by, a NULL in the parent's key would be read as "no parent".
		required = l.paths[0].end
	}
	var unnamed bool
	err := im.db.Scan(session.Raw(fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE num_nulls(%s) < num_nulls(%s))",
		q.from(), qualified(rowAlias, l.column), qualified(parent, required)), l.child.filter.values...), &unnamed)
	if err == nil && unnamed {
		return noLookupError(fmt.Sprintf("some row's parent in %s is missing, hidden or without a %s", l.parent, required))
	}
	return err
}
