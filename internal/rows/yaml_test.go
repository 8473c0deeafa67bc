package rows

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var yamlReadings = []reading{
	{name: "no rows", text: "# none\n[]\n", options: selecting("a"), want: ""},
	{name: "block and flow", text: "- code: free # cheap\r\n  price: 0\r\n- {code: pro, price: 9.90}\r\n", want: cleanRows},
	{name: "JSON", text: "\ufeff[\n\t{\"code\"\n:\"free\",\t\"price\":0},{\"code\":\"pro\",\"price\":9.90}]", want: cleanRows},
	{name: "JSON with a last comma", text: `[{"code":"free","price":0},{"code":"pro","price":9.90,},]`, want: cleanRows},
	{name: "empty documents", text: "---\n---\n- a: 1\n...\n---\n# end\n", want: "a=<1>"},
	{
		name: "scalars as typed",
		text: "- {a: NO, b: 01234, c: 1.10, d: 9007199254740993, on: on, 1.0: 2024-01-02, e: 0x1F}",
		want: "a=<NO> b=<01234> c=<1.10> d=<9007199254740993> on=<on> 1.0=<2024-01-02> e=<0x1F>",
	},
	{
		name: "NULL",
		text: "- a: null\n  b: ~\n  c: # none\n  d: 'null'\n  e: ''\n  f: !!str null\n",
		want: "a=NULL b=NULL c=NULL d=<null> e=<> f=<null>",
	},
	{name: "nothing in flow style", text: `- {é: , 'it''s' : , "q\"": }`, want: `é=NULL it's=NULL q"=NULL`},
	{name: "block scalars", text: "- a: |\r\n    x\r\n     y\r\n  b: >-\r\n    x\r\n    y\r\n", want: "a=<x\n y\n> b=<x y>"},
	{name: "punctuation", text: "- {a: http://x/y#z, b: hi!, c: '!x', d: /api/*}", want: "a=<http://x/y#z> b=<hi!> c=<!x> d=</api/*>"},
	{
		name: "JSON escapes",
		text: `[{"a":"\/\ud83d\ude00\ufffd\\ud800","<<":"` + "\u2028\u0085" + `"}]`,
		want: "a=</😀\ufffd\\ud800> <<=<\u2028\u0085>",
	},
	{
		name: "long JSON key",
		text: `[{"a":{"` + strings.Repeat("k", 2000) + `":1E+2}}]`,
		want: `a=<{"` + strings.Repeat("k", 2000) + `":1E+2}>`,
	},
	{
		name: "JSON text",
		text: `- a: {n: 1.10, z: 01, y: yes, t: true, T: True, q: "1", e: ~, 5: .5, s: "<\"\n\x01"}`,
		want: `a=<{"n":1.10,"z":"01","y":"yes","t":true,"T":"True","q":"1","e":null,"5":".5","s":"<\"\n\u0001"}>`,
	},
	{name: "aliases", text: "- {a: &x [1], &k b: *x}\n- {*k : 2}", want: "a=<[1]> b=<[1]> | b=<2>"},
	{
		name: "merges",
		text: "- &p {a: 1, b: 1}\n- &q {<<: *p, b: 2, c: 2}\n- {c: 3, <<: [*q, *p, *q]}",
		want: "a=<1> b=<1> | a=<1> b=<2> c=<2> | c=<3> a=<1> b=<2>",
	},
	{name: "merge in a value", text: "- {a: &x {k: 1}, b: {<<: *x, l: 2}}", want: `a=<{"k":1}> b=<{"k":1,"l":2}>`},
	{
		name:    "nullValues",
		text:    `- {a: "-", b: NULL, c: ["-"]}`,
		options: Options{NullValues: []string{"-", "NULL"}},
		want:    `a=NULL b=NULL c=<["-"]>`,
	},
	{
		name:    "select",
		text:    "- {x: 1, ISO: DE, Name: G}\n- {iso: FR}",
		options: selecting("name", "ISO>code"),
		want:    "code=<DE> name=<G> | code=<FR>",
	},
	{name: "select copies", text: "- {a: [1], A: 2}", options: selecting("a", "a>b", "A"), want: "a=<[1]> b=<[1]> A=<2>"},
}

