package postgres

import (
	"fmt"
	"strconv"
)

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
func (c *column) stored() string { return "t." + quote(c.Name) }

func (c *column) declared() string { return "d." + c.field() }

func (c *column) field() string { return "c" + strconv.Itoa(c.Number) }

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
