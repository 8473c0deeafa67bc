package postgres_test

import "testing"

// In each test, the cases after a refusal or a notice follow its advice.

func TestTheWordsForNullInCSVAreNotStoredAsText(t *testing.T) {
	testFiles(t,
		refused("text", commaCSV("a", "NULL"), `(line 3), column v: "NULL" could be text or NULL; put it in double quotes if it is text, `+
			`or else list it in rows.nullValues: ['NULL']`),
		refused("text", commaCSV("null"), "['null']"),
		refused("code", commaCSV(`\N`), `['\N']`),
		refused("bytea", commaCSV("NULL"), "nullValues"),
		stores("text", commaCSV(`"NULL"`, `"null"`, `"\N"`), `NULL|null|\N`),
		stores("text", commaCSV("NULL", "null", `\N`).nulls("NULL", "null", `\N`), "<null>|<null>|<null>"),
		stores("text", commaCSV("Null", "n/a", "NULL pointer"), "Null|n/a|NULL pointer"),
		stores("jsonb", commaCSV("null"), "null"),

		refused("int", commaCSV("NULL"), "rows.nullValues: ['NULL']"),
		refused("date", commaCSV("n/a"), "rows.nullValues: ['n/a']"),
		refused("money", commaCSV("-"), "rows.nullValues: ['-']"),
		refused("tier", commaCSV("#N/A"), "rows.nullValues: ['#N/A']"),
		refused("int[]", commaCSV(`\N`), `rows.nullValues: ['\N']`),
		refused("numeric", commaCSV("n.a.").decimals("Comma"), "rows.nullValues: ['n.a.']"),
		stores("date", commaCSV("n/a").nulls("n/a"), "<null>"),

		refused("text NOT NULL", commaCSV(""), `an empty cell is NULL; write "" for the empty string`),
		refused("label", commaCSV(""), `an empty cell is NULL; write "" for the empty string`),
		stores("label", commaCSV(`""`, "a"), "|a"),
	)
}

func TestBytesAreNotStoredAsTheirSpelling(t *testing.T) {
	testFiles(t,
		refused("bytea", yamlOf("0x01ff"), `write bytes as \x01ff`),
		refused("bytea", commaCSV(`"0X01FF"`), `\x01ff`),
		refused("bytea", yamlOf("[1, 255]"), `\x01ff`),
		refused("bytea", semicolonCSV("[1, 255]"), `\x01ff`),
		refused("bytea[]", yamlOf("[0x01ff]"), `\x01ff`),
		refused("bytea", yamlOf(`\x1ff`), `\x01ff`),
		fileCase{"bytea", yamlOf("Af8="), `\x4166383d`, "looks like base64"},
		fileCase{"bytea", yamlOf(`"\x01ff"`), `\x016666`, "single quotes"},
		stores("bytea", yamlOf(`\x01ff`, `'\x01ff'`, `"\\x01ff"`), `\x01ff|\x01ff|\x01ff`),
		stores("bytea", commaCSV(`\x01ff`), `\x01ff`),
		stores("bytea[]", yamlOf(`['\x01ff']`), `{"\\x01ff"}`),
		stores("bytea", yamlOf("text", "{a: 1}"), `\x74657874|\x7b2261223a317d`),
		stores("text", yamlOf("0x01ff", "[1, 255]"), "0x01ff|[1,255]"),
	)
}

func TestZonesAreNotGuessed(t *testing.T) {
	const noon, ten = "2024-03-01 12:00", "2024-03-01 10:00:00+00"
	testFiles(t,
		refused("timestamptz", commaCSV(noon+" GMT+02:00"), "+02:00, not GMT+02:00"),
		refused("timestamptz", commaCSV(noon+"utc-5"), "other way round"),
		refused("timestamptz", commaCSV(noon+" CET+1"), "other way round"),
		refused("timestamptz", commaCSV(noon+" pm-03"), "other way round"),
		refused("timestamptz", commaCSV("Fri Mar 01 2024 12:00:00 GMT+0200"), "other way round"),
		refused("timestamptz[]", yamlOf("["+noon+" UTC+2]"), "other way round"),
		refused("timetz", commaCSV("12:00 GMT+2"), "other way round"),
		stores("timestamptz", commaCSV(noon+" +02:00", noon+" PM+02", "Mar-01-2024 12:00 +0200", "01-Mar-2024 12:00 Etc/GMT-2",
			"2024-03-01 10:00 GMT+00:00", "2024-03-01 7:00 am -03"), ten+"|"+ten+"|"+ten+"|"+ten+"|"+ten+"|"+ten),

		refused("timestamptz", commaCSV(noon+" CST"), "several time zones"),
		refused("tstzrange", semicolonCSV("["+noon+" ist,)"), "America/Chicago"),
		refused("timetz", commaCSV("12:00IST"), "+05:30"),
		fileCase{"timestamptz", commaCSV("2024-03-01 11:00 BST"), ten, "more than one time zone"},
		stores("timestamptz", commaCSV("2024-03-01 15:30 +05:30", "2024-03-01 04:00 America/Chicago", "2024-03-01 13:00 Europe/Istanbul",
			"2024-03-01 04:00 CST6CDT", "2024-03-01 11:00 CET"), ten+"|"+ten+"|"+ten+"|"+ten+"|"+ten),
	)
}