var yamlRefusals = []refusal{
	{name: "empty", text: " \n", start: "the source is blank", says: "[]"},
	{name: "only comments", text: "---\n# - a: 1\n", start: "the source is blank"},
	{name: "null", text: "null", start: "line 1:", says: "not a list"},
	{name: "CSV", text: "a,b\n1,2\n", start: "line 1:", says: "format to CSV"},
	{name: "mapping", text: "\nplans:\n- a: 1\n", start: "line 2:", says: "a mapping, not a list"},
	{name: "empty mapping", text: "{}", start: "line 1:", says: "a mapping, not a list"},
	{name: "JSON lines", text: "{\"a\":1}\n{\"a\":2}\n", start: "line 2:", says: "one list"},
	{name: "two documents", text: "[]\n---\n- a: 1\n", start: "line 3:", says: "second document"},
	{name: "text after the list", text: "[{a: 1}]\n[{a: 2}]\n", start: "line 2:", says: "invalid YAML"},
	{name: "bare dash", text: "- a: 1\n-\n", start: "line 2:", says: "not a mapping"},
	{name: "empty row", text: "- {}", start: "line 1:", says: "empty"},
	{name: "repeated key", text: "- a: 1\n  b: 2\n  'a': 3\n", start: "line 3:", says: `field "a": the key is repeated from line 1`},
	{name: "repeated key in a value", text: `[{"a":{"k":1,"k":2}}]`, start: "line 1:", says: `field "a": key "k" is repeated`},
	{name: "repeated key in another case", text: "- {a: 1, A: 2}", start: "line 1:", says: "case is ignored"},
	{name: "blank key", text: `- {"": 1}`, start: "line 1:", says: "no name"},
	{name: "decimal comma", text: "- {a: 1}\n- {price: 9,90}", start: "line 2:", says: `field "90": the key has no value`},
	{name: "comma in a nested value", text: "- a: {name: Smith, John, b: 1}", start: "line 1:", says: `key "John" has no value`},
	{name: "comma in an unselected field", text: "- {price: 9,90}", options: selecting("price"), start: "line 1:", says: "comma"},
	{name: "no space after the colon", text: "- {a:1}", start: "line 1:", says: "space after each colon"},
	{name: "colour", text: "- colour: #fff\n", start: "line 1:", says: "# starts a comment"},
	{name: "number sign", text: "- a: Flat #5\n  b: 1\n", start: "line 1:", says: "start a comment"},
	{name: "value starting with &", text: "- password: &hunter2\n", start: "line 1:", says: "anchor without a value"},
	{name: "value starting with *", text: "- a: 1\n- password: *hunter2\n", start: "line 2:", says: "alias without an anchor"},
	{name: "value starting with !", text: "- password: !hunter2\n", start: "line 1:", says: "a tag"},
	{name: "lone !", text: "- note: ! important\n", start: "line 1:", says: "a tag"},
	{name: "tag directive", text: "# x\r\n%TAG ! x\n---\n[]", start: "line 2:", says: "tag directive"},
	{name: "binary", text: "- a: !!binary aGk=\n", start: "line 1:", says: `in hexadecimal instead, as '\x01ff'`},
	{name: "Rails fixture", text: "free:\n  price: 0\npro:\n  price: 9\n", start: "line 1:", says: "Rails fixture"},
	{
		name:    "Django fixture under select",
		text:    "- {model: shop.plan, pk: 1, fields: {code: free}}",
		options: selecting("code"),
		start:   "line 1:", says: "Django fixture",
	},
	{name: "set", text: "- a: !!set {x: }\n", start: "line 1:", says: "a tag"},
	{name: "template", text: "- a: {{ .Values.x }}\n", start: "line 1:", says: "as a key"},
	{name: "NULL in capitals", text: "- a: NULL\n", start: "line 1:", says: "nullValues"},
	{name: "cycle", text: "- &x {a: *x}", start: "line 1:", says: "never ends"},
	{name: "merge of a scalar", text: "- {<<: 1}", start: "line 1:", says: "merges a mapping"},
	{name: "NUL escape", text: `[{"a":["\u0000"]}]`, start: "line 1:", says: "NUL"},
	{name: "half a surrogate pair", text: "[\n" + `{"a":"\ud83dx"}]`, start: "line 2:", says: "surrogate"},
	{name: "line separator", text: "- a: 1\n- a: \"x\u0085y\"", start: "line 2:", says: "escape"},
	{name: "comment above JSON", text: "// plans\n[]", start: "line 1:", says: "comment"},
	{name: "comment inside JSON", text: "[{\"a\": 1 // one\n}]", start: "line 1:", says: "comment"},
	{name: "tab", text: "- a: 1\n- a:\n\tb: 1\n", start: "line 3:", says: "not tabs"},
	{name: "no-break space", text: "- a: 1\n  b:\u00a02\n  c: 3\n", start: "line 2:", says: "no-break"},
	{name: "unclosed brace", text: "- a: 1\n- {a: 2\n- a: 3\n", start: "line 2:", says: "invalid YAML"},
	{name: "unclosed quote", text: "- a: 1\n- a: \"x\n", start: "line 2:", says: "invalid YAML"},
	{
		name:    "select misses two",
		text:    "- {a: 1}",
		options: selecting("x", "a", "y"),
		start:   "no row", says: `select entry "x", select entry "y"`,
	},
	{name: "select leaves a row empty", text: "- {a: 1}\n- {b: 1}", options: selecting("a"), start: "line 2:", says: "none of the selected"},
	{
		name:    "select would mix two fields",
		text:    "- {id: 1, ID: 2}\n- {ID: 3}",
		options: selecting("id"),
		start:   "line 2:", says: "another field",
	},
}

func TestYAMLIsRead(t *testing.T)    { testReadings(t, YAML, yamlReadings) }
func TestYAMLIsRefused(t *testing.T) { testRefusals(t, YAML, yamlRefusals) }

func TestSequencesAreArrays(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                         `{}`,
		`[NO, 01, 1.10]`:             `{"NO","01","1.10"}`,
		`[null, "null", "", 'a"\,']`: `{NULL,"null","","a\"\\,"}`,
		`[[1, ~], [3, 4]]`:           `{{"1",NULL},{"3","4"}}`,
		`[{k: [v]}]`:                 `{"{\"k\":[\"v\"]}"}`,
		`[[1], [[2]]]`:               ``,
		`{k: [v]}`:                   ``,
		`"[1]"`:                      ``,
	} {
		rows, err := Parse([]byte("- a: "+text), Options{Format: YAML})
		require.NoError(t, err, text)
		assert.Equal(t, want, rows[0].Cells[0].Value.Array, text)
	}
}
