package importer

import (
	"database/sql"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/postgreswriter/postgres-writer-operator/internal/lists"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/sqltext"
)

// This file spells values in YAML's flow style, on one line. The library's encoder would escape emoji, turn text with a
// line break into a block, and quote by its own idea of a number.

const (
	null = "null"
	// maxJSONDepth and maxJSONKeyBytes stay below what the parser of rows and YAML itself allow.
	maxJSONDepth    = 50
	maxJSONKeyBytes = 1000
)

var (
	// plainText needs no quotes in any reader of YAML, unless it is a reservedWord.
	plainText    = regexp.MustCompile(`^[\pL_](?:[\pL\pN_.@+ -]*[\pL\pN_.])?$`)
	reservedWord = regexp.MustCompile(`(?i)^(?:null|true|false|yes|no|on|off|y|n|_[\d_.e+-]*)$`)
	// plainLiteral is a number, a boolean or a date, as PostgreSQL prints them.
	plainLiteral = regexp.MustCompile(`^(?:true|false|t|f|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|\d{4}-\d\d-\d\d)$`)
)

// quoteText spells a string, in the lightest quotes that keep it one.
func quoteText(text string) string {
	switch {
	case plainText.MatchString(text) && !reservedWord.MatchString(text) && !strings.ContainsFunc(text, needsEscape):
		return text
	case strings.ContainsAny(text, `"\`) && !strings.ContainsFunc(text, needsEscape):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	// YAML has all of Go's escapes.
	return strconv.Quote(text)
}

func needsEscape(r rune) bool { return !strconv.IsPrint(r) }

func isJSON(l *catalog.TypeLayer) bool { return l.Builtin == "json" || l.Builtin == "jsonb" }

// spellScalar never makes a list or a mapping. For an array column it spells one element.
func spellScalar(c *catalog.Column, text sql.NullString) string {
	leaf := c.Leaf()
	switch {
	case !text.Valid:
		return null
	case leaf.Builtin != "" && leaf.Category != catalog.StringCategory && plainLiteral.MatchString(text.String):
		return text.String
	}
	return quoteText(text.String)
}

// spellValue makes a list or a mapping where the parser reads that back as the same value.
func spellValue(c *catalog.Column, text sql.NullString) string {
	base := c.Base()
	switch {
	case !text.Valid:
		return null
	case base.Builtin == "jsonb" && (strings.HasPrefix(text.String, "{") || strings.HasPrefix(text.String, "[")):
		// Not json, whose spacing is part of the value.
		spelled, ok := spellJSON(text.String)
		if ok {
			return spelled
		}
	case base.Array && isFlatArray(text.String) && c.Delimiter() == "," && !isJSON(c.Leaf()):
		elements := lists.Map(sqltext.SplitArray(text.String), func(element sql.NullString) string { return spellScalar(c, element) })
		return "[" + strings.Join(elements, ", ") + "]"
	}
	return spellScalar(c, text)
}

// isFlatArray is true of a literal of at most one dimension, which counts from 1.
func isFlatArray(literal string) bool {
	return strings.HasPrefix(literal, "{") && !strings.HasPrefix(literal, "{{")
}

// spellJSON fails for a document that only fits into YAML as text.
func spellJSON(document string) (spelled string, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	return spellNext(decoder, 0)
}

func spellNext(decoder *json.Decoder, depth int) (spelled string, ok bool) {
	token, err := decoder.Token()
	if err != nil || depth > maxJSONDepth {
		return "", false
	}
	switch token := token.(type) {
	case string:
		return quoteText(token), true
	case json.Number:
		return token.String(), true
	case bool:
		return strconv.FormatBool(token), true
	case json.Delim:
		return spellMembers(decoder, token, depth+1)
	}
	return null, true
}

// spellMembers goes on from the start of an object or an array to its end.
func spellMembers(decoder *json.Decoder, start json.Delim, depth int) (spelled string, ok bool) {
	var members []string
	for decoder.More() {
		member, ok := spellNext(decoder, depth)
		if ok && start == '{' {
			key := member
			member, ok = spellNext(decoder, depth)
			member, ok = key+": "+member, ok && len(key) <= maxJSONKeyBytes
		}
		if !ok {
			return "", false
		}
		members = append(members, member)
	}
	token, err := decoder.Token()
	end, ok := token.(json.Delim)
	return start.String() + strings.Join(members, ", ") + end.String(), ok && err == nil
}
