// Package typekinds lists the column types that the project supports, and makes random values of each.
package typekinds

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// Specimen is a value as a user might type it, and what must be found in the database, worked out in Go.
type Specimen struct{ Typed, Stored string }

// Kind is a type, how to make values of it, and SQL that reads column %s, in binary where text would prove little.
type Kind struct {
	SQL, Read string
	Values    *rapid.Generator[Specimen]
}

// DDL creates the types that are not built in.
const DDL = `
	CREATE EXTENSION citext; CREATE EXTENSION hstore;
	CREATE TYPE mood AS ENUM ('sad', 'so so', 'NULL', 'a,"b"');
	CREATE TYPE pair AS (a int, b text);
	CREATE DOMAIN short AS varchar(8); CREATE DOMAIN counted AS int NOT NULL; CREATE DOMAIN words AS text[];
	CREATE DOMAIN document AS json; CREATE DOMAIN settings AS jsonb; CREATE DOMAIN feeling AS mood; CREATE DOMAIN deep AS feeling`

// All has a Kind for each type.
func All() []Kind {
	const printed = "format('%%s', %s)"
	sent := func(function string) string { return "encode(" + function + "(%s), 'hex')" }
	moods := asTyped(rapid.SampledFrom([]string{"sad", "so so", "NULL", `a,"b"`}))
	ints := asTyped(rapid.Map(rapid.Int32(), func(n int32) string { return fmt.Sprint(n) }))
	return []Kind{
		{"boolean", printed, rapid.SampledFrom([]Specimen{{"false", "f"}, {"true", "t"}, {"NO", "f"}, {"on", "t"}, {"0", "f"}})},
		{"bigint", printed, rapid.Map(rapid.Int64(), func(n int64) Specimen { return Specimen{fmt.Sprintf("%+05d", n), fmt.Sprint(n)} })},
		{"numeric", printed, rapid.Custom(func(t *rapid.T) Specimen { return decimalSpecimen(t, 40, -1) })},
		{"numeric(12,2)", printed, rapid.Custom(func(t *rapid.T) Specimen { return decimalSpecimen(t, 8, 2) })},
		{"money", "%s::numeric", rapid.Custom(func(t *rapid.T) Specimen { return decimalSpecimen(t, 12, 2) })},
		{"float8", sent("float8send"), floatSpecimens()},
		{"float4", sent("float4send"), rapid.Map(rapid.Float32(), func(f float32) Specimen {
			return Specimen{strconv.FormatFloat(float64(f), 'g', -1, 32), fmt.Sprintf("%08x", math.Float32bits(f))}
		})},
		{"timestamptz", sent("timestamptz_send"), timestampSpecimens(14*60, "2006-01-02T15:04:05.999999Z07:00",
			"2006-01-02 15:04:05.000000 -0700")},
		{"timestamp", sent("timestamp_send"), timestampSpecimens(0, "2006-01-02T15:04:05.999999Z07:00", "2006-01-02 15:04:05.999999")},
		{"date", printed, rapid.Map(instants(), func(at time.Time) Specimen {
			return Specimen{at.Format("2006/1/2"), at.Format(time.DateOnly)}
		})},
		{"time", printed, asTyped(rapid.Map(instants(), func(at time.Time) string { return at.Format("15:04:05.999999") }))},
		{"timetz", printed, asTyped(rapid.Map(instants(), func(at time.Time) string { return at.Format("15:04:05.999999") + "-03:30" }))},
		{"interval", sent("interval_send"), rapid.Custom(intervalSpecimen)},
		{"text", printed, asTyped(anyText(40))},
		{"varchar(8)", printed, asTyped(anyText(8))},
		{"char(8)", printed, rapid.Map(anyText(8), func(s string) Specimen {
			return Specimen{s, s + strings.Repeat(" ", 8-utf8.RuneCountInString(s))}
		})},
		{"citext", printed, asTyped(anyText(20))},
		{"name", printed, asTyped(anyText(15))},
		{"json", printed, asTyped(rapid.Map(jsonSpecimens(), func(s Specimen) string { return s.Typed }))},
		{"jsonb", printed, jsonSpecimens()},
		{"text[]", printed, arraySpecimens(anyText(6))},
		{"varchar(6)[]", printed, arraySpecimens(anyText(6))},
		{"bigint[]", printed, arraySpecimens(rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) }))},
		{"json[]", printed, arraySpecimens(rapid.Map(jsonSpecimens(), func(s Specimen) string { return s.Typed }))},
		{"mood[]", printed, arraySpecimens(rapid.Map(moods, func(s Specimen) string { return s.Typed }))},
		{"short[]", printed, arraySpecimens(anyText(8))},
		{"bytea", "encode(%s, 'hex')", rapid.Map(hexDigits(0, 20), func(s string) Specimen { return Specimen{`\x` + strings.ToUpper(s), s} })},
		{"uuid", sent("uuid_send"), rapid.Map(hexDigits(16, 16), func(s string) Specimen { return Specimen{strings.ToUpper(s), s} })},
		{"inet", "text(%s)", rapid.Custom(inetSpecimen)},
		{"int8range", printed, rapid.Map(rapid.Int32(), func(n int32) Specimen {
			return Specimen{fmt.Sprintf("(%d,%d]", n, int64(n)+5), fmt.Sprintf("[%d,%d)", int64(n)+1, int64(n)+6)}
		})},
		{"tstzrange", printed, rapid.Map(instants(), func(at time.Time) Specimen {
			return Specimen{"[" + at.Format(time.RFC3339) + ",)", `["` + at.Format(time.DateTime) + `+00",)`}
		})},
		{"mood", printed, moods},
		{"pair", "(%s).b", rapid.Map(anyText(6), func(s string) Specimen { return Specimen{"(1," + literalElement(s) + ")", s} })},
		{"short", printed, asTyped(anyText(8))},
		{"counted", printed, ints},
		{"words", printed, arraySpecimens(anyText(6))},
		{"document", printed, asTyped(rapid.Map(jsonSpecimens(), func(s Specimen) string { return s.Typed }))},
		{"settings", printed, jsonSpecimens()},
		{"deep", printed, moods},
		{"hstore", "%s -> 'k'", rapid.Map(anyText(10), func(s string) Specimen {
			return Specimen{"k => " + literalElement(s) + ", a=>NULL", s}
		})},
		{"bit(5)", printed, asTyped(rapid.StringMatching(`[01]{5}`))},
		{"varbit(9)", printed, asTyped(rapid.StringMatching(`[01]{0,9}`))},
		{"point", printed, rapid.Map(rapid.Int16(), func(n int16) Specimen {
			return Specimen{fmt.Sprintf("%d, .50", n), fmt.Sprintf("(%d,0.5)", n)}
		})},
		{"box", printed, rapid.Map(rapid.Uint16(), func(n uint16) Specimen {
			return Specimen{fmt.Sprintf("((-1,-1),(%d,2))", n), fmt.Sprintf("(%d,2),(-1,-1)", n)}
		})},
		{"xml", printed, asTyped(rapid.StringMatching(`<a b='[a-z]{0,3}'>[a-zé \n]{0,8}</a>(<c/>)?`))},
	}
}