func TestNumbersAreReadByTheirDecimalSeparator(t *testing.T) {
	testFiles(t,
		refused("numeric(10,2)", semicolonCSV("12", "1.500"), `(line 3), column v: "1.500" has a point that, in a file with semicolons, `+
			"could separate decimals or thousands; set rows.decimalSeparator"),
		refused("float8", semicolonCSV(`"-12.345"`), "rows.decimalSeparator"),
		refused("money", semicolonCSV("1.500"), "rows.decimalSeparator"),
		stores("price", semicolonCSV("1.500").decimals("Comma"), "1500.00"),
		stores("price", semicolonCSV("1.500").decimals("Point"), "1.50"),
		fileCase{"price", semicolonCSV("1.500", "9.90"), "1.50|9.90", "set rows.decimalSeparator to Point"},
		stores("numeric", semicolonCSV("0.500", "1.50", "1234.500"), "0.500|1.50|1234.500"),
		stores("numeric", commaCSV("1.500"), "1.500"),
		stores("text", semicolonCSV("1.500", "1,5").decimals("Comma"), "1.500|1,5"),

		refused("numeric", commaCSV(`"1,249.50"`), "remove the thousands separator, or set rows.decimalSeparator to Point"),
		refused("numeric", semicolonCSV("1.249,50"), "rows.decimalSeparator to Comma"),
		refused("money", semicolonCSV("9,90"), "rows.decimalSeparator to Comma"),
		refused("numeric", semicolonCSV("1,249"), "rows.decimalSeparator to Point or Comma"),
		refused("int", semicolonCSV("1.500"), "rows.decimalSeparator to Comma"),
		refused("int", semicolonCSV("1,500"), "rows.decimalSeparator to Point"),
		stores("numeric", semicolonCSV("1,249.50", "-1,234,567", "12,34,567.8", "1'249.5", ".5", "1e3", "NaN").decimals("Point"),
			"1249.50|-1234567|1234567.8|1249.5|0.5|1000|NaN"),
		stores("numeric", semicolonCSV("1.249,50", "-0,5", "1\u202f249,5", " 1 249 ", "1,5E+3", "7").decimals("Comma"),
			"1249.50|-0.5|1249.5|1249|1500|7"),
		stores("int", semicolonCSV("1.500").decimals("Comma"), "1500"),
		stores("money", commaCSV(`"$1,249"`, "-$3").decimals("Point"), "$1,249.00|-$3.00"),
		stores("numeric", yamlOf("9,90", `"1.500"`).decimals("Comma"), "9.90|1500"),
		stores("numeric[]", semicolonCSV("{1.5,2}").decimals("Comma"), "{1.5,2}"),

		refused("numeric", semicolonCSV("9.90").decimals("Comma"), "not a number with decimalSeparator Comma"),
		refused("numeric", semicolonCSV("0.500").decimals("Comma"), "not a number with decimalSeparator Comma"),
		refused("numeric", semicolonCSV("9,90").decimals("Point"), "not a number with decimalSeparator Point"),
		refused("numeric", semicolonCSV("1.249,50").decimals("Point"), "not a number with decimalSeparator Point"),
		refused("int", semicolonCSV("1,500").decimals("Comma"), "has decimals"),
		refused("numeric", yamlOf("1.500").decimals("Comma"), "quote it if the point separates thousands"),

		refused("numeric", commaCSV("\u221217.5"), "U+2212"),
		refused("numeric", semicolonCSV("\u221217,5").decimals("Comma"), "U+2212"),
		refused("numeric", semicolonCSV("9,90 €").decimals("Comma"), "without a currency or percent sign"),
		refused("int", commaCSV("1.0"), "without decimals"),
		refused("numeric", commaCSV("#DIV/0!"), "a spreadsheet's error"),
		refused("int", commaCSV("17\u200b"), "U+200B"),
		refused("date", commaCSV("2024\u201101\u201102"), "U+2011"),
	)
}

