package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// role says what a column is for, and so whether the rows declare it.
type role uint8

const (
	// data is declared.
	data role = iota
	// generatedID is made up by the database, and so differs from one to the next.
	generatedID
	// assignedID is made up by the application. The rows declare it, since nothing else would fill it, but only for inserts.
	assignedID
	// computed is GENERATED ... STORED, or a tsvector that a trigger is likely to fill.
	computed
	// clockDefault gets the time of the insert from its default.
	clockDefault
	// createdAt and updatedAt are the timestamps that frameworks set in code. The writer generates them instead.
	createdAt
	updatedAt
	secret
	excluded
)

var (
	generatorCall   = regexp.MustCompile(`(?i)(?:nextval|random|uuid\w*|ulid|nanoid)\(`)
	functionCall    = regexp.MustCompile(`\w\(`)
	constantDefault = regexp.MustCompile(`^'(?:[^']|'')*'::[^']*$`)
	createdName     = regexp.MustCompile(`^(?:created|inserted)_(?:at|on)$`)
	updatedName     = regexp.MustCompile(`^(?:updated|modified)_(?:at|on)$`)
	wordBoundary    = regexp.MustCompile(`([a-z\d])([A-Z])|[^A-Za-z\d]+`)
)

// snakeCase spells apiKey, API-Key and api_key alike.
func snakeCase(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "${1}_${2}"))
}

// assignRoles judges by the catalog alone.
func (t *table) assignRoles() {
	t.roles = map[*catalog.Column]role{}
	for _, c := range t.Columns {
		t.roles[c] = t.roleOf(c)
	}
}

func (t *table) roleOf(c *catalog.Column) role {
	name, fallback := snakeCase(c.Name), t.traits.Defaults[c.Number]
	isTime := c.Base().Category == catalog.TimeCategory
	// A time in a unique index, such as valid_from, is part of what the row says.
	isStamp := isTime && !slices.ContainsFunc(t.traits.UniqueIndexes, func(numbers []int) bool { return slices.Contains(numbers, c.Number) })
	isID := slices.Equal(t.IdentityColumns(), []*catalog.Column{c})
	switch {
	case c.AlwaysDerive, c.Base().Builtin == "tsvector" && t.traits.InsertTrigger:
		return computed
	case looksSecret(t.Table, c):
		return secret
	case len(t.foreignKeysOf(c)) > 0:
		return data
	case isStamp && fallback != "" && !constantDefault.MatchString(fallback):
		return clockDefault
	case slices.Contains(t.traits.Identities, c.Number), generatorCall.MatchString(fallback),
		isID && !isTime && functionCall.MatchString(fallback):
		return generatedID
	case isID && (name == "id" || name == "uuid" || t.isNamedAfterTable(name, "id") || c.Base().Builtin == "uuid"):
		return assignedID
	case isStamp && createdName.MatchString(name):
		return createdAt
	case isStamp && updatedName.MatchString(name):
		return updatedAt
	}
	return data
}

// isNamedAfterTable is true of country_id in a table country or countries, given the suffix id.
func (t *table) isNamedAfterTable(column, suffix string) bool {
	stem, found := strings.CutSuffix(column, suffix)
	stem = strings.TrimSuffix(stem, "_")
	forms := []string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}
	return found && stem != "" && slices.Contains(forms, snakeCase(t.Name))
}

func (t *table) include(columns []*catalog.Column) error {
	if !t.imported {
		return refusal("--include names %s, which is not imported; add the table, or remove the flag", t)
	}
	for _, c := range columns {
		switch {
		case c.AlwaysDerive:
			return refusal("--include: the database computes %s of %s, so no writer can declare it; leave it out", c, t)
		case t.roles[c] == generatedID:
			t.keepsIDs = true
		default:
			t.roles[c] = data
		}
	}
	return nil
}

func (t *table) exclude(columns []*catalog.Column) error {
	if !t.imported {
		return refusal("--exclude names %s, which is not imported; add the table, or remove the flag", t)
	}
	for _, c := range columns {
		// Children must still see that an id differs between databases.
		if t.roles[c] != generatedID {
			t.roles[c] = excluded
		}
	}
	return nil
}

func (t *table) withRole(r role) []*catalog.Column {
	return lists.Filter(t.Columns, func(c *catalog.Column) bool { return t.roles[c] == r })
}

// declares says whether the rows have the column.
func (t *table) declares(c *catalog.Column) bool {
	r := t.roles[c]
	return r == data || r == assignedID || r == generatedID && t.keepsIDs || slices.Contains(t.key, c)
}

// declared are the columns of a row: the key first, then the others in the table's order.
func (t *table) declared() []*catalog.Column {
	return slices.Concat(t.key, lists.Filter(t.Columns, func(c *catalog.Column) bool { return t.declares(c) && !slices.Contains(t.key, c) }))
}

// leftOut are the columns of that role which the rows do not have.
func (t *table) leftOut(r role) []*catalog.Column {
	return lists.Filter(t.withRole(r), func(c *catalog.Column) bool { return !t.declares(c) })
}

// insertOnly are the declared ids that are not the key. A stored row keeps its own.
func (t *table) insertOnly() []*catalog.Column {
	return lists.Filter(t.Columns, func(c *catalog.Column) bool {
		return (t.roles[c] == generatedID || t.roles[c] == assignedID) && t.declares(c) && !slices.Contains(t.key, c)
	})
}

var reasonsToLeaveOut = []struct {
	role   role
	reason string
}{
	{generatedID, "generated"},
	{computed, "computed by the database"},
	{clockDefault, "the default is the time"},
	{createdAt, "the writer sets the time"},
	{updatedAt, "the writer sets the time"},
	{secret, "may be secret"},
	{excluded, "--exclude"},
}

// columnNotes say what is left out, and why.
func (t *table) columnNotes() (notes []string) {
	var omissions []string
	for _, entry := range reasonsToLeaveOut {
		columns := t.leftOut(entry.role)
		if len(columns) > 0 {
			omissions = append(omissions, catalog.ColumnList(columns)+" ("+entry.reason+")")
		}
	}
	if len(omissions) > 0 {
		notes = append(notes, "Left out: "+strings.Join(omissions, "; ")+".")
	}
	required := lists.Filter(slices.Concat(t.leftOut(secret), t.leftOut(excluded)), func(c *catalog.Column) bool {
		return c.RefusesNull() && !c.FillsItself()
	})
	if len(required) > 0 {
		notes = append(notes, "A new row needs a value for "+catalog.ColumnList(required)+
			": give one in spec.columns, which can read a Secret, or import it with --include.")
	}
	return notes
}