func asTyped(texts *rapid.Generator[string]) *rapid.Generator[Specimen] {
	return rapid.Map(texts, func(s string) Specimen { return Specimen{s, s} })
}

func anyText(most int) *rapid.Generator[string] {
	awkward := rapid.RuneFrom([]rune(" \t\r\n\\\"'{}(),;$?@%é😀\u2028\x01\x7f"))
	return rapid.StringOfN(rapid.OneOf(awkward, rapid.Rune().Filter(func(r rune) bool { return r != 0 })), 0, most, -1)
}

func hexDigits(least, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.Byte(), least, most), hex.EncodeToString)
}

// decimalSpecimen rounds half away from zero to scale, or keeps the typed scale if that is negative.
func decimalSpecimen(t *rapid.T, digits, scale int) Specimen {
	typed := rapid.StringMatching(fmt.Sprintf(`-?[0-9]{1,%d}(\.[0-9]{1,20})?`, digits)).Draw(t, "decimal")
	if _, fraction, _ := strings.Cut(typed, "."); scale < 0 {
		scale = len(fraction)
	}
	exact, _ := new(big.Rat).SetString(typed)
	stored := exact.FloatString(scale)
	if strings.Trim(stored, "-0.") == "" {
		stored = strings.TrimPrefix(stored, "-")
	}
	return Specimen{typed, stored}
}

func floatSpecimens() *rapid.Generator[Specimen] {
	edges := rapid.SampledFrom([]float64{math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat64, 1e-310, math.MaxFloat64,
		math.Copysign(0, -1)})
	return rapid.OneOf(rapid.Just(Specimen{"NaN", "7ff8000000000000"}), rapid.Map(rapid.OneOf(edges, rapid.Float64()),
		func(f float64) Specimen {
			return Specimen{strconv.FormatFloat(f, 'g', -1, 64), fmt.Sprintf("%016x", math.Float64bits(f))}
		}))
}

