package postgres

import (
	"slices"

	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
)

// column is what the catalog says about a column. Its type and collation are SQL, as the server spelled them.
type column struct {
	Number                       int
	Name, Type, Collation        string
	NotNull, HasDefault          bool
	AlwaysIdentity, AlwaysDerive bool
	TypeOID                      uint32
	Modifier                     int
	// Layers unwrap the type from the outside in, such as a domain, over an array, of varchar.
	Layers []typeLayer
}

// columnQuery selects the columns of pg_class c.
const columnQuery = `
SELECT a.attnum AS number, a.attname AS name, pg_catalog.format_type(a.atttypid, a.atttypmod) AS type,
	CASE WHEN a.attcollation NOT IN (0, 100) THEN a.attcollation::regcollation::text END AS collation,
	a.attnotnull AS notnull, a.atthasdef OR a.attidentity <> '' AS hasdefault,
	a.attidentity = 'a' AS alwaysidentity, a.attgenerated <> '' AS alwaysderive, a.atttypid::int8 AS typeoid, a.atttypmod AS modifier
FROM pg_catalog.pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped`

func (c *column) String() string { return display(c.Name) }

// base is the type under the column's domains.
func (c *column) base() *typeLayer { return &c.Layers[len(c.domains())] }

// domains are the layers around the base.
func (c *column) domains() []typeLayer {
	n := 0
	for c.Layers[n].Kind == domainType {
		n++
	}
	return c.Layers[:n]
}

// leaf is the type of the scalars inside the column's values.
func (c *column) leaf() *typeLayer { return &c.Layers[len(c.Layers)-1] }

// isNumber says that the column holds one number, and isInteger that it has no decimals.
func (c *column) isNumber() bool {
	return c.isInteger() || slices.Contains([]string{"numeric", "float4", "float8", "money"}, c.base().Builtin)
}

func (c *column) isInteger() bool {
	return slices.Contains([]string{"int2", "int4", "int8"}, c.base().Builtin)
}

// delimiter separates the elements of an array column's values.
func (c *column) delimiter() string { return c.Layers[len(c.domains())+1].Delimiter }

// refusesNull says that the column or one of its domains is NOT NULL.
func (c *column) refusesNull() bool {
	return c.NotNull || slices.ContainsFunc(c.domains(), func(l typeLayer) bool { return l.NotNull })
}

// fillsItself says that the column or its domain has a default.
func (c *column) fillsItself() bool { return c.HasDefault || c.Layers[0].HasDefault }

func columnNames(columns []*column) []string {
	return lists.Map(columns, func(c *column) string { return c.Name })
}

func columnListing(columns []*column) string { return fault.List(lists.Map(columns, (*column).String)) }

func byNumber(a, b *column) int { return a.Number - b.Number }
