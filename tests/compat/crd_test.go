package compat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const released = `
metadata: {name: writers.example.com}
spec:
  scope: Namespaced
  names: {kind: Writer, shortNames: [w]}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Rows}]
    schema:
      openAPIV3Schema:
        type: object
        required: [table]
        x-kubernetes-validations: [{rule: 'size(self.table) < 64', message: too long}]
        properties:
          table: {type: string, minLength: 1, maxLength: 63, pattern: '^\w+$', description: The table.}
          namespace: {type: string}
          policy: {type: string, enum: [Delete, Retain], default: Delete}
          port: {type: integer, minimum: 1, maximum: 65535}
          key: {type: array, minItems: 1, maxItems: 16, x-kubernetes-list-type: atomic, items: {type: string, maxLength: 30}}
          labels: {type: object, maxProperties: 8, additionalProperties: {type: string, maxLength: 40}}
          rows: {type: object, properties: {csv: {type: string}, format: {type: string, enum: [CSV, YAML]}}}
`

// breaksAfter compares the released CRD with one in which a piece of its text is replaced.
func breaksAfter(t *testing.T, from, to string) []string {
	t.Helper()
	require.Equal(t, 1, strings.Count(released, from), from)
	var old, now definition
	require.NoError(t, yaml.UnmarshalStrict([]byte(released), &old))
	require.NoError(t, yaml.UnmarshalStrict([]byte(strings.Replace(released, from, to, 1)), &now))
	return CRDs([]*definition{&old}, []*definition{&now})
}

func TestEachBreakOfACRDIsNamed(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"writers.example.com", "others.example.com", "CRD writers.example.com v1 is gone"},
		{"served: true", "served: false", "CRD writers.example.com v1 is gone"},
		{"Namespaced", "Cluster", "scope Namespaced is gone"},
		{"[w]", "[wr]", "name w is gone"},
		{"{status: {}}", "{}", "subresource status is gone"},
		{"{name: Rows}", "{name: Count}", "column Rows is gone"},
		{"csv: {type: string}, ", "", "v1 .rows.csv: the field is gone"},
		{"{type: integer,", "{type: string,", `.port: type went from "integer" to "string"`},
		{"{type: integer,", "{type: integer, format: int32,", `.port: format went from none to "int32"`},
		{"minimum: 1", "minimum: 2", ".port: minimum went from 1 to 2"},
		{"minimum: 1", "minimum: 1, exclusiveMinimum: true", ".port: exclusiveMinimum went from none to true"},
		{"65535", "1024", ".port: maximum went from 65535 to 1024"},
		{"minLength: 1", "minLength: 2", ".table: minLength went from 1 to 2"},
		{"maxLength: 63", "maxLength: 62", ".table: maxLength went from 63 to 62"},
		{"csv: {", "csv: {maxLength: 9, ", ".rows.csv: maxLength 9 is new"},
		{"minItems: 1", "minItems: 2", ".key: minItems went from 1 to 2"},
		{"maxItems: 16", "maxItems: 8", ".key: maxItems went from 16 to 8"},
		{"maxLength: 30", "maxLength: 3", ".key[]: maxLength went from 30 to 3"},
		{"maxProperties: 8", "maxProperties: 7", ".labels: maxProperties went from 8 to 7"},
		{"maxProperties: 8", "minProperties: 1", ".labels: minProperties 1 is new"},
		{"maxLength: 40", "maxLength: 4", ".labels.*: maxLength went from 40 to 4"},
		{"atomic", "set", `.key: x-kubernetes-list-type went from "atomic" to "set"`},
		{"[Delete, Retain]", "[Delete, Keep]", `.policy: the value "Retain" is gone`},
		{"csv: {", "csv: {enum: [a], ", ".rows.csv: the enum is new"},
		{"[table]", "[table, key]", "key is now required"},
		{`\w+`, `[a-z]+`, ".table: the pattern went from"},
		{"csv: {", "csv: {pattern: a, ", ".rows.csv: the pattern went from"},
		{"default: Delete", "default: Retain", `.policy: default went from "Delete" to "Retain"`},
		{", default: Delete", "", `.policy: default went from "Delete" to none`},
		{"csv: {", "csv: {default: a, ", `.rows.csv: default went from none to "a"`},
		{"csv: {", "header: {type: string, default: a}, csv: {", ".rows.header: the new field has a default"},
		{"< 64", "< 32", "may refuse"},
		{"message: too long", "optionalOldSelf: true", "may refuse"},
		{"csv: {", "csv: {x-kubernetes-validations: [{rule: self == oldSelf}], ", `.rows.csv: the new rule "self == oldSelf"`},
	} {
		assert.Contains(t, strings.Join(breaksAfter(t, c.from, c.to), "\n"), c.want)
	}
}

