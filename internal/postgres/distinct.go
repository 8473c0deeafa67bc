package postgres

import (
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
)

// checkDistinct refuses two rows with one key. It asks the server, for which 1 and 01 may be the same.
func checkDistinct(s *session, rows []*row, key []*column) error {
	if len(rows) < 2 || plainlyDistinct(rows, key) {
		return nil
	}
	b := make(batch, len(rows))
	for n, r := range rows {
		b[n] = keyRecord(n, r, key)
	}
	var first, second int
	err := s.scan(b.statement(fmt.Sprintf(
		"SELECT min(n), (array_agg(n ORDER BY n))[2] FROM d GROUP BY %s HAVING count(*) > 1 ORDER BY 2 LIMIT 1",
		commas(mapped(key, func(k *column) string { return k.comparable(k.declared()) })))), &first, &second)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return repeatedKey(rows[first], rows[second], key)
}

// plainlyDistinct says that the keys differ as texts, and that their types have no second spelling for any of them.
func plainlyDistinct(rows []*row, key []*column) bool {
	// Two keys with one hash only cost a question to the server.
	hashes := make([]uint64, len(rows))
	var hash maphash.Hash
	for n, r := range rows {
		hash.Reset()
		for _, k := range key {
			value := find(r.cells, k)
			if !value.onlySpelling() {
				return false
			}
			_, _ = hash.WriteString(value.text)
			_ = hash.WriteByte(0)
		}
		hashes[n] = hash.Sum64()
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) == len(rows)
}

var printedUUID = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// onlySpelling says that the server prints the value just so, and takes no other such text for the same value.
func (c *cell) onlySpelling() bool {
	switch base := c.column.base(); {
	case c.null:
		return false
	case base.Builtin == "text", base.Builtin == "varchar" && !base.shorterThan(len(c.text)):
		// A database's default collation is always deterministic.
		return c.column.Collation == ""
	case base.Builtin == "int2", base.Builtin == "int4", base.Builtin == "int8":
		var printed [20]byte
		n, err := strconv.ParseInt(c.text, 10, 64)
		return err == nil && string(strconv.AppendInt(printed[:0], n, 10)) == c.text
	case base.Builtin == "uuid":
		return printedUUID.MatchString(c.text)
	}
	return false
}

func repeatedKey(first, second *row, key []*column) error {
	if second.number < first.number {
		first, second = second, first
	}
	return permanent(ReasonInvalidKey, "%s has the same key as %s; remove one, or add a column to spec.key", second.labelled(key), first)
}
