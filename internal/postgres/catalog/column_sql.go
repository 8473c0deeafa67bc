package catalog

import (
	"strconv"

	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// Carrier is the type that a value is parsed as before it is cast to the column's, or empty if it needs none.
func (c *Column) Carrier() string {
	switch base := c.Base(); {
	case base.Builtin == "json", base.Builtin == "jsonb":
		// Given its real type, json_to_recordset would make a JSON string of the text.
		return "text"
	case base.Builtin == "money":
		// Its own parser follows lc_monetary, under which 9.90 may be 990. That cannot be pinned: it also sets the unit stored.
		return "numeric"
	case base.Array && c.Leaf().Builtin == "money":
		return "numeric[]"
	}
	return ""
}

// Transit is the type that a declared value is sent as, and the SQL after it that makes it the column's, if any.
func (c *Column) Transit() (kind, cast, collate string) {
	switch carrier := c.Carrier(); {
	case carrier != "":
		return carrier, "::" + c.Type, ""
	case c.Collation != "":
		return c.Type, "", " COLLATE " + c.Collation
	}
	return c.Type, "", ""
}

// Stored is SQL for the column in the table.
func (c *Column) Stored() string { return "t." + sqltext.Quote(c.Name) }

// Declared is SQL for the column among the declared values.
func (c *Column) Declared() string { return "d." + c.Field() }

// Field is the column's name in d.
func (c *Column) Field() string { return "c" + strconv.Itoa(c.Number) }

// equalsIn is the schema of the operator that compares two keys, or empty if they are compared as text.
// It is spelled out because an extension's operator may be off the search path, and text's would stand in.
func (c *Column) equalsIn() string {
	base, leaf := c.Base(), c.Leaf()
	switch {
	case base.EqualsIn != "":
		return base.EqualsIn
	case leaf.EqualsIn != "", leaf.Kind == EnumType, leaf.Kind == multirangeType, leaf.Builtin == "varchar", leaf.Builtin == "cidr":
		return "pg_catalog"
	}
	return ""
}

// Comparable is SQL for a value of the column in the form that its equality takes.
func (c *Column) Comparable(value string) string {
	switch {
	case c.equalsIn() == "":
		return sqltext.AsText(value)
	case c.Layers[0].Kind == domainType:
		return value + "::" + c.Base().Type
	}
	return value
}

// Equals is SQL for "the stored value is this one", by the type's own equality.
func (c *Column) Equals(value string) string { return c.Equal(c.Stored(), value) }
