package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

	// rules is set by the first value that is checked.
	rules *valueRules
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

// carrier is the type that a value is parsed as before it is cast to the column's, or empty if it needs none.
func (c *column) carrier() string {
	switch base := c.base(); {
	case base.Builtin == "json", base.Builtin == "jsonb":
		// Given its real type, json_to_recordset would make a JSON string of the text.
		return "text"
	case base.Builtin == "money":
		// Its own parser follows lc_monetary, under which 9.90 may be 990. That cannot be pinned: it also sets the unit stored.
		return "numeric"
	case base.Array && c.leaf().Builtin == "money":
		return "numeric[]"
	}
	return ""
}

// transit is the type that a declared value is sent as, and the SQL after it that makes it the column's, if any.
func (c *column) transit() (kind, cast, collate string) {
	switch carrier := c.carrier(); {
	case carrier != "":
		return carrier, "::" + c.Type, ""
	case c.Collation != "":
		return c.Type, "", " COLLATE " + c.Collation
	}
	return c.Type, "", ""
}

// stored and declared name the column in the table, alias t, and among the declared values, alias d.
func (c *column) stored() string   { return "t." + quote(c.Name) }
func (c *column) declared() string { return "d." + c.field() }
func (c *column) field() string    { return "c" + strconv.Itoa(c.Number) }

// asText is SQL for a value's canonical text, compared byte by byte. Unlike equality, every type has one.
func asText(value string) string { return "(" + value + `)::text COLLATE "C"` }

// differs is SQL for "the stored value's text is not the declared one's". Where equal values always print alike, it
// spares the server the printing.
func (c *column) differs() string {
	if slices.Contains([]string{"bool", "int2", "int4", "int8", "date", "timestamp", "timestamptz", "uuid"}, c.Layers[0].Builtin) {
		return c.stored() + " IS DISTINCT FROM " + c.declared()
	}
	return asText(c.stored()) + " IS DISTINCT FROM " + asText(c.declared())
}

// equalsIn is the schema of the operator that compares two keys, or empty if they are compared as text.
// It is spelled out because an extension's operator may be off the search path, and text's would stand in.
func (c *column) equalsIn() string {
	base, leaf := c.base(), c.leaf()
	switch {
	case base.EqualsIn != "":
		return base.EqualsIn
	case leaf.EqualsIn != "", leaf.Kind == enumType, leaf.Kind == multirangeType, leaf.Builtin == "varchar", leaf.Builtin == "cidr":
		return "pg_catalog"
	}
	return ""
}

// comparable is SQL for a value of the column in the form that its equality takes.
func (c *column) comparable(value string) string {
	switch {
	case c.equalsIn() == "":
		return asText(value)
	case c.Layers[0].Kind == domainType:
		return value + "::" + c.base().Type
	}
	return value
}

// equals is SQL for "the stored value is this one", by the type's own equality.
func (c *column) equals(value string) string {
	operator := "="
	if schema := c.equalsIn(); schema != "" {
		operator = fmt.Sprintf("OPERATOR(%s.=)", schema)
	}
	return c.comparable(c.stored()) + " " + operator + " " + c.comparable(value)
}

func columnNames(columns []*column) []string {
	return mapped(columns, func(c *column) string { return c.Name })
}

func columnListing(columns []*column) string { return listing(mapped(columns, (*column).String)) }

func byNumber(a, b *column) int { return a.Number - b.Number }

func commas(parts []string) string { return strings.Join(parts, ", ") }
