package declared

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
)

// The declared value of a merged column is a patch, as in RFC 7386. The server applies it to the stored value inside the
// UPDATE, where it sees the row's newest version. SQL has no recursion to suit, so the expression is as deep as the patch.

// MaxMergeDepth is how many objects of a patch may lie within each other. What is in an array does not count.
const MaxMergeDepth = 16

// escapedNUL is the one character that a json column stores but cannot be searched with.
var escapedNUL = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*\\u0000`)

func (b *binder) isMerged(c *catalog.Column) bool { return slices.Contains(b.Merged, c) }

func (b *binder) bindMergedColumns() (err error) {
	if b.Merged, err = b.distinct("spec.mergeJSON", b.declaration.MergeJSON); err != nil {
		return err
	}
	for _, c := range b.Merged {
		if b.isHashed(c) {
			return fault.Permanent(v1.ReasonInvalidSpec, "column %s is in both spec.hashed and spec.mergeJSON; choose one", c)
		}
		if err := b.checkTreated("spec.mergeJSON", c); err != nil {
			return err
		}
		if c.Base().Builtin != "json" && c.Base().Builtin != "jsonb" {
			return fault.New(v1.ReasonInvalidValue,
				"column %s is in spec.mergeJSON, but is a %s; name a column of type json or jsonb", c, c.Type)
		}
	}
	return nil
}

// bindPatch takes only objects. By the RFC anything else replaces the whole value, and so would erase the application's keys.
func (b *binder) bindPatch(r *Row, c Cell) (Cell, error) {
	c, err := b.rules[c.Column].apply(r, c)
	if err != nil {
		return c, err
	}
	var problem string
	switch {
	case c.Null || !isObject(c.Text) || !json.Valid([]byte(c.Text)):
		problem = "is not a JSON object, which spec.mergeJSON needs; give an object of the keys to set, or {} for none"
	case strings.Contains(c.Text, `\u0000`) && escapedNUL.MatchString(c.Text):
		problem = `has the character \u0000, which PostgreSQL cannot merge; remove it`
	default:
		c.mergeDepth, problem = depthOf(c.Text, MaxMergeDepth)
	}
	if problem != "" {
		return c, fault.Permanent(v1.ReasonInvalidValue, "%s: %s %s", r.At(c.Column), c.Shown(), problem)
	}
	return c, nil
}

// member is one of a JSON object. Its quoted name and its value are as they were written, so that no number is rounded.
type member struct{ name, quotedName, value string }

func isObject(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

// membersOf takes a valid JSON object.
func membersOf(object string) (members []member) {
	decoder := json.NewDecoder(strings.NewReader(object))
	_, _ = decoder.Token()
	var value json.RawMessage
	for decoder.More() {
		start := decoder.InputOffset()
		token, _ := decoder.Token()
		name, _ := token.(string)
		quotedName := strings.TrimLeft(object[start:decoder.InputOffset()], ", \t\r\n")
		if decoder.Decode(&value) != nil {
			break
		}
		members = append(members, member{name, quotedName, string(value)})
	}
	return members
}

// depthOf counts the objects within each other, or says what is wrong with them.
func depthOf(object string, most uint8) (depth uint8, problem string) {
	if most == 0 {
		return 0, fmt.Sprintf("has objects more than %d deep, which spec.mergeJSON does not take; flatten it", MaxMergeDepth)
	}
	seen := map[string]bool{}
	for _, m := range membersOf(object) {
		if seen[m.name] {
			return 0, "has a key twice in one object; remove one"
		}
		seen[m.name] = true
		if isObject(m.value) {
			inner, problem := depthOf(m.value, most-1)
			if problem != "" {
				return 0, problem
			}
			depth = max(depth, inner)
		}
	}
	return depth + 1, ""
}

// Merges says that the value is a patch for the stored one.
func (c Cell) Merges() bool { return c.mergeDepth > 0 }

// ForInsert is the cell as a new row gets it. A patch has nothing to be merged into there, and only loses its nulls.
func (c Cell) ForInsert() Cell {
	if c.Merges() && strings.Contains(c.Text, "null") {
		c.Text = withoutNulls(c.Text)
	}
	c.mergeDepth = 0
	return c
}

func withoutNulls(object string) string {
	var kept []string
	for _, m := range membersOf(object) {
		switch {
		case isObject(m.value):
			kept = append(kept, m.quotedName+": "+withoutNulls(m.value))
		case m.value != "null":
			kept = append(kept, m.quotedName+": "+m.value)
		}
	}
	return "{" + strings.Join(kept, ", ") + "}"
}

// jsonType is SQL for json or jsonb, and so also for the start of its functions' names.
func (c Cell) jsonType() string { return "pg_catalog." + c.Column.Base().Builtin }

// patchChanges is SQL for "merging the patch would change the stored value".
func (c Cell) patchChanges() string {
	return changesSQL(c.jsonType(), c.Column.Stored()+"::"+c.jsonType(), c.Column.Declared(), c.mergeDepth)
}

// patched is SQL for the stored value with the patch merged into it. One that needs no change keeps its very text.
func (c Cell) patched() string {
	stored := c.Column.Stored() + "::" + c.jsonType()
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END",
		c.patchChanges(), mergeSQL(c.jsonType(), stored, c.Column.Declared(), c.mergeDepth), stored)
}

// changesSQL compares values as jsonb does, since an application that saves the document again may well turn 1.0 into 1.
func changesSQL(kind, stored, patch string, depth uint8) string {
	p := fmt.Sprintf("p%d", depth)
	inner, nested := fmt.Sprintf("(%s -> %s.key)", stored, p), ""
	if depth > 1 {
		nested = " WHEN 'object' THEN " + changesSQL(kind, inner, p+".value", depth-1)
	}
	return fmt.Sprintf(`(%[1]s_typeof(%[2]s) IS DISTINCT FROM 'object' OR EXISTS (SELECT FROM %[1]s_each(%[3]s) AS %[4]s
		WHERE CASE %[1]s_typeof(%[4]s.value) WHEN 'null' THEN %[5]s IS NOT NULL%[6]s
			ELSE %[5]s::pg_catalog.jsonb IS DISTINCT FROM %[4]s.value::pg_catalog.jsonb END))`, kind, stored, patch, p, inner, nested)
}

// mergeSQL keeps the order of a json value's keys, and the text of those values that the patch does not name.
func mergeSQL(kind, stored, patch string, depth uint8) string {
	s, p := fmt.Sprintf("s%d", depth), fmt.Sprintf("p%d", depth)
	value := fmt.Sprintf("coalesce(%s.value, %s.value)", p, s)
	if depth > 1 {
		nested := mergeSQL(kind, s+".value", p+".value", depth-1)
		value = fmt.Sprintf("CASE %s_typeof(%s.value) WHEN 'object' THEN %s ELSE %s END", kind, p, nested, value)
	}
	return fmt.Sprintf(`(SELECT coalesce(%[1]s_object_agg(key, %[6]s ORDER BY %[4]s.ordinality, %[5]s.ordinality), '{}')
		FROM %[1]s_each(CASE %[1]s_typeof(%[2]s) WHEN 'object' THEN %[2]s END) WITH ORDINALITY AS %[4]s
		FULL JOIN %[1]s_each(%[3]s) WITH ORDINALITY AS %[5]s USING (key)
		WHERE %[1]s_typeof(%[5]s.value) IS DISTINCT FROM 'null')`, kind, stored, patch, s, p, value)
}