func instants() *rapid.Generator[time.Time] {
	from, to := time.Date(2, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9998, 1, 1, 0, 0, 0, 0, time.UTC)
	return rapid.Map(rapid.Int64Range(from.UnixMicro(), to.UnixMicro()), func(n int64) time.Time { return time.UnixMicro(n).UTC() })
}

func timestampSpecimens(widestOffsetMinutes int, layouts ...string) *rapid.Generator[Specimen] {
	return rapid.Custom(func(t *rapid.T) Specimen {
		zone := time.FixedZone("", 60*rapid.IntRange(-widestOffsetMinutes, widestOffsetMinutes).Draw(t, "offset"))
		at := instants().Draw(t, "instant").In(zone)
		since2000 := at.UnixMicro() - time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
		return Specimen{at.Format(rapid.SampledFrom(layouts).Draw(t, "layout")), twosComplement(since2000, 8)}
	})
}

func twosComplement(n int64, bytes int) string {
	modulus := new(big.Int).Lsh(big.NewInt(1), 64)
	return fmt.Sprintf("%016x", new(big.Int).Mod(big.NewInt(n), modulus))[16-2*bytes:]
}

func intervalSpecimen(t *rapid.T) Specimen {
	months, days := rapid.Int64Range(-9999, 9999).Draw(t, "months"), rapid.Int64Range(-9999, 9999).Draw(t, "days")
	seconds := rapid.Int64Range(-1e9, 1e9).Draw(t, "seconds")
	layout := rapid.SampledFrom([]string{"%d months %d days %d seconds", "P%dM%dDT%dS"}).Draw(t, "layout")
	return Specimen{fmt.Sprintf(layout, months, days, seconds), twosComplement(seconds*1e6, 8) + twosComplement(days,
		4) + twosComplement(months, 4)}
}

func inetSpecimen(t *rapid.T) Specimen {
	bytes := rapid.SliceOfN(rapid.ByteMin(1), 16, 16).Draw(t, "address")
	address, _ := netip.AddrFromSlice(bytes[:rapid.SampledFrom([]int{4, 16}).Draw(t, "size")])
	mask := "/" + strconv.Itoa(rapid.IntRange(0, address.BitLen()).Draw(t, "mask"))
	return Specimen{address.StringExpanded() + mask, address.String() + mask}
}

// jsonSpecimens are stored as jsonb prints them: keys by length, one space after each separator.
func jsonSpecimens() *rapid.Generator[Specimen] {
	return rapid.Custom(func(t *rapid.T) Specimen {
		number := decimalSpecimen(t, 25, -1).Stored
		text, _ := json.Marshal(rapid.StringMatching(`[a-z"\\\n é]{0,6}`).Draw(t, "string"))
		return rapid.SampledFrom([]Specimen{
			{number, number}, {string(text), string(text)}, {"null", "null"}, {" [ ]\n", "[]"},
			{fmt.Sprintf(`{"bb":[%s,null],  "c":%s}`, number, text), fmt.Sprintf(`{"c": %s, "bb": [%s, null]}`, text, number)},
		}).Draw(t, "json")
	})
}

func literalElement(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// arraySpecimens quote every element; the server prints quotes only where its manual says that they are needed.
func arraySpecimens(texts *rapid.Generator[string]) *rapid.Generator[Specimen] {
	elements := rapid.OneOf(rapid.Just(Specimen{"null", "NULL"}), rapid.Map(texts, func(s string) Specimen {
		if s == "" || strings.EqualFold(s, "null") || strings.ContainsAny(s, "{},\"\\ \t\n\r\v\f") {
			return Specimen{literalElement(s), literalElement(s)}
		}
		return Specimen{literalElement(s), s}
	}))
	list := func(of *rapid.Generator[Specimen], size int) *rapid.Generator[Specimen] {
		return rapid.Map(rapid.SliceOfN(of, size, size), func(parts []Specimen) Specimen {
			var typed, stored []string
			for _, part := range parts {
				typed, stored = append(typed, part.Typed), append(stored, part.Stored)
			}
			return Specimen{"{" + strings.Join(typed, ", ") + "}", "{" + strings.Join(stored, ",") + "}"}
		})
	}
	return rapid.OneOf(list(elements, 3), list(list(elements, 2), 2), list(elements, 1), rapid.Just(Specimen{"{}", "{}"}))
}
