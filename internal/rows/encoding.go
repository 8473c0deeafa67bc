package rows

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	byteOrderMark = "\ufeff"
	dosEndOfFile  = "\x1a"
)

var binaryFormats = []struct{ signature, what string }{
	{"PK\x03\x04", "a spreadsheet workbook (xlsx, ods) or a zip archive"},
	{"\xd0\xcf\x11\xe0", "a spreadsheet workbook (xls)"},
	{"\x1f\x8b", "compressed with gzip"},
	{"%PDF-", "a PDF document"},
	{"\xff\xfe\x00\x00", "encoded as UTF-32"},
	{"\x00\x00\xfe\xff", "encoded as UTF-32"},
}

// decode returns the document as UTF-8 without a byte-order mark.
func decode(data []byte) (string, error) {
	if len(data) > maxSourceBytes {
		return "", errSourceSize
	}
	raw := string(data)
	for _, format := range binaryFormats {
		if strings.HasPrefix(raw, format.signature) {
			return "", fmt.Errorf("the source is %s; save it as CSV or YAML in UTF-8", format.what)
		}
	}
	text, err := raw, error(nil)
	if order := utf16Order(data); order != nil {
		text, err = decodeUTF16(data, order)
	} else if !utf8.ValidString(raw) && !strings.Contains(raw, "\x00") {
		text, err = decodeWindows1252(raw)
	}
	if err != nil {
		return "", err
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", errorAt(lineAt(text, at), "a NUL character, which PostgreSQL cannot store; remove it, and save the file as UTF-8 text")
	}
	return strings.TrimSuffix(strings.TrimLeft(text, byteOrderMark), dosEndOfFile), nil
}

// utf16Order returns nil unless data is UTF-16. Without a byte-order mark, that
// shows in the zero bytes of separators, digits and line ends, which must be too
// many to be stray NULs.
func utf16Order(data []byte) binary.ByteOrder {
	if len(data) < 2 {
		return nil
	}
	switch string(data[:2]) {
	case "\xff\xfe":
		return binary.LittleEndian
	case "\xfe\xff":
		return binary.BigEndian
	}
	if bytes.IndexByte(data, 0) < 0 {
		return nil
	}
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	enough := max(2, len(data)/16)
	switch {
	case zeros[1] >= enough && zeros[1] > 2*zeros[0]:
		return binary.LittleEndian
	case zeros[0] >= enough && zeros[0] > 2*zeros[1]:
		return binary.BigEndian
	}
	return nil
}

// decodeUTF16 refuses the broken pairs that the usual decoders replace.
func decodeUTF16(data []byte, order binary.ByteOrder) (string, error) {
	var text strings.Builder
	text.Grow(len(data) / 2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	if len(data) > 0 {
		return "", errorAt(1+lineBreaks(text.String()), "broken UTF-16: the file is cut short or mixes encodings; save it again as UTF-8")
	}
	// Lines of single bytes added to UTF-16 decode as one last line of ideographs.
	last := text.String()[1+strings.LastIndexAny(text.String(), "\r\n"):]
	if looksLikeBytePairs(last) {
		return "", errorAt(1+lineBreaks(text.String()), "the file mixes encodings: this line is not UTF-16; "+
			"save it again as UTF-8 or, if the line is right, end it with a line break")
	}
	return text.String(), nil
}

// looksLikeBytePairs reports whether line has no ASCII, and one of its UTF-16
// units holds the byte of a line feed.
func looksLikeBytePairs(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool { return r < utf8.RuneSelf }) &&
		strings.ContainsFunc(line, func(r rune) bool { return r <= 0xffff && (r>>8 == '\n' || r&0xff == '\n') })
}

func decodeWindows1252(raw string) (string, error) {
	if err := mixedEncodings(raw); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(len(raw))
	run := 0
	for i := range len(raw) {
		if raw[i] < utf8.RuneSelf {
			text.WriteByte(raw[i])
			run = 0
			continue
		}
		r := charmap.Windows1252.DecodeByte(raw[i])
		run++
		// Any bytes decode as Windows-1252, so other code pages can only be told by
		// the nonsense they give: Cyrillic, Greek and East Asian ones by long runs,
		// Mac, DOS and Central European ones by capitals and signs inside words.
		inWord := i > 0 && 'a' <= raw[i-1] && raw[i-1] <= 'z'
		if r == utf8.RuneError || r < '\u00a0' || run > 3 || inWord && strings.ContainsRune("ŠŽŸŒƒˆ‡‰„‚¹¿", r) {
			return "", errorAt(lineAt(raw, i), "the encoding is not UTF-8 or UTF-16, and does not look like Windows-1252; save the file as UTF-8")
		}
		text.WriteRune(r)
	}
	return text.String(), nil
}

// mixedEncodings fails if raw, which is not valid UTF-8, has some UTF-8 in it.
func mixedEncodings(raw string) error {
	valid, invalid := -1, -1
	for i := 0; i < len(raw); {
		r, size := utf8.DecodeRuneInString(raw[i:])
		if size > 1 && valid < 0 {
			valid = i
		} else if size == 1 && r == utf8.RuneError && invalid < 0 {
			invalid = i
		}
		if valid >= 0 && invalid >= 0 {
			return errorAt(lineAt(raw, invalid), "mixed encodings: this is not UTF-8, but line %d has UTF-8; "+
				"save the whole file as UTF-8", lineAt(raw, valid))
		}
		i += size
	}
	return nil
}