func TestDatesAreReadInTheirOrder(t *testing.T) {
	testFiles(t,
		refused("date", commaCSV("3/5/2024"), "or set rows.dateOrder to DMY or MDY"),
		refused("date[]", yamlOf("[31.12.2024]"), "rows.dateOrder"),
		stores("day", semicolonCSV("05.03.2024", "3/5/2024", "31-12-2024", "5. 3. 2024", "2024-03-05", "5 Mar 2024").dates("DMY"),
			"2024-03-05|2024-05-03|2024-12-31|2024-03-05|2024-03-05|2024-03-05"),
		stores("timestamp", commaCSV("3/5/2024 2:30 PM", `"12/31/2024, 14:30"`).dates("MDY"),
			"2024-03-05 14:30:00|2024-12-31 14:30:00"),
		stores("timestamptz", commaCSV("05.03.2024 14:30 +01:00").dates("DMY"), "2024-03-05 13:30:00+00"),
		stores("date[]", semicolonCSV("{2024-01-02,3/5/2024,4/5/2024}", `["31.12.2024"]`).dates("DMY"),
			"{2024-01-02,2024-05-03,2024-05-04}|{2024-12-31}"),
		stores("daterange", semicolonCSV("[3/5/2024,4/5/2024)").dates("MDY"), "[2024-03-05,2024-04-05)"),
		stores("text", commaCSV("3/5/2024").dates("DMY"), "3/5/2024"),

		refused("date", commaCSV("12/31/2024").dates("DMY"), "no month where rows.dateOrder expects it"),
		refused("date", commaCSV("45356"), "format the cell as a date"),
		refused("date", commaCSV("3/5/24"), "give the year four digits and set rows.dateOrder"),
		refused("date", commaCSV("3/5/24").dates("MDY"), "four digits"),
		refused("date", commaCSV("3/5/2024 10:00").dates("MDY"), "time of day"),
	)
}

func TestAJSONListInACellFillsAnArray(t *testing.T) {
	testFiles(t,
		stores("text[]", commaCSV(`"[""oak"",""ash""]"`, "[]", `"{oak,ash}"`, `"[0:0]={oak}"`), "{oak,ash}|{}|{oak,ash}|[0:0]={oak}"),
		stores("text[]", semicolonCSV(`[ "a,b", null, "NULL", "\"\\" ]`), `{"a,b",NULL,"NULL","\"\\"}`),
		stores("numeric[]", semicolonCSV("[[1.10],[2]]"), "{{1.10},{2}}"),
		stores("codes", yamlOf(`'["oak"]'`), "{oak}"),
		stores("text", semicolonCSV(`["oak", "ash"]`), `["oak", "ash"]`),
		refused("codes", semicolonCSV(`["birch"]`), "too long"),
		refused("int[]", semicolonCSV("[1,[2]]"), "of one size"),
		refused("text[]", semicolonCSV("[oak, ash]"), `a JSON list such as ["a","b"]`),
	)
}

func TestJSONThatMayBeMeantOtherwiseIsKeptAndPointedOut(t *testing.T) {
	testFiles(t,
		fileCase{"jsonb", yamlOf("{beta: False}"), `{"beta": "False"}`, "stored as a JSON string"},
		fileCase{"json", yamlOf("\n    a: 1\n    b: [.5]", "[yes]"), `{"a":1,"b":[".5"]}|["yes"]`, "row 1 (line 4), column v"},
		fileCase{"text", yamlOf("{a: NULL}", "[+1]", "[Off]"), `{"a":"NULL"}|["+1"]|["Off"]`, "(and 2 more like it)"},
		fileCase{"jsonb[]", yamlOf("[{a: True}]"), `{"{\"a\": \"True\"}"}`, "stored as a JSON string"},
		stores("jsonb", yamlOf("{beta: false}", `{beta: "False"}`, "{no: 01234, v: 1.2.3}"),
			`{"beta": false}|{"beta": "False"}|{"v": "1.2.3", "no": "01234"}`),
		stores("boolean[]", yamlOf("[True, no]"), "{t,f}"),
		fileCase{"text[]", yamlOf("[NULL]"), `{"NULL"}`, "write null in lower case, or quote it"},
		stores("text[]", yamlOf(`[null, "NULL", NO]`), `{NULL,"NULL",NO}`),

		fileCase{"jsonb", yamlOf(`"1.10"`), "1.10", `'"1.10"'`},
		fileCase{"jsonb", yamlOf("'true'"), "true", "stored as a JSON number or boolean"},
		fileCase{"jsonb[]", yamlOf(`[1, "2"]`), "{1,2}", "stored as a JSON number or boolean"},
		fileCase{"jsonb[]", semicolonCSV(`["2"]`), "{2}", "stored as a JSON number or boolean"},
		refused("jsonb", yamlOf(`"dark"`), `write '"text"' in YAML, or "\"text\"" in JSON`),
		refused("jsonb", commaCSV("dark"), `write """text"""`),
		refused("jsonb[]", yamlOf("[dark]"), `['"text"']`),
		stores("jsonb", yamlOf("1.10", "true", `'"1.10"'`, `"\"dark\""`, `'{"a": 1}'`, `"null"`), `1.10|true|"1.10"|"dark"|{"a": 1}|null`),
		stores("jsonb", commaCSV(`"""dark"""`, `"true"`), `"dark"|true`),
		stores("jsonb[]", yamlOf(`['"dark"', 2]`, `[{a: "1"}]`), `{"\"dark\"",2}|{"{\"a\": \"1\"}"}`),
	)
}