func TestACRDMayGrow(t *testing.T) {
	for _, c := range []struct{ from, to string }{
		{"The table.", "Another text."},
		{"too long", "another message"},
		{"[w]", "[w, wr]"},
		{"{name: Rows}", "{name: Rows}, {name: Age}"},
		{"csv: {", "header: {type: object, required: [a], properties: {a: {type: string, default: b, maxLength: 1}}}, csv: {"},
		{"minimum: 1, maximum: 65535", "minimum: 0, maximum: 70000"},
		{`minLength: 1, maxLength: 63, pattern: '^\w+$', `, ""},
		{"[Delete, Retain]", "[Delete, Retire, Retain]"},
		{", enum: [CSV, YAML]", ""},
		{"[table]", "[]"},
		{"{rule: 'size(self.table) < 64', message: too long}", ""},
	} {
		assert.Empty(t, breaksAfter(t, c.from, c.to), "%s to %s", c.from, c.to)
	}
}

func TestANewRuleMayConcernOnlyWhatIsNew(t *testing.T) {
	for rule, harmless := range map[string]bool{
		"!has(self.header) || has(self.key)":                                                true,
		"!has(self.key) || !has(self.header)":                                               true,
		"!(has(self.header) && self.port > 1)":                                              true,
		"has(self.header) ? self.header.isURL() : true":                                     true,
		"!(has(self.header) || has(self.comment)) || self.table.matches('a')":               true,
		"!has(self.rows) || !has(self.rows.header) || has(self.rows.csv)":                   true,
		"!has(self.header) || self.header == oldSelf.header":                                true,
		"self.?header.orValue('') != 'a'":                                                   true,
		"has(self.retire) == (self.policy == 'Retire')":                                     true,
		"has(self.table) || !has(self.key)":                                                 true,
		"has(self.table) && self.table == 'a'":                                              false,
		"has(self.header)":                                                                  false,
		"has(self.header) || has(self.key)":                                                 false,
		"!has(self.header) && has(self.key)":                                                false,
		"!has(self.key) || has(self.header)":                                                false,
		"!has(self.rows.header)":                                                            false, // It is an error without rows.
		"!has(self.__namespace__)":                                                          false,
		"!has(self.port) || self.port != 7":                                                 false,
		"!has(self.key) || self.key.all(k, k != 'a')":                                       false,
		"!has(self.labels) || !has(self.labels.a)":                                          false,
		"!has(self.rows) || !has(self.rows.format) || self.rows.format == 'CSV'":            false,
		"(has(self.header) ? 1 : 0) + (has(self.key) ? 1 : 0) + (has(self.rows) ? 1:0) < 2": false,
		"self.policy == 'Delete'":                                                           false,
		"self == oldSelf":                                                                   false,
		"size(self) < 2":                                                                    false,
	} {
		breaks := breaksAfter(t, "too long}", `too long}, {rule: "`+rule+`"}`)
		assert.Equal(t, harmless, len(breaks) == 0, "%s: %q", rule, breaks)
	}
}
